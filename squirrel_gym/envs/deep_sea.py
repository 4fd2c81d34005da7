"""DeepSea."""

import numpy as np

from ..validation import check_integer
from .benchmark import BenchmarkEnv

MAX_SIZE = 500


class DeepSeaEnv(BenchmarkEnv):
    """One of `2 ** size` ways down finds the treasure: a test of exploration that looks far ahead.

    Observations: `Discrete(size * size)`, which is `row * size + column`. Every episode starts in
    0, at the top left.

    Actions: `Discrete(2)`. Each goes a row down, and a column left or right as far as the grid
    allows. Which action means right is drawn for each cell.

    Rewards: going right costs `0.01 / size`, and in the last column it also pays 1. So the ceiling
    is 0.99, and going left throughout earns 0.

    Endings: the step from the bottom row terminates, and stays in that row. Every episode thus has
    `size` steps, which is also the step limit.

    Args:
        size: The number of rows and of columns, from 1 to 500.
        map_seed: Decides which action means right in each cell. `reset(seed=...)` does not.
        render_mode: Only None, since it draws nothing.

    Example:
        >>> sea = gym.make("squirrel/DeepSea-v0", size=5)
        >>> round(sg.evaluate([0] * 25, sea).ceiling, 2)
        0.99
    """

    def __init__(self, size: int = 10, map_seed: int = 0, render_mode: None = None) -> None:
        size = check_integer("size", size, 1, MAX_SIZE)
        rng = np.random.default_rng(check_integer("map_seed", map_seed, 0))
        last = size - 1

        def dive(state: int, goes_right: bool) -> list[tuple[float, int, float, bool]]:
            row, column = divmod(state, size)
            reward = (column == last) - 0.01 / size if goes_right else 0.0
            column = min(column + 1, last) if goes_right else max(column - 1, 0)
            return [(1.0, min(row + 1, last) * size + column, reward, row == last)]

        rights = enumerate((rng.random(size * size) < 0.5).tolist())
        P = [[dive(state, action == right) for action in range(2)] for state, right in rights]
        super().__init__(P, render_mode, step_limit=size)
