"""Compiles ordinary agent classes, unchanged, with numba."""
