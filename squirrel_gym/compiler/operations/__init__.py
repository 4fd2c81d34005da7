"""The operations that compile to machine code. Importing a module registers its rules."""

from . import arrays, attributes, calls, generators, iteration, lists, numbers, variables

__all__ = [
    "arrays",
    "attributes",
    "calls",
    "generators",
    "iteration",
    "lists",
    "numbers",
    "variables",
]
