"""What the compiler knows of a value before the code runs: its kind."""

import collections
import dataclasses
import inspect
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from enum import Enum
from types import FunctionType
from typing import Any

import numpy as np

from .failures import UnsupportedError

NARROW_INTEGERS = (np.int8, np.int16, np.int32, np.uint8, np.uint16, np.uint32)
INTEGERS: tuple[type, ...] = (bool, int, np.bool_, np.int64, *NARROW_INTEGERS)
FLOATS: tuple[type, ...] = (float, np.float32, np.float64)
NUMBERS = INTEGERS + FLOATS

#: Names an attribute, or whatever a container holds.
Place = tuple[Hashable, ...]


@dataclass(frozen=True, eq=False)
class Constant:
    """One known object: a literal, a function, a class or a module."""

    value: Any

    def _key(self) -> object:
        if type(self.value) in FLOATS:  # 0.0 is not -0.0
            return type(self.value), repr(self.value)
        try:
            hash(self.value)
        except TypeError:
            return id(self.value)
        return type(self.value), id(self.value) if isinstance(self.value, tuple) else self.value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Constant) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        """The same in every process, since it goes into a kernel's name."""
        plain = isinstance(self.value, str | Enum | None)
        return repr(self.value) if plain else getattr(self.value, "__qualname__", "constant")


@dataclass(frozen=True)
class Number:
    """A number of one of these `classes`. If there are several, it carries a tag that says which.

    The class matters: `1 / 0.0` raises, and `1 / np.float64(0)` does not.
    """

    classes: tuple[type, ...]

    @staticmethod
    def of(*classes: type) -> "Number":
        if classes not in _numbers:
            _numbers[classes] = Number(tuple(each for each in NUMBERS if each in classes))
        return _numbers[classes]

    def __repr__(self) -> str:
        return repr(self.classes)


_numbers: dict[tuple[type, ...], Number] = {}


@dataclass(frozen=True)
class Array:
    element: type
    ndim: int
    contiguous: bool

    def __repr__(self) -> str:
        return f"{self.element.__name__}[{self.ndim}, {self.contiguous}]"


@dataclass(frozen=True)
class Record:
    """A fixed number of parts: a tuple, range, slice, iterator, bound method or closure."""

    cls: type
    parts: tuple["Kind", ...]


@dataclass(frozen=True)
class Maybe:
    """A value of `kind`, or else `missing`, which is NONE or UNSET."""

    kind: "Kind"
    missing: Constant


@dataclass(frozen=True)
class Container:
    """A list, dict, set or the like. It stays a Python object, so Python's own code runs it.

    What it holds is recorded under its `places`.
    """

    cls: type
    places: frozenset[Place]


@dataclass(frozen=True)
class Either:
    """A Python object, likely to be one of `options`. Python does every operation on it."""

    options: tuple["Kind", ...]


@dataclass(frozen=True)
class Instance:
    """The agent, or another plain object that exists before training. Attributes are variables."""

    cls: type
    index: int
    object: Any = field(compare=False)

    def __repr__(self) -> str:
        return f"{self.cls.__qualname__} {self.index}"


@dataclass(frozen=True)
class Generator:
    """A NumPy Generator over this class of bit generator."""

    bits: type


@dataclass(frozen=True)
class Cursor:
    """How far the iterator that was made at `place` has come."""

    place: Place


Kind = (
    Constant | Number | Array | Record | Maybe | Container | Either | Instance | Generator | Cursor
)


class _Marker(Enum):
    UNSET, NEVER = range(2)


NONE = Constant(None)
#: A variable or attribute that has no value yet, or the item of a finished iterator.
UNSET = Constant(_Marker.UNSET)
#: No value at all: the result of a call that cannot return, or the items of an empty list.
NEVER = Constant(_Marker.NEVER)
BOOL, INT, FLOAT = Number.of(bool), Number.of(int), Number.of(float)


def is_number(value: object) -> bool:
    return type(value) in NUMBERS and not (type(value) is int and abs(value) >= 2**63)


def is_inert(value: object) -> bool:
    """Whether `value` cannot change, and runs no code of the user's."""
    return type(value) in (str, bytes, complex, int, frozenset, type(...)) or (
        isinstance(value, Enum | np.dtype | np.number | np.str_)
    )


def is_tuple(kind: Kind) -> bool:
    return isinstance(kind, Record) and issubclass(kind.cls, tuple)


