"""NumPy's functions that boil an array, or a list of numbers, down."""

import operator
from typing import Any

import numpy as np

from ..operations.arrays import is_packed, is_vector
from ..operations.calls import stands_in_for

_LANES, _LONGEST_BLOCK = 8, 128  # of NumPy's pairwise sum


def as_element(item: Any, values: Any) -> Any:
    """`item` as it would be in `np.asarray(values)`."""
    if isinstance(values, np.ndarray):
        return item
    for each in values:
        if isinstance(each, float):
            return np.float64(item)
    return np.int64(item)


def _best_index(beats: Any, values: Any) -> int:
    if len(values) == 0:
        raise ValueError
    best, chosen, broken = values[0], 0, values[0] != values[0]
    for index in range(1, len(values)):
        value = values[index]
        broken |= value != value
        if beats(value, best):
            best, chosen = value, index
    if broken:  # the first NaN wins
        chosen = 0
        while values[chosen] == values[chosen]:
            chosen += 1
    return chosen


def _reduction(of_vector: Any, ignores_order: bool) -> Any:
    def stand_in(a: Any, axis: Any = None, *, keepdims: Any = False) -> Any:
        if keepdims:
            if not is_vector(a):
                return NotImplemented
            result = stand_in(a, axis)
            kept = np.empty(1, type(result))
            kept[0] = result
            return kept
        if is_vector(a) and (axis is None or axis == 0 or axis == -1):
            return of_vector(a)
        if not is_packed(a):
            return NotImplemented
        if axis is None:
            return of_vector(a.ravel())
        if a.ndim != 2 or not (axis == 1 or axis == -1 or (axis == 0 and ignores_order)):
            return NotImplemented
        if a.size == 0:
            raise ValueError
        out = np.empty(a.shape[1] if axis == 0 else len(a), type(of_vector(a[0])))
        for index in range(len(out)):
            out[index] = of_vector(a[:, index] if axis == 0 else a[index])
        return out

    return stand_in


def _argmax(values: Any) -> Any:
    return np.int64(_best_index(operator.gt, values))


def _argmin(values: Any) -> Any:
    return np.int64(_best_index(operator.lt, values))


def _best(choose: Any, values: Any) -> Any:
    if len(values) == 0:
        raise ValueError
    best = values[0]
    for index in range(1, len(values)):
        best = choose(best, values[index])
    return as_element(best, values)


def _max(values: Any) -> Any:
    return _best(np.maximum, values)


def _min(values: Any) -> Any:
    return _best(np.minimum, values)


def _count(values: Any) -> Any:
    count = 0
    for value in values:
        count += bool(value)
    return np.int64(count)


def _any(values: Any) -> Any:
    return _count(values) > 0


def _all(values: Any) -> Any:
    return _count(values) == len(values)


def _sum(values: Any) -> Any:
    if not isinstance(values, np.ndarray):
        return NotImplemented
    if values.dtype == np.dtype(np.bool_):
        return _count(values)
    if values.dtype != np.dtype(np.float64) and values.dtype != np.dtype(np.int64):
        return NotImplemented
    if len(values) > _LONGEST_BLOCK:
        return np.add.reduce(values)
    total, whole = values.dtype.type(0), len(values) // _LANES * _LANES
    if whole:
        left = (_lane(values, 0, whole) + _lane(values, 1, whole)) + (
            _lane(values, 2, whole) + _lane(values, 3, whole)
        )
        right = (_lane(values, 4, whole) + _lane(values, 5, whole)) + (
            _lane(values, 6, whole) + _lane(values, 7, whole)
        )
        total += left + right
    for index in range(whole, len(values)):
        total += values[index]
    return total


def _lane(values: Any, first: int, stop: int) -> Any:
    total = values[first]
    for index in range(first + _LANES, stop, _LANES):
        total += values[index]
    return total


def _mean(values: Any) -> Any:
    if not isinstance(values, np.ndarray) or values.dtype != np.dtype(np.float64):
        return NotImplemented
    return _sum(values) / len(values)


for _name, _function in {
    "max": _max,
    "min": _min,
    "argmax": _argmax,
    "argmin": _argmin,
    "any": _any,
    "all": _all,
    "sum": _sum,
    "mean": _mean,
}.items():
    _stand_in = _reduction(_function, ignores_order=_name not in ("sum", "mean"))
    stands_in_for(getattr(np, _name), getattr(np.ndarray, _name))(_stand_in)
stands_in_for(np.amax)(_reduction(_max, ignores_order=True))


@stands_in_for(np.flatnonzero)
def flatnonzero(a: Any) -> Any:
    if not (isinstance(a, np.ndarray) and a.ndim == 1):
        return NotImplemented
    out, count = np.empty(len(a) + 1, np.int64), 0
    for index in range(len(a)):
        out[count] = index
        count += bool(a[index])
    return out[:count]


@stands_in_for(np.nonzero, np.where, np.ndarray.nonzero)
def nonzero(a: Any, /) -> Any:
    return (flatnonzero(a),)
