"""Working out the exact table of an env by running its own code."""