def record_fields(cls: Any) -> tuple[str, ...]:
    """The fields of a named tuple or a dataclass, if it has no special methods of the user's."""
    if not isinstance(cls, type) or cls.__bases__ not in ((tuple,), (object,)):
        return ()
    for name, member in vars(cls).items():
        if (
            name.startswith("__")
            and name != "__annotate_func__"
            and isinstance(member, FunctionType)
        ):
            code = inspect.unwrap(member).__code__
            if code.co_filename not in ("<string>", collections.__file__, dataclasses.__file__):
                return ()
    if not dataclasses.is_dataclass(cls):
        return getattr(cls, "_fields", ()) if issubclass(cls, tuple) else ()
    names = tuple(
        each.name for each in dataclasses.fields(cls) if not callable(each.default_factory)
    )
    maker = getattr(cls.__init__, "__code__", None)
    plain = maker and maker.co_varnames[1 : maker.co_argcount] == names and "__eq__" in vars(cls)
    return names if plain and len(names) == len(cls.__dataclass_fields__) else ()


def is_integer(kind: Kind) -> bool:
    """Whether `kind` can be an index. True is none: NumPy reads it as a mask."""
    number = widened(kind)
    return isinstance(number, Number) and set(number.classes) <= {int, np.int64, *NARROW_INTEGERS}


def widened(kind: Kind) -> Kind:
    """The same kind, without the values of literal numbers."""
    if isinstance(kind, Constant) and is_number(kind.value):
        return Number.of(type(kind.value))
    if isinstance(kind, Record):
        return Record(kind.cls, tuple(map(widened, kind.parts)))
    return kind


def within(kind: Kind) -> Iterator[Kind]:
    """`kind`, and every kind that is part of it."""
    yield kind
    parts = kind.parts if isinstance(kind, Record) else ()
    for part in (kind.kind,) if isinstance(kind, Maybe) else parts:
        yield from within(part)


def join(*kinds: Kind) -> Kind:
    """The narrowest kind that covers all of `kinds`."""
    result: Kind = NEVER
    for kind in kinds:
        result = _join(result, kind)
    return result


def _join(a: Kind, b: Kind) -> Kind:
    if a == b or NEVER in (a, b):
        return b if a == NEVER else a
    for missing in (UNSET, NONE):
        present = [_without(missing, a), _without(missing, b)]
        if present != [a, b]:
            return Maybe(join(*present), missing)
    a, b = widened(a), widened(b)
    if merged := _merge(a, b):
        return merged
    options: list[Kind] = []
    for option in (*_options(a), *_options(b)):
        for index, known in enumerate(options):
            if merged := _merge(known, option):
                options[index] = merged
                break
        else:
            options.append(option)
    return Either(tuple(options))


def _without(missing: Constant, kind: Kind) -> Kind:
    if isinstance(kind, Maybe) and kind.missing == missing:
        return kind.kind
    return NEVER if kind == missing else kind


def _merge(a: Kind, b: Kind) -> Kind | None:
    match a, b:
        case Number(), Number():
            return Number.of(*a.classes, *b.classes)
        case Array(), Array() if (a.element, a.ndim) == (b.element, b.ndim):
            return Array(a.element, a.ndim, a.contiguous and b.contiguous)
        case Record(), Record() if (a.cls, len(a.parts)) == (b.cls, len(b.parts)):
            return Record(a.cls, tuple(map(_join, a.parts, b.parts)))
        case Container(), Container() if a.cls is b.cls:
            return Container(a.cls, a.places | b.places)
    return a if a == b else None


def _options(kind: Kind) -> tuple[Kind, ...]:
    if not is_data(kind) or sum(1 for _ in within(kind)) > 64:
        raise UnsupportedError(f"one variable holds both {describe(kind)} and something else")
    return kind.options if isinstance(kind, Either) else (kind,)


def is_data(kind: Kind) -> bool:
    """Whether a Python object can stand for `kind` without exposing the kernel's variables."""
    match kind:
        case Constant(value):
            return value is None or is_number(value) or is_inert(value)
        case Record(cls, parts):
            return bool(cls in (tuple, range, slice) or record_fields(cls)) and all(
                map(is_data, parts)
            )
        case Maybe(inner):
            return is_data(inner)
    return isinstance(kind, Number | Array | Container | Either)


def describe(kind: Kind) -> str:
    match kind:
        case Constant(value):
            return getattr(value, "__name__", None) or repr(value)
        case Record(cls) | Container(cls) | Instance(cls):
            return f"a {cls.__name__}"
        case Maybe(inner):
            return describe(inner)
    return {Number: "a number", Array: "an array"}.get(type(kind), "an object")
