"""Hunters that walk a round."""

import math
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import MazeError
from .layout import Layout
from .states import check_count
from .tiles import HOME, START, WALL, read_pair

#: The cell of one hunter after each number of steps, until it is back where it began.
Route = NDArray[np.int64]
_EXAMPLE = "[[(1, 0), (1, 4)]]"


def read_patrols(patrols: Any, layout: Layout, n_acorns: int) -> tuple[Route, ...]:
    """Check each patrol's corners, and walk from each to the next and back to the first."""
    if patrols is None:
        return ()
    if not _is_listing(patrols):
        raise MazeError(
            f"patrols must list each hunter's corners, as in {_EXAMPLE}, not {patrols!r}"
        )
    routes, period = [], 1
    for number, corners in enumerate(patrols):
        try:
            routes.append(_route(corners, layout))
        except ValueError as error:
            raise MazeError(f"patrols[{number}]: {error}") from None
        period = math.lcm(period, len(routes[-1]))
        check_count(layout.n_cells, n_acorns, period)
    return tuple(routes)


def _is_listing(value: Any) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, str | bytes | Mapping | set)


def _route(given: Any, layout: Layout) -> Route:
    if not (_is_listing(given) and len(given) and all(map(_is_listing, given))):
        raise ValueError(f"it must list a hunter's corners, as in {_EXAMPLE}, not {given!r}")
    corners = [read_pair("a corner", corner) for corner in given]
    cells = [layout.cell_at("the corner", corner) for corner in corners]
    if layout.letters[cells[0]] == START:
        raise ValueError(f"its hunter begins on the start {corners[0]}. Begin at another corner")
    walked: list[int] = []
    for first, last in pairwise([*corners, corners[0]]):
        walked += _leg(first, last, layout)
        check_count(layout.n_cells, period=len(walked))
    return np.array(walked or cells[:1], np.int64)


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
