"""Hunters that walk a round."""

import math
import reprlib
from collections.abc import Iterator, Mapping
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import MazeError
from .layout import Layout
from .states import check_count
from .tiles import HOME, START, WALL, read_pair

#: The cell of one hunter after each number of steps, until it is back where it began.
Route = NDArray[np.int64]


def read_patrols(patrols: Any, layout: Layout, n_acorns: int) -> tuple[Route, ...]:
    """Check each patrol's corners, and walk from each to the next and back to the first."""
    if patrols is None:
        return ()
    if not _is_listing(patrols):
        raise MazeError(f"patrols must list each hunter's corners, {_rather_than(patrols)}")
    routes, period = [], 1
    for number, corners in enumerate(patrols):
        try:
            routes.append(_route(corners, layout, n_acorns))
            period = math.lcm(period, len(routes[-1]))
            check_count(layout.n_cells, n_acorns, period)
        except ValueError as error:
            raise MazeError(f"patrols[{number}]: {error}") from None
    return tuple(routes)


def _rather_than(given: Any) -> str:
    return f"as in [[(1, 0), (1, 4)]], not {reprlib.repr(given)}"


def _is_listing(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    return hasattr(value, "__len__") and not isinstance(value, str | bytes | Mapping | set)


def _corners(given: Any) -> Iterator[tuple[int, int]]:
    """One at a time, so that too long a patrol is refused before the rest of it is read."""
    if not (_is_listing(given) and len(given) and _is_listing(next(iter(given)))):
        raise ValueError(f"it must list a hunter's corners, {_rather_than(given)}")
    return (read_pair("a corner", corner) for corner in given)


def _route(given: Any, layout: Layout, n_acorns: int) -> Route:
    corners = _corners(given)
    origin = next(corners)
    origin_cell = layout.cell_at("the corner", origin)
    if layout.letters[origin_cell] == START:
        raise ValueError(f"its hunter begins on the start {origin}. Begin at another corner")
    walked: list[int] = []
    for first, last in pairwise(chain([origin], corners, [origin])):
        walked += _leg(first, last, layout)
        check_count(layout.n_cells, n_acorns, len(walked))
    return np.array(walked or [origin_cell], np.int64)


def _leg(first: tuple[int, int], last: tuple[int, int], layout: Layout) -> range:
    """The cells from `first` up to, but not including, `last`."""
    name, n_cols = f"the leg from {first} to {last}", layout.shape[1]
    if first[0] != last[0] and first[1] != last[1]:
        raise ValueError(f"{name} is neither horizontal nor vertical")
    begin, end = (layout.cell_at("the corner", corner) for corner in (first, last))
    stride = (1 if first[0] == last[0] else n_cols) * (1 if end >= begin else -1)
    for cell in range(begin, end + stride, stride):
        if (letter := layout.letters[cell]) in (WALL, HOME):
            obstacle = "a wall" if letter == WALL else "home"
            raise ValueError(f"{name} crosses {obstacle} at {divmod(cell, n_cols)}")
    return range(begin, end, stride)
