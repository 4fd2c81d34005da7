"""The squirrel-gym command."""
