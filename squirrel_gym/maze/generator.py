"""Random mazes that can always be played."""

import numpy as np
from numpy.typing import NDArray

from ..validation import check_integer, check_number
from .errors import MazeError
from .paths import distances
from .states import check_count
from .tiles import ACORNS, GROUND, HOME, HUNTERS, START, WALL


def generate_maze(
    rows: int,
    cols: int,
    *,
    seed: int | None = None,
    wall_density: float = 0.2,
    acorns: int = 2,
    hunters: int = 2,
) -> list[str]:
    """Make a random maze, with the start bottom left and home top right.

    Home and every acorn can be reached without meeting a hunter, and every acorn without passing
    home.

    Args:
        rows: The height, in cells.
        cols: The width, in cells.
        seed: One seed always gives one maze. None gives a new maze each time.
        wall_density: The share of all cells that are walls.
        acorns: How many acorns, plain and big by turns. Each doubles the number of states.
        hunters: How many hunters, plain and fierce by turns.

    Returns:
        A string for each row, as `SquirrelMaze-custom-v0` takes for its `maze`.

    Raises:
        MazeError: If all that leaves no room for a safe way home, or makes too many states.

    Example:
        >>> maze = sg.generate_maze(5, 8, seed=0, acorns=1)
        >>> maze[-1][0], maze[0][-1]
        ('S', 'G')
        >>> gym.make("SquirrelMaze-custom-v0", maze=maze).observation_space
        Discrete(80)
    """
    rows, cols = check_integer("rows", rows, 1), check_integer("cols", cols, 1)
    acorns, hunters = check_integer("acorns", acorns, 0), check_integer("hunters", hunters, 0)
    n_cells = rows * cols
    check_count(n_cells, acorns)
    walls = round(check_number("wall_density", wall_density, 0, 1) * n_cells)
    # The shortest way home stays open, and the acorns need cells beside the start and home.
    needed = max(rows + cols - 1, acorns + 2)
    if walls + hunters + needed > n_cells:
        raise MazeError(
            f"a {rows}x{cols} maze has no room for {walls} walls, {hunters} hunters, "
            f"{acorns} acorns and a safe way home; ask for fewer, or for a larger maze"
        )
    rng = np.random.default_rng(None if seed is None else check_integer("seed", seed, 0))
    start, home = n_cells - cols, cols - 1

    # Obstacles go anywhere but on a safe trail, so no attempt can fail.
    trail = _trail(rows, cols, needed, rng)
    obstacles = rng.permutation(np.flatnonzero(~trail))[: walls + hunters]
    letters = np.full(n_cells, GROUND)
    letters[obstacles[:walls]] = WALL
    letters[obstacles[walls:]] = np.resize(list(HUNTERS), hunters)
    letters[home] = HOME
    safe = distances(letters == GROUND, np.arange(n_cells) == start, (rows, cols)) > 0
    letters[rng.choice(np.flatnonzero(safe), acorns, False)] = np.resize(list(ACORNS), acorns)
    letters[start] = START
    return ["".join(row) for row in letters.reshape(rows, cols).tolist()]


def _trail(rows: int, cols: int, size: int, rng: np.random.Generator) -> NDArray[np.bool_]:
    """A random shortest way from the start to home, widened near the start to `size` cells."""
    start, home = (rows - 1) * cols, cols - 1
    steps = rng.permutation(np.repeat([-cols, 1], [rows - 1, cols - 1]))
    trail = np.zeros(rows * cols, np.bool_)
    trail[start] = trail[start + steps.cumsum()] = True
    if missing := size - (rows + cols - 1):
        cells = np.arange(rows * cols)
        nearest = distances(cells != home, cells == start, (rows, cols)).argsort(kind="stable")
        trail[nearest[~trail[nearest]][:missing]] = True
    return trail
