"""The commonest methods of a Generator, draw for draw as NumPy has them."""

from typing import Any

import numpy as np

from ..operations.arrays import is_vector
from ..operations.calls import stands_in_for
from ..operations.generators import next_uint32
from .reductions import as_element

_INTEGER, _REAL = (int, np.integer), (int, float, np.int64, np.float64)
_WORD = 2**32


def _below(rng: Any, count: int) -> int:
    """Lemire (2019), "Fast random integer generation in an interval"."""
    if not 0 < count < _WORD // 2:
        raise ValueError
    if count == 1:
        return 0
    scaled = next_uint32(rng) * count
    if scaled % _WORD < count:
        while scaled % _WORD < (_WORD - count) % count:
            scaled = next_uint32(rng) * count
    return scaled >> 32


@stands_in_for(np.random.Generator.integers)
def integers(rng: Any, low: Any, high: Any = None, size: Any = None) -> Any:
    if high is None:
        low, high = 0, low
    if not (isinstance(low, _INTEGER) and isinstance(high, _INTEGER)):
        return NotImplemented
    if size is None:
        return np.int64(int(low) + _below(rng, int(high) - int(low)))
    out = np.empty(size, np.int64)
    for index in range(out.size):
        out.ravel()[index] = integers(rng, low, high)
    return out


@stands_in_for(np.random.Generator.uniform)
def uniform(rng: Any, low: Any = 0.0, high: Any = 1.0) -> Any:
    if not (isinstance(low, _REAL) and isinstance(high, _REAL)):
        return NotImplemented
    span = float(high) - float(low)
    if not 0 <= span < np.inf:
        raise ValueError
    return float(low) + span * rng.random()


def _weighted(rng: Any, count: int, chances: Any) -> int:
    total = 0.0
    for chance in chances:
        if not chance >= 0:
            raise ValueError
        total += float(chance)
    if len(chances) != count or not abs(total - 1) < 1e-8:
        raise ValueError
    draw, bound, passed = rng.random(), 0.0, 0
    for chance in chances:
        bound += float(chance)
        passed += bound / total <= draw
    return passed


@stands_in_for(np.random.Generator.choice)
def choice(rng: Any, a: Any, *, p: Any = None) -> Any:
    if not (isinstance(a, _INTEGER) or is_vector(a) or isinstance(a, range)):
        return NotImplemented
    if p is not None and not is_vector(p):
        return NotImplemented
    if isinstance(p, np.ndarray) and p.dtype != np.dtype(np.float64):
        return NotImplemented
    count = int(a) if isinstance(a, _INTEGER) else len(a)
    index = _below(rng, count) if p is None else _weighted(rng, count, p)
    if isinstance(a, range):
        return np.int64(a.start + index * a.step)
    return index if isinstance(a, _INTEGER) else as_element(a[index], a)
