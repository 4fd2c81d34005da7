"""A digest of all the code and constants that a class depends on.

It is taken from the code in memory, so it also works in a notebook, and it cannot be fooled by a
file that was edited after it was imported.
"""

import copyreg
import hashlib
import operator
import pickle
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from enum import Enum
from functools import cache, cached_property
from types import (
    BuiltinFunctionType,
    CellType,
    FunctionType,
    MappingProxyType,
    MemberDescriptorType,
    ModuleType,
)
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from ..global_random import GLOBAL_GENERATORS
from ..user_code.tracebacks import is_library_file
from .bytecode import CodeFacts, code_facts

_OURS = __name__.partition(".")[0]
_DEFINED_AT_RUN_TIME = 1 << 9  # Py_TPFLAGS_HEAPTYPE
LIBRARIES = {"gymnasium", "llvmlite", "numba", "numpy", "scipy", *sys.stdlib_module_names}
CACHED_FUNCTION: Any = type(cache(len))
_PLAIN = {bool, int, float, complex, str, bytes, type(None)}
UNCHANGING = tuple, frozenset, property, staticmethod, classmethod, BuiltinFunctionType, np.ufunc
# Where methods, properties, partials, caches, np.vectorize and numba keep a function, and its data.
_WRAPPED = ("py_func", "pyfunc", "__func__", "fget", "fset", "func", "__wrapped__")
_BOUND = ("__self__", "args", "keywords", "otypes")
_BOOKKEEPING = {
    "__module__",
    "__doc__",
    "__dict__",
    "__weakref__",
    "__slotnames__",
    "__dataclass_params__",
    "_abc_impl",
    "__firstlineno__",
    "__annotations__",
    "__annotate_func__",
    "__annotations_cache__",
    "__static_attributes__",
    "__dataclass_fields__",
}


def package_of(thing: Any) -> str:
    name = (
        thing.__name__
        if isinstance(thing, ModuleType)
        else getattr(thing, "__module__", type(thing).__module__)
    )
    if name == "builtins" and getattr(thing, "__flags__", 0) & _DEFINED_AT_RUN_TIME:
        return "__main__"  # a class from `exec`
    return str(name).partition(".")[0]


@cache
def is_installed(package: str) -> bool:
    path = getattr(sys.modules.get(package), "__file__", None) or ""
    return package in LIBRARIES or is_library_file(path)


def version_of(package: str) -> str | None:
    version = getattr(sys.modules.get(package), "__dict__", {}).get("__version__")
    return None if version is None else str(version)


class Scope:
    """Tells the code that belongs to a class from the libraries that it merely uses."""

    def __init__(self, cls: type) -> None:
        self._packages = {_OURS, *map(package_of, cls.__mro__)} - LIBRARIES

    def includes(self, thing: Any) -> bool:
        return self._holds(package_of(thing))

    def _holds(self, package: str) -> bool:
        return package in self._packages or not is_installed(package)


def is_well_known(thing: Any) -> bool:
    """Whether `thing` comes from Python itself or from a library that we stand on."""
    return package_of(thing) in LIBRARIES


def is_namespace(value: object, scope: Scope) -> bool:
    """Whether code can call helpers through `value`, as in `module.helper` or `Base.method`."""
    is_plain_class = isinstance(value, type) and not issubclass(value, BaseException | tuple | Enum)
    return (is_plain_class or isinstance(value, ModuleType)) and scope.includes(value)


