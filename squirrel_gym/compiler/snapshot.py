"""All that a kernel depends on: the objects of a run, their kinds, and the code that they reach."""

import hashlib
from collections.abc import Iterable
from enum import Enum
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from ..global_random import GLOBAL_GENERATORS
from ..plugins.contract import checks_bounds
from ..plugins.fingerprint import Fingerprint, Scope, attributes_of
from ..plugins.loop import Loop
from .failures import CompileError, Trap, UnsupportedError
from .kinds import (
    Array,
    Constant,
    Generator,
    Instance,
    Kind,
    Number,
    Place,
    Record,
    is_inert,
    is_number,
)
from .observer import COLLECTIONS, ITEMS, KEYS, MAPPINGS, Observer

_ENTRY_POINTS = (
    "advance",
    "take_turn",
    "policy",
    "__len__",
    "__getitem__",
    "__setitem__",
    "__call__",
)
_last_followed: list[tuple[tuple[object, ...], Fingerprint | None]] = [((), None)]


class Snapshot(Observer):
    """Two runs with the same `digest` can share a kernel, which finds their `objects` by index.

    An attribute's place is `(index of its owner, name)`. A global's is `(its index,)`.
    If the agent is `exposed` to its user's edits, no promise of its class about indices holds.
    """

    def __init__(self, loop: Loop, exposed: bool) -> None:
        super().__init__({})
        self.loop = loop
        self.scope, self._n_actions = Scope(type(loop.agent)), loop.world.n_actions
        self.objects: list[Any] = []
        #: Why each attribute that compiled code cannot hold was left out.
        self.left_out: dict[Place, str] = {}
        #: The attributes, and the tables' widths, that are the number of actions. It is built in.
        self.widths: dict[Place, int] = {}
        self.checks_bounds = exposed or checks_bounds(type(loop.agent))
        #: The changeable objects that outlive the agent, and the place of each global one.
        self.shared: list[object] = []
        self.globals: dict[int, Place] = {}
        self._code: list[object] = []
        self.root = self.kind_of(loop, ())
        self.code = self._follow_code(tuple(self._new_code()))
        if trap := self.code.outer_assignment:  # a kernel has such variables built in
            raise CompileError(str(Trap(*trap, "it assigns to a global or nonlocal variable")))
        self.objects += [*self.code.seen, *GLOBAL_GENERATORS]
        facts = self.code.digest, self.code.lines, self.contents, self.left_out, self.widths
        self.digest = hashlib.sha256(repr((facts, self.checks_bounds)).encode()).hexdigest()

    def has_same_outline(self, other: "Snapshot") -> bool:
        """Whether a kernel that is bound to the objects of one would serve the other."""
        return self.digest == other.digest and self._holders() == other._holders()

    def _holders(self) -> list[int]:
        """The identity of each object that has a place, or whose attributes have one."""
        indices = (place[0] for place in self.contents if place)
        return [id(self.objects[index]) for index in indices if isinstance(index, int)]

    def _follow_code(self, roots: tuple[object, ...]) -> Fingerprint:
        """Following takes as long as a short run, so the last result is used while it holds."""
        last_roots, code = _last_followed[0]
        if not (code and roots == last_roots and code.is_current()):
            code = Fingerprint(roots, self.scope, _ENTRY_POINTS, self._adopt)
            _last_followed[0] = roots, code
        return code

    def _new_code(self) -> list[object]:
        found, self._code = self._code, []
        return found

    def _adopt(self, value: object) -> Iterable[object] | None:
        """Treat a global that can change as state, so that only its kind names the kernel."""
        cls = type(value)
        changeable = cls in (np.ndarray, np.random.Generator, *COLLECTIONS, *MAPPINGS)
        if cls is frozenset or not (changeable or self._is_plain_object(value)):
            return None
        self.shared.append(value)
        place = self.globals[id(value)] = (len(self.objects),)
        self.objects.append(value)
        self._add(place, value)
        return self._new_code()

    def _add(self, place: Place, value: Any) -> None:
        if is_number(value):
            self.contents[place] = Number.of(type(value))
            if place[-1] == "n_actions" and type(value) is int and value == self._n_actions:
                self.widths[place] = value
            return
        try:
            kind = Constant(value) if type(value) is str else self.kind_of(value, place)
        except UnsupportedError as error:
            self.left_out[place] = str(error)
            return
        self.contents[place] = kind
        if isinstance(kind, Array) and value.shape[1:] == (self._n_actions,):
            self.widths[place] = self._n_actions

    def kind_of(self, value: Any, place: Place) -> Kind:
        if type(value) is np.ndarray:
            return super().kind_of(value, place)
        if isinstance(value, Enum) or self.is_record(value, place):
            self._code.append(value if isinstance(value, Enum) else type(value))
        count = len(self.factories)
        kind = super().kind_of(value, place)
        if isinstance(kind, Record) and not isinstance(value, tuple | MethodType):
            self.known[id(value)] = value, kind  # so that it is not taken for a helper as well
        self._code += [factory for factory, _ in self.factories[count:]]
        return kind

    def is_record(self, value: object, place: Place) -> bool:
        """A dataclass is a helper object, which can change, unless it is an item of a container."""
        is_item = ITEMS in place or KEYS in place
        return (is_item or isinstance(value, tuple)) and super().is_record(value, place)

    def other_kind(self, value: Any) -> Kind:
        if type(value) is np.random.Generator:
            return Generator(type(value.bit_generator))
        if isinstance(value, MethodType) and self._is_plain_object(value.__self__):
            return Record(
                MethodType, (self.other_kind(value.__func__), self.kind_of(value.__self__, ()))
            )
        if isinstance(value, FunctionType | BuiltinFunctionType | np.ufunc | ModuleType | type):
            self._code.append(value)
            return Constant(value)
        if not self._is_plain_object(value):
            return super().other_kind(value)
        kind = Instance(type(value), len(self.objects), value)
        self.known[id(value)] = value, kind
        self.objects.append(value)
        self._code.append(type(value))
        constants, own = class_constants(type(value)), attributes_of(value)
        self.shared += constants.values()
        for name, member in (constants | own).items():
            self._add((kind.index, name), member)
        return kind

    def _is_plain_object(self, value: object) -> bool:
        cls = type(value)
        return (
            cls.__new__ is object.__new__
            and cls.__getattribute__ is object.__getattribute__
            and not hasattr(cls, "__getattr__")
            and not is_inert(value)
            and self.scope.includes(cls)
        )


def class_constants(cls: type) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for base in cls.__mro__[-2::-1]:
        members |= vars(base)
    names = (name for name in members if not name.startswith(("__", "_abc_")))
    return {name: members[name] for name in names if not hasattr(members[name], "__get__")}
