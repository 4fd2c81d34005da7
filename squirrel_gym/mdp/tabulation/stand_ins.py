"""Values that take the place of an attribute, and so prove how the env's code uses it.

An attribute that is only written to, such as a running total, cannot change what the env does.
One that only counts steps and is compared with bounds acts alike until the next bound is reached.
"""

import math
import operator
from collections import defaultdict
from collections.abc import Callable
from numbers import Real
from typing import Any, NoReturn

from .errors import Signal

_ARITHMETIC = "add sub mul truediv floordiv mod pow and or xor"
_READINGS = (
    "bool int float index complex hash len iter contains reversed repr str format call round "
    "floor ceil trunc array array_function reduce_ex"
)
_COMPARISONS = "lt le gt ge eq ne"


class Seen(Signal):
    """The env looked at the value of an attribute that was thought only to be written to."""


class ClockRead(Signal):
    """The env used its step counter for more than a comparison."""


def _define(kind: type, names: str, method: Callable[..., Any]) -> None:
    for name in names.split():
        setattr(kind, f"__{name}__", method)


def _with_reflected(names: str) -> str:
    return " ".join(f"{name} r{name}" for name in names.split())


class Unseen:
    """Swallows whatever is added to it or put in it. Any look at it raises `Seen`."""

    __slots__ = "_field", "_owns_parts"

    def __init__(self, field: object, owns_parts: bool) -> None:
        """Unless it `owns_parts`, the value holds things that the env can reach in other ways."""
        self._field, self._owns_parts = field, owns_parts

    def _seen(self, *_: object, **__: object) -> NoReturn:
        raise Seen(self._field)

    def _swallow(self, *_: object, **__: object) -> "Unseen":
        return self

    def __getitem__(self, *_: object) -> "Unseen":
        return self if self._owns_parts else self._seen()

    def __array_ufunc__(self, *_: object, out: object = None, **__: object) -> "Unseen":
        return self if out is None else self._seen()

    append = add = clear = copy = __setitem__ = __neg__ = __abs__ = _swallow
    get, __getattr__ = __getitem__, _seen
    __class__ = property(_seen)  # for isinstance


_define(Unseen, _with_reflected(_ARITHMETIC), Unseen._swallow)
_define(Unseen, f"{_READINGS} {_COMPARISONS}", Unseen._seen)


class Counted(Unseen):
    """A list that is only appended to and measured, as when a path's length counts the steps."""

    __slots__ = ("length",)

    def __init__(self, field: object, length: int) -> None:
        super().__init__(field, owns_parts=False)
        self.length = length

    def append(self, item: object) -> None:  # type: ignore[override]
        self.length += 1

    def clear(self) -> None:  # type: ignore[override]
        self.length = 0

    def __len__(self) -> int:
        return self.length

    __add__ = __radd__ = __mul__ = __rmul__ = __setitem__ = Unseen._seen


class Consulted(Unseen):
    """A defaultdict that is only indexed. That adds keys to it, but never changes an answer."""

    __slots__ = ("entries",)

    def __init__(self, field: object, entries: Any) -> None:
        super().__init__(field, owns_parts=False)
        self.entries = entries

    @staticmethod
    def suits(value: Any) -> bool:
        factory: Any = value.default_factory if type(value) is defaultdict else None
        code = getattr(factory, "__code__", None)
        is_constant = code is not None and not (code.co_names or code.co_freevars)
        return (factory in (int, float, bool) or is_constant) and isinstance(factory(), Real)

    def __getitem__(self, key: object) -> Any:  # type: ignore[override]
        return self.entries[key] if key in self.entries else self.entries.default_factory()

    __setitem__ = clear = copy = get = __or__ = __ror__ = Unseen._seen


class Horizon:
    """For how many steps from now every comparison of a clock would come out the same."""

    steps = math.inf


class Clock:
    """A whole number that moves by `pace` with each step of the episode."""

    __slots__ = "_horizon", "_pace", "_value"
    __array_ufunc__ = None

    def __init__(self, value: int, pace: int, horizon: Horizon) -> None:
        self._value, self._pace, self._horizon = value, pace, horizon

    def _read(self, *_: object, **__: object) -> NoReturn:
        raise ClockRead

    def _plus(self, number: Any, own_sign: int, its_sign: int) -> "Clock":
        if not isinstance(number, Real) or number % 1:
            raise ClockRead
        value = own_sign * self._value + its_sign * int(number)  # type: ignore[call-overload]
        return Clock(value, own_sign * self._pace, self._horizon)

    def _compare(self, comparison: Callable[[Any, Any], bool], bound: Any) -> bool:
        if not isinstance(bound, Real):
            raise ClockRead
        now = bool(comparison(self._value, bound))
        if math.isfinite(crossing := (float(bound) - self._value) / self._pace):
            for steps in (math.floor(crossing), math.floor(crossing) + 1):
                if steps > 0 and comparison(self._value + steps * self._pace, bound) != now:
                    self._horizon.steps = min(self._horizon.steps, steps)
        return now

    __getattr__ = _read
    __class__ = property(_read)


def _comparing(name: str) -> Callable[[Clock, Any], bool]:
    return lambda clock, bound: clock._compare(getattr(operator, name), bound)


_define(Clock, f"{_READINGS} {_with_reflected(_ARITHMETIC)} neg abs", Clock._read)
_define(Clock, "add radd", lambda clock, number: clock._plus(number, 1, 1))
_define(Clock, "sub", lambda clock, number: clock._plus(number, 1, -1))
_define(Clock, "rsub", lambda clock, number: clock._plus(number, -1, 1))
_define(Clock, "bool", lambda clock: clock != 0)
for _name in _COMPARISONS.split():
    _define(Clock, _name, _comparing(_name))


def reading(value: Any) -> Any:
    """What a clock shows. Any other value is returned as it is."""
    return value._value if type(value) is Clock else value
