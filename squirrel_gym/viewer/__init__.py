"""Watching a policy and playing by hand."""
