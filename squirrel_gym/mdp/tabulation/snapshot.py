"""An env's inner state: a key that tells it from others, and a way back to it.

A *field* is a variable that changes, or an attribute of an object that one holds. Fields that are
only written to, or that count steps, or that the user asked to ignore, are left out of the key.
"""

import enum
import gc
import operator
import pickle
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from ...containers import refill
from .constants import Constants
from .errors import TabulateError
from .generators import GENERATOR_TYPES, Scripted, set_state, state_of
from .namespaces import ABSENT, Cell, Entries, Namespace, attributes, write_all
from .stand_ins import Clock, Consulted, Counted, Unseen, reading
from .survey import (
    CONTAINERS,
    PLAIN,
    Survey,
    Variable,
    copy_of,
    fill,
    hidden_parts,
    holds_no_state,
    items_of,
    root_of,
)
from .uniform import Uniform

#: A variable, followed by the names that lead to a part of it.
Field = tuple[Any, ...]

_MOST_DEPTH, _MOST_NAMED_ENTRIES = 4, 20
# `is None`, `is True` and the like would not notice a stand-in, so such values never get one.
_HIDEABLE = (PLAIN - {bool, np.bool_, type(None)}) | {tuple, defaultdict, np.ndarray, *CONTAINERS}
_STAND_INS = Unseen, Consulted, Counted, Clock, Uniform


class Role(enum.Enum):
    """A field has each role in turn, until the env's code stops proving it wrong."""

    UNSEEN = enum.auto()
    #: A step counter, a list that is only measured, or a defaultdict that is only indexed.
    CLOCK = enum.auto()
    STATE = enum.auto()


class Aside(NamedTuple):
    """A field that is not in the key. Its `stand_in` is None if it is a clock."""

    namespace: Namespace
    name: str
    field: Field
    value: Any
    stand_in: Unseen | None


class Snapshot(NamedTuple):
    key: tuple[Hashable, ...]
    undo: list[tuple[Any, ...]]
    asides: list[Aside]
    #: The real generators that it holds, each with its state and label.
    generators: list[tuple[Any, bytes, str]]
    #: Roughly how many numbers it holds that no earlier snapshot does.
    size: int

    def restore(self) -> None:
        for write, *arguments in self.undo:
            write(*arguments)


class Memory:
    """What is known of an env's variables so far."""

    def __init__(self, survey: Survey, ignored: Iterable[str]) -> None:
        self.survey, self.ignored = survey, set(ignored)
        self.changing: list[Variable] = []
        self.constants = Constants(survey, ())
        self.roles: dict[Field, Role] = {}
        #: Equal contents are kept once, since most steps change little.
        self.shared: dict[Hashable, Any] = {}

    def label(self, field: Field) -> str:
        return ".".join([self.survey.label(field[0]), *field[1:]])

    def is_ignored(self, field: Field) -> bool:
        name = field[-1] if len(field) > 1 else field[0].name
        return bool(self.ignored) and not self.ignored.isdisjoint((name, self.label(field)))

    def notice_changes(self, is_thorough: bool) -> bool:
        """Whether a variable that was taken for a constant has changed."""
        if changed := self.constants.changed(is_thorough):
            self.changing += changed
            self.constants = Constants(self.survey, self.changing)
        return bool(changed)

    def take(self, before: Snapshot | None = None) -> Snapshot:
        """The state now. A field that holds a stand-in keeps the value that it had `before`."""
        return Camera(self, before).snapshot()

    def fields(self, snapshot: Snapshot) -> dict[str, tuple[Hashable, Any]]:
        """The key and the value of each field of the state. The values last until the next run."""
        snapshot.restore()
        camera = Camera(self, None)
        camera.fields = {}
        camera.snapshot()
        return camera.fields


