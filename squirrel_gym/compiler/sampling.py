"""The methods of an agent's `rng` that numba lacks or does slowly, with NumPy's own results."""

# numba compares each function's signature with that of the one it returns, annotations included.
# mypy: disable-error-code="no-untyped-def, untyped-decorator, no-untyped-call"

import numpy as np
from numba import types
from numba.extending import overload_method

from .streams import InlineGenerator, as_plain, sfc64_random

_INLINE = {"forceinline": True}


def _absent(argument):
    return argument is None or isinstance(argument, types.Omitted | types.NoneType)


@overload_method(InlineGenerator, "random", jit_options=_INLINE)
def _random(rng, size=None):
    if _absent(size):
        return lambda rng, size=None: sfc64_random(rng)
    return lambda rng, size=None: as_plain(rng).random(size)


@overload_method(InlineGenerator, "integers", jit_options=_INLINE)
def _integers(rng, low, high=None, size=None, endpoint=False):
    def below(rng, low, high=None, size=None, endpoint=False):
        return as_plain(rng).integers(0, low, size, np.int64, endpoint)

    def between(rng, low, high=None, size=None, endpoint=False):
        return as_plain(rng).integers(low, high, size, np.int64, endpoint)

    return below if _absent(high) else between


@overload_method(InlineGenerator, "choice", jit_options=_INLINE)
def _choice(rng, a, size=None, replace=True, p=None):
    def element(rng, a, size=None, replace=True, p=None):
        return a[rng.choice(len(a), p=p)]

    def uniform(rng, a, size=None, replace=True, p=None):
        return rng.integers(0, a)

    def weighted(rng, a, size=None, replace=True, p=None):
        bounds = np.cumsum(p)
        if len(p) != a or not abs(bounds[-1] - 1) <= 2**-26 or p.min() < 0:
            raise ValueError("p must hold a probability for each choice, and they must sum to 1")
        return np.count_nonzero(bounds / bounds[-1] <= rng.random())

    if not _absent(size):
        return None
    if not isinstance(a, types.Integer):
        return element
    return uniform if _absent(p) else weighted
