"""Shortest paths on a grid."""

import numpy as np
from numpy.typing import NDArray

_UNSEEN, _BLOCKED = -1, -2


def distances(
    passable: NDArray[np.bool_], sources: NDArray[np.bool_], shape: tuple[int, int]
) -> NDArray[np.int32]:
    """Each cell's steps to the nearest of `sources` through `passable` cells; -1 if no way."""
    # A blocked border saves the search from checking for edges.
    grid = np.where(sources, 0, np.where(passable, _UNSEEN, _BLOCKED)).astype(np.int32)
    grid = np.pad(grid.reshape(shape), 1, constant_values=_BLOCKED)
    width, steps = shape[1] + 2, grid.reshape(-1).data
    frontier, depth = np.flatnonzero(grid == 0).tolist(), 0
    while frontier:
        previous, frontier, depth = frontier, [], depth + 1
        for cell in previous:
            for neighbour in (cell + 1, cell - 1, cell - width, cell + width):
                if steps[neighbour] == _UNSEEN:
                    steps[neighbour] = depth
                    frontier.append(neighbour)
    return np.maximum(grid[1:-1, 1:-1], _UNSEEN).ravel()
