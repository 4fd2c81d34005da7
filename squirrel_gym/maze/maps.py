"""The built-in maps."""

SMALL = """
A . . G
. . H .
. B . .
S . . X
"""

# The short way home passes between hunters. The long way, by the top, is walled and safe.
LARGE = """
A . . . . . . G
. # # . # # . .
. # B . . # . H
. . . # . . . .
. # . # H . X #
A # . . . . . .
. . . # # H . B
S . . . . . . .
"""
