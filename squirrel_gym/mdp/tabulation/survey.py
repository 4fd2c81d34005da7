"""All that an env's code can change: where it is, whether it has changed, and undoing that."""

import array
import enum
import gc
import io
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from random import SystemRandom
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from ...containers import refill
from ...user_code.tracebacks import is_library_file
from ..trust import KNOWN_PACKAGES
from .generators import GENERATOR_TYPES, Scripted, set_state, state_of
from .namespaces import (
    ABSENT,
    Cell,
    ClassAttributes,
    Namespace,
    SomeEntries,
    attributes,
    write_all,
)

PLAIN = frozenset(
    {bool, bytes, complex, float, int, range, str, type(None), *np.sctypeDict.values()}
    - {np.object_, np.void}
)
CONTAINERS = list, dict, set, deque, bytearray, array.array

# Their objects draw or log, and lead to far more than any env.
_NO_STATE = {
    *("IPython", "PIL", "matplotlib", "pygame", "pyglet", "rich", "tkinter", "tqdm", "turtle"),
    *("_io", "_thread", "logging", "threading", "typing", "weakref"),
}


class Variable(NamedTuple):
    """A name in one of the survey's namespaces, which are numbered."""

    namespace: int
    name: str


class Parts(NamedTuple):
    """The mutable things in a value, down to the next namespace, each with its contents."""

    containers: dict[int, tuple[Any, Any]]
    arrays: dict[int, tuple[NDArray[Any], bytes]]
    generators: dict[int, tuple[Any, Any]]
    iterators: list[object]


def holds_no_state(value: object) -> bool:
    kinds = type, ModuleType, enum.Enum, io.IOBase, np.dtype, np.ufunc, Scripted, memoryview
    return isinstance(value, kinds) or type(value).__module__.partition(".")[0] in _NO_STATE


def root_of(view: NDArray[Any]) -> NDArray[Any]:
    return root_of(view.base) if isinstance(view.base, np.ndarray) else view


def items_of(container: Any) -> Iterable[Any]:
    return (*container, *container.values()) if isinstance(container, dict) else container


def copy_of(container: Any) -> Any:
    return container[:] if isinstance(container, array.array) else container.copy()


def fill(target: NDArray[Any], contents: Any) -> None:
    if isinstance(contents, bytes):
        contents = np.frombuffer(contents, target.dtype).reshape(target.shape)
    if target.flags.writeable:
        target[...] = contents


