"""The built-in maps."""

SMALL = """
A . . G
. . H .
. B . .
S . . X
"""

# The way home by the left and the top is safe. The others pass close to hunters.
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
