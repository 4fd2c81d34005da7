"""An env as a table: reading it, solving it, and scoring policies on it."""