class Survey:
    """The env's layers and their objects, with the globals, classes and closures of their code."""

    def __init__(self, layers: list[Any]) -> None:
        self.namespaces: list[Namespace] = []
        #: What each held at the start.
        self.values: list[dict[str, Any]] = []
        #: How a name in each is introduced, as in "player." for `player.position`.
        self.prefixes: list[str] = []
        #: The number of the namespace of each owner, by its id.
        self.owners: dict[int, int] = {}
        #: The classes and code that were met.
        self.code: list[object] = []
        #: The functions under `functools.cache`, each with the number of results that it held.
        self.caches: list[tuple[Any, int]] = []
        self._kept: dict[object, object] = {}
        self._parts: dict[int, Parts] = {}
        self._object_arrays: list[tuple[NDArray[Any], NDArray[Any]]] = []
        self._waiting: deque[Variable] = deque()
        kinds = (kind for layer in layers for kind in type(layer).__mro__)
        self._packages = {kind.__module__.partition(".")[0] for kind in kinds}
        self._packages -= {*KNOWN_PACKAGES, *sys.stdlib_module_names}
        for layer in layers[::-1]:
            self._add_object(layer, "" if layer is layers[-1] else f"{type(layer).__name__}.")
        while self._waiting:
            self.parts(self._waiting.popleft())

    def variables(self) -> Iterator[Variable]:
        for number, values in enumerate(self.values):
            yield from (Variable(number, name) for name in values)

    def objects(self) -> list[object]:
        return [self._kept[owner] for owner in self.owners]

    def label(self, variable: Variable) -> str:
        return f"{self.prefixes[variable.namespace]}{variable.name}"

    def first_value(self, variable: Variable) -> Any:
        return self.values[variable.namespace].get(variable.name, ABSENT)

    def parts(self, variable: Variable) -> Parts:
        value = self.first_value(variable)
        if type(value) in PLAIN:
            value = None
        if id(value) not in self._parts:
            self._parts[id(value)] = self._explore(value, self.label(variable))
        return self._parts[id(value)]

    def restore(self) -> None:
        for namespace, values in zip(self.namespaces, self.values, strict=True):
            write_all(namespace, values)
        for parts in self._parts.values():
            for container, saved in parts.containers.values():
                refill(container, saved)
            for each, contents in parts.arrays.values():
                if each.dtype != object and each.tobytes() != contents:
                    fill(each, contents)
            for generator, state in parts.generators.values():
                set_state(generator, state)
        for function, size in self.caches:
            if not size:
                function.cache_clear()
        for each, copy in self._object_arrays:
            fill(each, copy)

    def _explore(self, value: Any, label: str) -> Parts:
        parts, waiting, seen = Parts({}, {}, {}, []), [value], set()
        while waiting:
            value = waiting.pop()
            if id(value) not in seen:
                seen.add(id(value))
                items = self._visit(value, label, parts)
                waiting += (item for item in items if type(item) not in PLAIN)
        return parts

    def _visit(self, value: Any, label: str, parts: Parts) -> Iterable[Any]:
        if isinstance(value, tuple | frozenset):
            return value
        if isinstance(value, CONTAINERS):
            parts.containers[id(value)] = value, copy_of(value)
            return items_of(value)
        if isinstance(value, np.ndarray):
            root = root_of(value)
            parts.arrays[id(root)] = root, root.tobytes()
            if root.dtype == object:
                self._object_arrays.append((root, root.copy()))
                return root.flat
        elif isinstance(value, type):
            self._add_class(value)
        elif isinstance(value, FunctionType):
            return self._add_function(value)
        elif holds_no_state(value) or isinstance(value, SystemRandom):
            pass
        elif isinstance(value, GENERATOR_TYPES):
            parts.generators[id(value)] = value, state_of(value)
        elif not self._add_object(value, f"{label}."):
            if isinstance(value, Iterator):
                parts.iterators.append(value)
            else:
                return gc.get_referents(value)  # such as a method's object, or a partial's function
        else:
            if hasattr(type(value), "cache_clear"):
                self.caches.append((value, value.cache_info().currsize))
            return hidden_parts(value)
        return ()

    def _add(self, owner: object, namespace: Namespace, prefix: str) -> None:
        self._kept[id(owner)], self.owners[id(owner)] = owner, len(self.namespaces)
        self._waiting += (Variable(len(self.namespaces), name) for name in namespace.read())
        self.namespaces.append(namespace)
        self.values.append(namespace.read())
        self.prefixes.append(prefix)

    def _add_object(self, value: object, prefix: str) -> bool:
        if id(value) not in self.owners:
            if (namespace := attributes(value)) is None:
                return False
            if isinstance(value, gym.Space):  # only its generator ever changes
                namespace = SomeEntries(vars(value), ["_np_random", "spaces"])
            self._add(value, namespace, prefix)
            self._add_class(type(value))
        return True

    def _add_class(self, kind: type) -> None:
        for base in kind.__mro__:
            if id(base) not in self._kept:
                self._kept[id(base)] = base
                self.code.append(base)
                if self._is_followed(base.__module__, None) and not issubclass(base, enum.Enum):
                    self._add(base, ClassAttributes(base), f"{base.__name__}.")

    def _add_function(self, function: FunctionType) -> Iterable[Any]:
        if not self._is_followed_module(function.__globals__):
            wrapped = getattr(function, "__wrapped__", None)
            return [wrapped] if wrapped else []
        self.code.append(function.__code__)
        self._add_globals(function.__globals__, dict.fromkeys(_names_in(function.__code__)))
        for name, cell in zip(
            function.__code__.co_freevars, function.__closure__ or (), strict=True
        ):
            if id(cell) not in self.owners:
                self._add(cell, Cell(name, cell), "")
        return function.__defaults__, function.__kwdefaults__, vars(function)

    def _add_globals(self, entries: dict[str, Any], names: dict[str, None]) -> None:
        if id(entries) not in self.owners:
            self._add(entries, SomeEntries(entries, []), "")
        number = self.owners[id(entries)]
        namespace: Any = self.namespaces[number]
        new = [name for name in names if name not in namespace.names and name[:2] != "__"]
        namespace.names += new
        self.values[number] = namespace.read()
        self._waiting += (Variable(number, name) for name in new if name in entries)
        modules = (m for m in map(entries.get, names) if isinstance(m, ModuleType))
        for module in modules:  # as in `config.LEVEL`
            key = id(module), tuple(names)
            if key not in self._kept and self._is_followed_module(vars(module)):
                self._kept[key] = module
                self._add_globals(vars(module), names)

    def _is_followed_module(self, entries: dict[str, Any]) -> bool:
        return self._is_followed(entries.get("__name__") or "", entries.get("__file__"))

    def _is_followed(self, module: str, file: str | None) -> bool:
        """The env's own package and the user's files are, and other libraries are not."""
        package = module.partition(".")[0]
        if package in KNOWN_PACKAGES or package in sys.stdlib_module_names:
            return False
        file = file or getattr(sys.modules.get(package), "__file__", None)
        return package in self._packages or not (file and is_library_file(file))


def hidden_parts(owner: object) -> list[Any]:
    """What a partial or a cached function holds besides its attributes."""
    if type(owner).__module__ != "functools":
        return []
    return [getattr(owner, name, None) for name in ("func", "args", "keywords")]


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
