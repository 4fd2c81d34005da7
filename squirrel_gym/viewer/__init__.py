"""Rollouts, watching a policy or an agent that is learning, and playing by hand."""