class Fingerprint:
    """Follows functions, classes and constants from the given roots.

    With `entry_points`, a class contributes only the members that these can reach. A value that
    `adopt` takes charge of contributes only what that returns.
    """

    def __init__(
        self,
        roots: Iterable[object],
        scope: Scope,
        entry_points: Iterable[str] | None = None,
        adopt: Callable[[object], Iterable[object] | None] = lambda value: None,
    ) -> None:
        self._scope, self._selective = scope, entry_points is not None
        self._adopt = adopt
        self._parts: list[object] = []
        self._seen: dict[int, tuple[int, object]] = {}
        self._owners: list[tuple[Any, set[str]]] = []
        #: The attribute names that the code reads, and those that it assigns to.
        self.attributes, self.stored_attributes = set(entry_points or ()), set[str]()
        self.global_names: set[str] = set()
        #: The modules whose code was followed.
        self.modules: set[str] = set()
        self.outer_assignment: tuple[str, int] | None = None
        self._functions: list[tuple[FunctionType, CodeFacts]] = []
        self._met_data = False
        for root in roots:
            self._add(root)
        while self._add_members():
            pass
        self.digest = hashlib.sha256(repr(self._parts).encode()).hexdigest()[:24]
        del self._adopt  # its owner may be large, and a fingerprint may be kept
        self._bindings = self._read_bindings()

    def is_current(self) -> bool:
        """Whether following the roots again is sure to give the same digest. This is quick."""
        return not self._met_data and self.has_same_bindings()

    def has_same_bindings(self) -> bool:
        """Whether every name that was followed still stands for the same object."""
        now = self._read_bindings()
        return len(now) == len(self._bindings) and all(map(operator.is_, now, self._bindings))

    def _read_bindings(self) -> list[object]:
        found: list[object] = []
        for owner, _ in self._owners:
            found += (*vars(owner), *vars(owner).values(), getattr(owner, "__mro__", None))
        for function, facts in self._functions:
            found += (function.__code__, *_held_by(function, facts))
        return found

    @property
    def seen(self) -> list[object]:
        """Every object that was met, in an order that the digest fixes."""
        return [value for _, value in self._seen.values()]

    @cached_property
    def lines(self) -> str:
        """A digest of where each function stands in its file."""
        codes = (function.__code__ for function, _ in self._functions)
        places = [(code.co_filename, code.co_firstlineno, code.co_linetable) for code in codes]
        return hashlib.sha256(repr(places).encode()).hexdigest()[:24]

    @property
    def compares_identity(self) -> bool:
        return "id" in self.global_names or any(f.compares_identity for _, f in self._functions)

    def may_draw_globally(self) -> bool:
        """Whether the code could reach `random` or `np.random`, also by way of a library."""
        theirs = (facts for function, facts in self._functions if package_of(function) != _OURS)
        unseen = (package_of(each) for each in self.seen if not self._scope.includes(each))
        return (
            any(facts.reads_outer_random or facts.imports for facts in theirs)
            or any(package not in LIBRARIES - {"random", "scipy"} for package in unseen)
            or any(_among(each, self.seen) for each in (np.random, *GLOBAL_GENERATORS))
        )

    def has_followed(self, function: FunctionType) -> bool:
        return id(function) in self._seen and self._scope.includes(function)

    def _add_members(self) -> bool:
        """Follow the members of classes that are now known to be used."""
        before = len(self._parts)
        for owner, done in list(self._owners):
            members = vars(owner)
            whole = isinstance(owner, type) and not self._selective
            names = members.keys() if whole else members.keys() & self.attributes
            for name in sorted(names - done - _BOOKKEEPING):
                done.add(name)
                if not isinstance(members[name], MemberDescriptorType):  # __slots__ names those
                    self._parts.append((owner.__name__, name))
                    self._add(members[name])
        return len(self._parts) > before

    def _add(self, root: object) -> None:
        waiting = [root]
        while waiting:
            value = waiting.pop()
            if type(value) in _PLAIN or isinstance(value, np.generic):
                self._parts.append(value)
            elif id(value) in self._seen:
                self._parts.append(("again", self._seen[id(value)][0]))
            else:
                self._seen[id(value)] = len(self._seen), value
                parts = list(self._parts_of(value))
                self._parts.append((type(value).__name__, len(parts)))
                waiting += reversed(parts)

    def _parts_of(self, value: Any) -> Iterable[object]:
        cls: Any = type(value)
        if isinstance(value, FunctionType | type | ModuleType):
            return self._parts_of_code(value)
        self._met_data |= not isinstance(value, UNCHANGING)
        if (adopted := self._adopt(value)) is not None:
            return adopted
        if cls in (tuple, list):
            return value  # type: ignore[no-any-return]
        if cls in (dict, MappingProxyType):
            return *value, *value.values()
        if isinstance(value, Enum):
            return cls, value.name, value.value
        if cls is np.ndarray and not value.dtype.hasobject:
            return str(value.dtype), str(value.shape), hashlib.sha256(value.tobytes()).digest()
        if isinstance(value, set | frozenset):
            return sorted(value, key=repr)
        if self._is_read_directly(value):
            # What such an object would have pickle keep is no guide to what it holds.
            built_in = _as_pickled(value) if cls.__new__ is not object.__new__ else ()
            return cls, *built_in, *_sorted_items(attributes_of(value))
        if any(value is each for each in GLOBAL_GENERATORS):  # each run seeds them
            return ()
        if isinstance(value, Iterator):  # its insides must not be taken for the user's own lists
            with suppress(Exception), warnings.catch_warnings(action="ignore"):
                return [hashlib.sha256(pickle.dumps(value)).digest()]
            return ()
        if cls is WeakKeyDictionary:  # a cache, such as singledispatch has
            return ()
        if isinstance(value, BuiltinFunctionType):
            owner = None if isinstance(value.__self__, ModuleType) else value.__self__
            return str(value.__module__), value.__name__, owner
        # Asked in this way, since some objects make up any attribute that is asked for.
        own = getattr(value, "__dict__", {})
        names = [name for name in (*_WRAPPED, *_BOUND) if name in own or hasattr(cls, name)]
        if any(name in _WRAPPED and callable(getattr(value, name)) for name in names):
            return [getattr(value, name) for name in names]
        if isinstance(value, np.ufunc) or package_of(cls) in ("llvmlite", "numba", "typing"):
            return [str(getattr(value, "__name__", ""))]
        return _as_pickled(value)

    def _is_read_directly(self, value: object) -> bool:
        return self._scope.includes(type(value))

    def _parts_of_code(self, value: FunctionType | type | ModuleType) -> Iterable[object]:
        if not self._scope.includes(value):
            version = None if is_well_known(value) else version_of(package_of(value))
            return str(getattr(value, "__module__", "")), value.__name__, version
        self.modules.add(value.__name__ if isinstance(value, ModuleType) else str(value.__module__))
        if isinstance(value, type | ModuleType):
            self._owners.append((value, set()))
        if isinstance(value, ModuleType):
            return ()
        if isinstance(value, type):
            return value.__bases__
        code = value.__code__
        facts = code_facts(code)
        if facts.outer_assignment is not None:
            self.outer_assignment = code.co_filename, code.co_firstlineno + facts.outer_assignment
        self.attributes.update(facts.attributes)
        self.global_names.update(facts.global_names)
        self.stored_attributes |= facts.stored_attributes
        self._functions.append((value, facts))
        used = self._used_by(value, facts)
        for holder in used:  # the list grows, so that `package.module.helper` is reached
            if is_namespace(holder, self._scope):
                members = [getattr(holder, name, None) for name in facts.attributes]
                used += [m for m in members if type(m) in _PLAIN or not _among(m, used)]
        return facts.digest, *used, *facts.literal_sets

    def _used_by(self, function: FunctionType, facts: CodeFacts) -> list[Any]:
        return _held_by(function, facts)