class Camera:
    """Takes one snapshot."""

    def __init__(self, memory: Memory, before: Snapshot | None) -> None:
        self._memory, self._before = memory, before
        self._owners, self._constant = memory.survey.owners, memory.constants.ids
        self._undo: list[tuple[Any, ...]] = []
        self._generators: list[tuple[Any, bytes, str]] = []
        #: The mutable things met so far, numbered, so that the key shows which are the same.
        self._met: dict[int, int] = {}
        self._candidates: list[tuple[Namespace, str, Field, Any]] = []
        self._root: Field = ()
        self._size = 0
        self.fields: dict[str, tuple[Hashable, Any]] | None = None

    def snapshot(self) -> Snapshot:
        namespaces, key = self._memory.survey.namespaces, []
        read = {each.namespace: None for each in self._memory.changing}
        values = {number: namespaces[number].read() for number in read}
        for variable in self._memory.changing:
            namespace, name, self._root = namespaces[variable.namespace], variable.name, (variable,)
            value = values[variable.namespace].get(name, ABSENT)
            self._undo.append((namespace.write, name, value))
            key.append(self._field(namespace, name, self._root, value))
        asides = []
        for namespace, name, field, value in self._candidates:
            if self._memory.is_ignored(field):
                self._save_only(value)
            elif kept_and_stand_in := self._set_aside(field, value):
                asides.append(aside := Aside(namespace, name, field, *kept_and_stand_in))
                self._undo.append((namespace.write, name, aside.value))
                key.append(self._what_shows(aside))
            else:
                key.append((field, self._noted(field, value, self.freeze(value))))
        return Snapshot(tuple(key), self._undo, asides, self._generators, self._size)

    def first_value(self, variable: Variable) -> Any:
        self._root = (variable,)
        return self.freeze(self._memory.survey.first_value(variable))

    def _field(self, namespace: Namespace, name: str, field: Field, value: Any) -> Hashable:
        kind, role = type(value), self._memory.roles.get(field, Role.UNSEEN)
        is_hidden = role is not Role.STATE and (kind in _HIDEABLE or kind in _STAND_INS)
        if is_hidden or self._memory.is_ignored(field):
            self._candidates.append((namespace, name, field, value))
            return ...
        return self._noted(field, value, self.freeze(value, field))

    def _noted(self, field: Field, value: Any, key: Hashable) -> Hashable:
        if self.fields is not None:
            label = self._memory.label(field)
            if not any(other.startswith(f"{label}.") for other in self.fields):
                self.fields[label] = key, value
        return key

    def _set_aside(self, field: Field, value: Any) -> tuple[Any, Unseen | None] | None:
        """The value to keep, and its stand-in. None if the state holds the very same object."""
        kind = type(value)
        if kind in (Counted, Consulted) and value._field != field:
            hash(value)  # it could now be changed under another name, so it objects
        if self._memory.roles.get(field) is Role.CLOCK:
            return self._set_clock_aside(field, value)
        if kind in _STAND_INS:
            return self._earlier(field), Unseen(field, kind is not Unseen or value._owns_parts)
        if kind in PLAIN:
            return value, Unseen(field, True)
        return None if self._is_held(value) else (value, Unseen(field, self._save_only(value)))

    def _set_clock_aside(self, field: Field, value: Any) -> tuple[Any, Unseen | None]:
        kind = type(value)
        if kind is Unseen:
            hash(value)  # it objects
        if kind is Consulted:
            return value.entries, value
        if kind is Counted:
            return self._earlier(field), Counted(field, len(value))
        if Consulted.suits(value) and not self._is_held(value):
            return value, Consulted(field, value)
        if kind is list and not self._is_held(value):
            self._save_only(value)
            return value, Counted(field, len(value))
        return reading(value), None

    def _what_shows(self, aside: Aside) -> Hashable:
        """As much of the field as its stand-in lets the env see."""
        if type(log := aside.stand_in) is Counted:
            self._undo.append((setattr, log, "length", len(log)))
            return self._noted(aside.field, f"{len(log)} items", len(log))
        if type(log) is Consulted:
            return self._noted(aside.field, aside.value, self.freeze(aside.value))
        return None

    def _is_held(self, value: Any) -> bool:
        itself = id(root_of(value) if type(value) is np.ndarray else value)
        return itself in self._met or itself in self._constant

    def _earlier(self, field: Field) -> Any:
        asides = self._before.asides if self._before else ()
        return next((aside.value for aside in asides if aside.field == field), None)

    def _save_only(self, value: Any) -> bool:
        """Note the way back to `value`, and say whether it shares nothing with the state."""
        waiting, seen, is_apart = [value], set(), True
        while waiting:
            value = waiting.pop()
            if type(value) in PLAIN or type(value) in _STAND_INS or id(value) in seen:
                continue
            value = root_of(value) if isinstance(value, np.ndarray) else value
            seen.add(id(value))
            if id(value) in self._met or id(value) in self._constant or id(value) in self._owners:
                is_apart = False
            elif isinstance(value, tuple):
                waiting += value
            elif isinstance(value, np.ndarray):
                self._undo.append((fill, value, value.copy()))
            elif isinstance(value, CONTAINERS):
                self._undo.append((refill, value, copy_of(value)))
                waiting += items_of(value)
        return is_apart

    def freeze(self, value: Any, field: Field | None = None) -> Any:
        """A key for `value`. If it is a `field`, then so are its attributes."""
        kind = type(value)
        if kind in PLAIN:
            return value if value == value else "nan"
        if kind is Uniform:
            value.refuse(f"is kept in {self._memory.label(self._root)}")
        if isinstance(value, tuple):  # a stand-in objects to being asked this
            return self._items(value)
        if id(value) in self._constant:
            return "constant", id(value)
        if (number := self._owners.get(id(value))) is not None:
            return "namespace", number
        if (number := self._met.get(id(value))) is not None:
            return "again", number
        if isinstance(value, frozenset):
            return frozenset(map(self.freeze, value))
        if isinstance(value, Scripted):
            return kind
        if value is ABSENT or holds_no_state(value):
            return value if isinstance(value, type | enum.Enum) else kind
        self._met[id(value)] = len(self._met)
        self._undo.append((id, value))  # keeps it alive, so that its id stays its own
        if isinstance(value, np.ndarray):
            return self._array(value)
        if isinstance(value, CONTAINERS):
            return kind, self._container(value, field)
        return kind, self._object(value, field)

    def _items(self, items: Iterable[Any]) -> tuple[Hashable, ...]:
        items = tuple(items)
        if not PLAIN.issuperset(map(type, items)):
            self._size += len(items)
            return tuple(map(self.freeze, items))
        return self._shared(items) if len(items) > 8 else items

    def _shared(self, contents: Any) -> Any:
        if (kept := self._memory.shared.setdefault(contents, contents)) is contents:
            self._size += len(contents) // (8 if type(contents) is bytes else 1)
        return kept

    def _array(self, value: Any) -> Hashable:
        if (root := root_of(value)) is not value:
            offset = value.ctypes.data - root.ctypes.data
            return self.freeze(root), offset, value.shape, value.strides, value.dtype
        if value.dtype == object:
            self._undo.append((fill, value, value.copy()))
            return value.shape, self._items(value.flat)
        contents = self._shared(value.tobytes())
        self._undo.append((fill, value, contents))
        return value.shape, value.dtype, contents

    def _container(self, value: Any, field: Field | None) -> Hashable:
        if type(value) is list:  # its key may serve as its copy
            key = self._items(value)
            is_copy = all(map(operator.is_, key, value))
            self._size += 0 if is_copy else len(value)
            self._undo.append((refill, value, key if is_copy else value.copy()))
            return key
        self._size += len(value)
        self._undo.append((refill, value, copy_of(value)))
        if isinstance(value, set):
            return frozenset(map(self.freeze, value))
        is_record = isinstance(value, dict) and len(value) <= _MOST_NAMED_ENTRIES
        if field and is_record and all(type(name) is str for name in value):
            return tuple(self._attributes(Entries(value), value, field))
        return self._items(items_of(value))

    def _object(self, value: Any, field: Field | None) -> Hashable:
        if isinstance(value, GENERATOR_TYPES):
            self._undo.append((set_state, value, state := state_of(value)))
            self._generators.append((value, pickle.dumps(state), self._memory.label(self._root)))
            return self._generators[-1][1]
        if isinstance(value, FunctionType):
            cells = map(Cell, value.__code__.co_freevars, value.__closure__ or ())
            held = tuple(self._namespace(cell, None) for cell in cells)
            return value.__code__, held, self.freeze(value.__defaults__)
        if namespace := attributes(value):
            return self._namespace(namespace, field), self._items(hidden_parts(value))
        if isinstance(value, Iterator):
            raise TabulateError(holds_iterator(self._memory.label(self._root), value))
        if parts := gc.get_referents(value):
            return self._items(parts)
        return value if isinstance(value, Hashable) else id(value)

    def _namespace(self, namespace: Namespace, field: Field | None) -> Hashable:
        self._undo.append((write_all, namespace, values := namespace.read()))
        return frozenset(self._attributes(namespace, values, field))

    def _attributes(
        self, namespace: Namespace, values: dict[str, Any], field: Field | None
    ) -> Iterator[tuple[str, Hashable]]:
        for name, value in values.items():
            if field and len(field) < _MOST_DEPTH:
                yield name, self._field(namespace, name, (*field, name), value)
            elif name not in self._memory.ignored:
                yield name, self.freeze(value)


def portrait(survey: Survey) -> Hashable:
    """A key for all of an env's code and data."""
    memory, variables = Memory(survey, ()), list(survey.variables())
    memory.constants = Constants(survey, variables)
    camera = Camera(memory, None)
    return *survey.code, *((each, camera.first_value(each)) for each in variables)


def holds_iterator(label: str, iterator: object) -> str:
    return (
        f"{label} holds a {type(iterator).__name__}, which cannot be wound back. Keep a list and "
        f"an index instead or, if it changes no outcome, pass ignore=[{label!r}]"
    )
