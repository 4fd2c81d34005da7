"""Numbering the elements of a finite Gymnasium space."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces


@dataclass(frozen=True)
class Numbering:
    """Maps a space's elements to 0 .. size - 1 and back. A compound's last part counts fastest."""

    size: int
    index: Callable[[Any], int]
    element: Callable[[int], Any]


def numbering(space: spaces.Space[Any]) -> Numbering:
    """Number a Discrete space, or any Tuple, Dict, MultiDiscrete or MultiBinary of them."""
    if isinstance(space, spaces.Discrete):
        return _interval(int(space.start), int(space.n))
    if isinstance(space, spaces.Tuple):
        return _product([numbering(part) for part in space.spaces], iter, tuple)
    if isinstance(space, spaces.Dict):
        keys = list(space.spaces)
        return _product(
            [numbering(space[key]) for key in keys],
            lambda element: [element[key] for key in keys],
            lambda parts: dict(zip(keys, parts, strict=True)),
        )
    if isinstance(space, spaces.MultiBinary):
        return numbering(spaces.MultiDiscrete(np.full(space.shape, 2), dtype=np.int8))
    if isinstance(space, spaces.MultiDiscrete):
        bounds = zip(space.start.flat, space.nvec.flat, strict=True)
        return _product(
            [_interval(int(start), int(size)) for start, size in bounds],
            np.ravel,
            lambda parts: np.array(parts, space.dtype).reshape(space.shape),
        )
    raise ValueError(
        f"a table needs one row for each state and one column for each action, but a "
        f"{type(space).__name__} space is continuous or has too many values to list. Bin it into "
        "a Discrete space first, for example with gymnasium.wrappers.DiscretizeObservation"
    )


def _interval(start: int, size: int) -> Numbering:
    def index(element: Any) -> int:
        number = int(element) - start
        if 0 <= number < size:
            return number
        raise ValueError(f"{element!r} lies outside the space's {start} to {start + size - 1}")

    return Numbering(size, index, lambda number: number + start)


def _product(
    parts: list[Numbering], split: Callable[[Any], Any], join: Callable[[list[Any]], Any]
) -> Numbering:
    def index(element: Any) -> int:
        number = 0
        for part, value in zip(parts, split(element), strict=True):
            number = number * part.size + part.index(value)
        return number

    def element(number: int) -> Any:
        values = []
        for part in reversed(parts):
            number, digit = divmod(number, part.size)
            values.append(part.element(digit))
        return join(values[::-1])

    return Numbering(math.prod(part.size for part in parts), index, element)
