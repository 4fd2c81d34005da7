"""Compiles ordinary agent classes without changing their meaning. `engine.py` is the way in."""
