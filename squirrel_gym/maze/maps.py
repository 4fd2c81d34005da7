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

# The rest are arguments for the custom maze. Here a hunter walks the only road, so the squirrel has
# to wait in the side paths until it has passed.
PATROL = {
    "maze": ["#A###G#", "#.###.#", ".......", "#.#B#.#", "#S###.#"],
    "patrols": [[[2, 1], [2, 5]]],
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
