"""Training one agent on one env, and the run that results."""
