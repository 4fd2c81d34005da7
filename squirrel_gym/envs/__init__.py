"""The Gymnasium envs, their wrappers and their registration."""
