"""A uniform draw that has no value yet, only an interval. Comparing it narrows the interval."""

import math
import sys
from collections.abc import Callable
from itertools import pairwise
from numbers import Real
from typing import Any, NoReturn

import numpy as np

from ...user_code.tracebacks import line_of_user
from .errors import Unfollowable
from .script import MAX_WAYS, Draw, Script

# Bounds that differ by less, such as a sum of probabilities and 1, differ only by rounding.
_SLIVER = 1e-13


class Interval:
    """Where in [0, 1) a draw is known to lie."""

    def __init__(self, script: Script, draw: Draw, generator: object) -> None:
        self.script, self.draw, self.generator = script, draw, generator
        self.low, self.high = 0.0, 1.0

    def narrow(self, bounds: list[float]) -> float:
        """Settle which of `bounds` the draw lies between, and return a point that lies there."""
        cuts = [self.low]
        for bound in sorted(bounds):
            if cuts[-1] + (cuts[-1] and _SLIVER) < bound < self.high - _SLIVER * self.high:
                cuts.append(bound)
        cuts.append(self.high)
        if len(cuts) > 2:
            width = self.high - self.low
            shares = [(high - low) / width for low, high in pairwise(cuts)]
            choice = self.script.pick(shares, self.draw)
            self.low, self.high = cuts[choice : choice + 2]
        return (self.low + self.high) / 2


class Uniform:
    """`offset + scale * draw`."""

    __array_ufunc__ = None  # so that NumPy leaves `array < draw` to us

    def __init__(self, interval: Interval, scale: float = 1.0, offset: float = 0.0) -> None:
        self.interval, self._scale, self._offset = interval, scale, offset

    def refuse(self, use: str = "is used as a number") -> NoReturn:
        raise Unfollowable(
            f"a draw of {self.interval.draw.method}() {use}{line_of_user(sys._getframe())}, so it "
            "has endless outcomes. A uniform draw can only be compared with bounds, or rounded"
        )

    def _among(self, bounds: Any) -> float:
        """A value that lies on the same side of each of `bounds` as this does."""
        if type(bounds) is Uniform:
            self.refuse("is compared with another")
        listed = [float(bounds)] if isinstance(bounds, Real) else np.unique(bounds).tolist()
        point = self.interval.narrow([(bound - self._offset) / self._scale for bound in listed])
        return self._offset + self._scale * point

    def __lt__(self, bounds: Any) -> Any:
        return bounds is not self and self._among(bounds) < bounds

    def __gt__(self, bounds: Any) -> Any:
        return bounds is not self and self._among(bounds) > bounds

    __le__, __ge__ = __lt__, __gt__

    def __eq__(self, other: object) -> bool:
        return other is self

    def __bool__(self) -> bool:
        return True

    def _whole(self, rounding: Callable[[float], int], shift: float = 0.0) -> int:
        if abs(self._scale) > MAX_WAYS:
            self.refuse()
        low, high = sorted((self._offset, self._offset + self._scale))
        return rounding(self._among(np.arange(math.floor(low), math.ceil(high) + 1) + shift))

    def __int__(self) -> int:
        return self._whole(int)

    __trunc__ = __int__

    def __floor__(self) -> int:
        return self._whole(math.floor)

    def __ceil__(self) -> int:
        return self._whole(math.ceil)

    def __round__(self, digits: int | None = None) -> float:
        if digits is None:
            return self._whole(round, 0.5)
        return float(round(self * 10**digits) / 10**digits)

    def __floordiv__(self, number: float) -> float:
        return float(math.floor(self / number))

    def _moved(self, factor: Any, shift: Any) -> Any:
        if not (isinstance(factor, Real) and isinstance(shift, Real)):
            self.refuse()
        factor, shift = float(factor), float(shift)
        scale, offset = self._scale * factor, self._offset * factor + shift
        return Uniform(self.interval, scale, offset) if scale else offset

    def __add__(self, number: Any) -> Any:
        return self._moved(1, number)

    def __sub__(self, number: Any) -> Any:
        return self._moved(1, -number)

    def __rsub__(self, number: Any) -> Any:
        return self._moved(-1, number)

    def __mul__(self, number: Any) -> Any:
        return self._moved(number, 0)

    def __truediv__(self, number: Any) -> Any:
        return self._moved(1 / number, 0)

    def __neg__(self) -> Any:
        return self._moved(-1, 0)

    __radd__, __rmul__ = __add__, __mul__

    def __abs__(self) -> Any:
        return -self if self < 0 else self

    def __float__(self, *_: object) -> NoReturn:
        self.refuse()

    __rtruediv__ = __pow__ = __rpow__ = __mod__ = __float__

    def __hash__(self) -> NoReturn:
        self.refuse("is kept or returned")

    def __format__(self, spec: str) -> str:
        return "(a draw)"  # for printing
