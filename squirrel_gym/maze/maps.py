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

#: The arguments of the ids that are only data on the custom maze's rules.
PATROL = {
    "maze": ["A.#..#G", "..#..#.", ".......", "..#..#.", "S.#B.#."],
    "patrols": [[[0, 3], [0, 4], [3, 4], [3, 3]]],
}
# Sutton and Barto (2018), example 6.5.
WINDY = {
    "maze": [*["...111221."] * 3, "S..1112G1.", *["...111221."] * 3],
    "tiles": {"1": {"like": ".", "push": [-1, 0]}, "2": {"like": ".", "push": [-2, 0]}},
    "rewards": {"home": -1, "closer": -1, "away": -1},
}
# Sutton and Barto (2018), figure 8.2.
DYNA = {
    "maze": [".......#G", "..#....#.", "S.#....#.", "..#......", ".....#...", "........."],
    "rewards": {"home": 1, "closer": 0, "away": 0},
}
# Russell and Norvig, Artificial Intelligence: A Modern Approach, chapter 17.
FOUR_BY_THREE = {
    "maze": ["...+", ".#.-", "S..."],
    "tiles": {"+": {"like": "G", "reward": 1}, "-": {"like": "H", "reward": -1}},
    "rewards": {"closer": -0.04, "away": -0.04},
    "slip": 0.2,
    "slip_to": "sides",
}
