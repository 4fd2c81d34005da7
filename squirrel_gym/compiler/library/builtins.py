"""Python's built-in functions."""

import functools
import operator
from collections import Counter, deque
from types import GeneratorType
from typing import Any

import numpy as np

from ..operations.calls import stands_in_for
from ..operations.formulas import numpy_power
from ..operations.iteration import is_lazy, run_generator

_NUMBER = (int, float, np.number)
_FIRST = operator.itemgetter(0)


def _listed(items: Any) -> Any:
    if isinstance(items, GeneratorType):
        return run_generator(items)
    if is_lazy(items):
        return [item for item in items]  # noqa: C416
    return items


def _always(item: Any) -> bool:
    return True


def _reading_all(function: Any) -> None:
    """Let `function` take a generator. It reads to the end first, so a list will do."""

    def stand_in(items: Any) -> Any:
        return function(_listed(items)) if is_lazy(items) else NotImplemented

    stands_in_for(function)(stand_in)


for _function in (list, tuple, set, frozenset, dict, sorted, sum, max, min, Counter, deque):
    _reading_all(_function)


def _best_by(beats: Any) -> Any:
    def stand_in(*given: Any, key: Any = None) -> Any:
        if len(given) == 2 and key is None:
            return given[1] if beats(given[1], given[0]) else given[0]
        items, empty = given if len(given) > 1 else given[0], True
        if key is None and not isinstance(items, (np.ndarray, tuple, list)):
            return NotImplemented
        for item in items:
            score = item if key is None else key(item)
            if empty or beats(score, best_score):  # type: ignore[has-type]  # noqa: F821
                empty, best, best_score = False, item, score  # noqa: F841
        return best

    return stand_in


stands_in_for(max)(_best_by(operator.gt))
stands_in_for(min)(_best_by(operator.lt))


@stands_in_for(sum)
def total(items: Any) -> Any:
    if not isinstance(items, np.ndarray):
        return NotImplemented
    result = 0
    for item in items:
        result = result + item
    return result


@stands_in_for(any)
def any_item(items: Any) -> Any:
    return any(run_generator(items, bool)) if isinstance(items, GeneratorType) else NotImplemented


@stands_in_for(all)
def all_items(items: Any) -> Any:
    if not isinstance(items, GeneratorType):
        return NotImplemented
    return all(run_generator(items, operator.not_))


@stands_in_for(next)
def first_item(items: Any, *default: Any) -> Any:
    if not isinstance(items, GeneratorType):
        return NotImplemented
    for item in run_generator(items, _always):
        return item
    if len(default) != 1:
        raise StopIteration
    return default[0]


@stands_in_for(sorted)
def sorted_by(items: Any, *, key: Any, reverse: Any = False) -> Any:
    if key is None or isinstance(key, operator.itemgetter) or isinstance(items, GeneratorType):
        return NotImplemented
    items = list(items)
    pairs = [(key(item), item) for item in items]
    return [pair[1] for pair in sorted(pairs, key=_FIRST, reverse=reverse)]


@stands_in_for(list.sort)
def sort_by(items: Any, *, key: Any, reverse: Any = False) -> None:
    held = items.copy()
    items.clear()  # as Python does while it calls `key`
    held = sorted(held, key=key, reverse=reverse)
    if len(items):
        raise ValueError
    items.extend(held)


@stands_in_for("split")
def split(items: Any, before: int, after: int) -> Any:
    """The values for `a, *b, c = items`."""
    items = list(items)
    if len(items) < before + after:
        raise ValueError
    middle = items[before : len(items) - after]
    return _taken(items, 0, before) + (middle,) + _taken(items, -after, 0)  # noqa: RUF005


def _taken(items: Any, start: int, stop: int) -> Any:
    return () if start == stop else (items[start],) + _taken(items, start + 1, stop)  # noqa: RUF005


@stands_in_for(functools.reduce)
def reduce(function: Any, items: Any, result: Any, /) -> Any:
    for item in items:
        result = function(result, item)
    return result


@stands_in_for(map)
def mapped(function: Any, items: Any, /) -> Any:
    for item in items:
        yield function(item)


@stands_in_for(filter)
def filtered(test: Any, items: Any, /) -> Any:
    for item in items:
        if test(item):
            yield item


@stands_in_for(reversed)
def backwards(items: Any) -> Any:
    if not isinstance(items, range):
        return NotImplemented
    count = len(items)
    last = items.start + (count - 1) * items.step
    return iter(range(last, last - count * items.step, -items.step))


@stands_in_for(len)
def range_length(items: Any) -> Any:
    if not isinstance(items, range):
        return NotImplemented
    if items.step > 0:
        return max(0, (items.stop - items.start + items.step - 1) // items.step)
    return max(0, (items.start - items.stop - items.step - 1) // -items.step)


@stands_in_for(operator.pow, operator.ipow, pow)
def whole_power(base: Any, exponent: Any) -> Any:
    """Python's own power of two ints is a float if the exponent is negative."""
    if not (isinstance(base, _NUMBER) and isinstance(exponent, _NUMBER)):
        return NotImplemented
    if isinstance(base, np.float32) or isinstance(exponent, np.float32):
        return NotImplemented
    if isinstance(base, float) or isinstance(exponent, float):
        has_double = isinstance(base, np.float64) or isinstance(exponent, np.float64)
        if not has_double and (isinstance(base, np.integer) or isinstance(exponent, np.integer)):
            return numpy_power(float(base), float(exponent))
        return (base * 1.0) ** exponent
    if exponent < 0:
        if not (isinstance(base, int) and isinstance(exponent, int)):
            raise ValueError
        return float(base) ** exponent
    result = (base + exponent * 0) * 0 + 1  # of the class that NumPy would choose
    if exponent > 63:
        raise OverflowError
    for _ in range(int(exponent)):
        result = result * base
    return result


@stands_in_for(operator.invert)
def invert(number: Any) -> Any:
    if isinstance(number, np.bool_):
        return np.logical_not(number)
    return -1 - number if isinstance(number, (int, np.int64)) else NotImplemented
