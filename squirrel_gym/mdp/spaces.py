"""Numbering the elements of a finite Gymnasium space."""

import math
import operator
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from .space_advice import advice_on_actions, advice_on_observations, brief

_MOST_BITS = 62
_TOO_LARGE = "has too many values to list"


@dataclass(frozen=True)
class Numbering:
    """Maps a space's elements to 0 .. size - 1 and back. A compound's last part counts fastest.

    `index` raises a ValueError for anything that is not an element.
    """

    size: int
    index: Callable[[Any], int]
    element: Callable[[int], Any]


def numbering(space: spaces.Space[Any]) -> Numbering:
    """Number the elements of a finite space, as agents and policies do.

    Args:
        space: A Discrete, MultiDiscrete or MultiBinary, a Box of integers or bools with finite
            bounds, or any Tuple or Dict of these.

    Returns:
        An object with the space's `size`, `index(element)` for an element's number from 0, and
        `element(number)` for the way back. The last part of an element counts fastest.

    Raises:
        ValueError: If the space is of another kind, or has more than 2**62 elements.

    Example:
        >>> cells = sg.numbering(gym.spaces.MultiDiscrete([10, 10]))
        >>> cells.size, cells.index([3, 7]), cells.element(37).tolist()
        (100, 37, [3, 7])
    """
    try:
        return _number(space)
    except ValueError as error:
        raise ValueError(f"{error}. {advice_on_observations(space)}") from None


def action_numbering(space: spaces.Space[Any]) -> Numbering:
    """As `numbering`, but a refusal gives the advice that suits actions."""
    try:
        return _number(space)
    except ValueError as error:
        raise ValueError(f"in its actions, {error}. {advice_on_actions(space)}") from None


def _number(space: spaces.Space[Any]) -> Numbering:
    if isinstance(space, spaces.Discrete):
        return _discrete(space)
    if isinstance(space, spaces.Tuple):
        return _compound(space, range(len(space)), tuple)
    if isinstance(space, spaces.Dict):
        keys = list(space.spaces)
        return _compound(space, keys, lambda parts: dict(zip(keys, parts, strict=True)))
    if isinstance(space, spaces.MultiBinary):
        return _array(space, np.zeros(space.shape, int), np.ones(space.shape, int))
    if isinstance(space, spaces.MultiDiscrete):
        return _array(space, space.start, space.start + (space.nvec - 1))
    if not isinstance(space, spaces.Box):
        raise _refusal(space, "cannot be listed")
    if space.low.dtype.kind == "f":
        raise _refusal(space, "is continuous")
    if not space.is_bounded():
        raise _refusal(space, "has no finite bounds")
    return _array(space, space.low, space.high)


def _discrete(space: "spaces.Discrete[Any]") -> Numbering:  # not generic in Gymnasium 1.1
    start, size, as_int = int(space.start), int(space.n), operator.index

    def index(element: Any) -> int:
        try:
            number = as_int(element) - start
        except TypeError:
            number = _whole(element, space) - start
        if 0 <= number < size:
            return number
        raise _outside(element, space)

    return Numbering(size, index, lambda number: number + start)


def _whole(element: Any, space: spaces.Space[Any]) -> int:
    """The int that a value such as 3.0 stands for."""
    with suppress(TypeError, ValueError, OverflowError):
        if not getattr(element, "ndim", 0) and int(element) == element:
            return int(element)
    raise _outside(element, space, "it is not one whole number") from None


def _array(space: spaces.Space[Any], low: NDArray[Any], high: NDArray[Any]) -> Numbering:
    if np.log2(high.astype(float) - low + 1).sum() > _MOST_BITS + 1:  # before any loop over pixels
        raise _refusal(space, _TOO_LARGE)
    # Python's own ints, since those of the space's dtype can overflow.
    starts, lasts = ([int(bound) for bound in bounds.flat] for bounds in (low, high))
    sizes = [last - start + 1 for start, last in zip(starts, lasts, strict=True)]
    shape, squeezed = low.shape, low.squeeze().shape

    def index(element: Any) -> int:
        try:
            array, number = np.asarray(element), 0
            if array.shape != shape and array.squeeze().shape != squeezed:
                raise ValueError(f"its shape is {array.shape}, not {shape}")
            for value, start, size in zip(array.ravel().tolist(), starts, sizes):  # noqa: B905
                if not start <= value < start + size or value % 1:
                    raise ValueError(
                        f"{value} is not a whole number from {start} to {start + size - 1}"
                    )
                number = number * size + int(value) - start
            return number
        except (TypeError, ValueError) as error:
            reason = "it is not an array of numbers" if isinstance(error, TypeError) else error
            raise _outside(element, space, reason) from None

    def element(number: int) -> Any:
        values = list(map(operator.add, starts, _digits(number, sizes)))
        return np.array(values, space.dtype).reshape(shape)

    return Numbering(_count(space, sizes), index, element)


def _compound(space: Any, keys: Sequence[Any], join: Callable[[list[Any]], Any]) -> Numbering:
    parts = {key: _number(space[key]) for key in keys}
    sizes = [part.size for part in parts.values()]
    is_tuple = isinstance(space, spaces.Tuple)

    def index(element: Any) -> int:
        try:
            if is_tuple and len(element) != len(parts):
                raise ValueError(f"it has {len(element)} parts, not {len(parts)}")
            number = 0
            for key, part in parts.items():
                number = number * part.size + part.index(element[key])
            return number
        except KeyError as error:
            raise _outside(element, space, f"it lacks the key {error}") from None
        except (TypeError, IndexError):
            kind = "tuple" if is_tuple else "dict"
            raise _outside(element, space, f"it is not a {kind}") from None
        except ValueError as error:
            raise _outside(element, space, error) from None

    def element(number: int) -> Any:
        digits = zip(parts.values(), _digits(number, sizes), strict=True)
        return join([part.element(digit) for part, digit in digits])

    return Numbering(_count(space, sizes), index, element)


def _digits(number: int, sizes: list[int]) -> list[int]:
    """`number` with one digit for each of `sizes`, of which the last counts fastest."""
    digits, rest = [], int(number)
    for size in reversed(sizes):
        rest, digit = divmod(rest, size)
        digits.append(digit)
    if rest:
        raise ValueError(f"{number} lies outside the numbers 0 to {math.prod(sizes) - 1}")
    return digits[::-1]


def _count(space: spaces.Space[Any], sizes: list[int]) -> int:
    if (count := math.prod(sizes)) > 2**_MOST_BITS:
        raise _refusal(space, _TOO_LARGE)
    return count


def _refusal(space: spaces.Space[Any], fault: str) -> ValueError:
    return ValueError(f"a {type(space).__name__} space {fault}: {brief(space)}")


def _outside(element: Any, space: spaces.Space[Any], reason: object = None) -> ValueError:
    message = f"{brief(element)} lies outside the space {brief(space)}"
    return ValueError(f"{message}: {reason}" if reason else message)