def attributes_of(owner: object) -> dict[str, Any]:
    if isinstance(owner, type) or not hasattr(type(owner), "__slots__"):
        return dict(getattr(owner, "__dict__", {}))
    slots = (name for base in type(owner).__mro__ for name in vars(base).get("__slots__", ()))
    held = {n: getattr(owner, n) for n in slots if not n.startswith("__") and hasattr(owner, n)}
    return held | getattr(owner, "__dict__", {})


def _sorted_items(attributes: dict[str, Any]) -> Iterator[object]:
    for name in sorted(attributes):
        yield from (name, attributes[name])


def _as_pickled(value: Any) -> list[object]:
    """The parts from which pickle would build `value` again."""
    try:
        reducer: Any = copyreg.dispatch_table.get(type(value))
        recipe = reducer(value) if reducer else value.__reduce_ex__(4)
    except Exception:  # open files, locks and the like say nothing about behaviour
        return []
    if isinstance(recipe, str):
        return [recipe]
    return [*recipe[:3], *(item for items in recipe[3:5] for item in items or ())]


def _held_by(function: FunctionType, facts: CodeFacts) -> list[Any]:
    return [
        *(function.__defaults__ or ()),
        *(function.__kwdefaults__ or {}).values(),
        *vars(function).values(),
        *map(_contents, function.__closure__ or ()),
        *map(function.__globals__.get, facts.global_names),
    ]


def _contents(cell: CellType) -> object:
    try:
        return cell.cell_contents
    except ValueError:  # its variable has no value yet
        return None


def _among(value: object, values: list[object]) -> bool:
    return any(value is other for other in values)
