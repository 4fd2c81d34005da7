"""A digest of all the code and constants that a class depends on.

It is taken from the code in memory, so it also works in a notebook, and it cannot be fooled by a
file that was edited after it was imported.
"""

import dis
import hashlib
import operator
import pickle
import sys
from collections.abc import Callable, Iterable, Iterator
from enum import Enum
from functools import cache, cached_property, lru_cache
from itertools import pairwise
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from .tracebacks import is_library_file

_OURS = __name__.partition(".")[0]
_DEFINED_AT_RUN_TIME = 1 << 9  # Py_TPFLAGS_HEAPTYPE
_LIBRARIES = {"gymnasium", "llvmlite", "numba", "numpy", "scipy", *sys.stdlib_module_names}
_PLAIN = {bool, int, float, complex, str, bytes, type(None)}
_UNCHANGING = tuple, frozenset, property, staticmethod, classmethod, BuiltinFunctionType, np.ufunc
_BOOKKEEPING = {
    "__module__",
    "__doc__",
    "__dict__",
    "__weakref__",
    "__slotnames__",
    "_abc_impl",
    "__firstlineno__",
    "__annotations__",
}


class CodeFacts(NamedTuple):
    digest: str
    global_names: tuple[str, ...]
    attributes: tuple[str, ...]
    stored_attributes: frozenset[str]
    #: The line of an assignment to a global or nonlocal variable, counted from the first.
    outer_assignment: int | None
    literal_sets: tuple[frozenset[object], ...]
    #: Whether it uses `is` other than with None, True or False.
    compares_identity: bool


@lru_cache(maxsize=4096)
def code_facts(code: CodeType) -> CodeFacts:
    codes = list(_with_nested(code))
    instructions = [(each, i) for each in codes for i in dis.get_instructions(each)]
    operations = [(i.opname, i.argval) for _, i in instructions]
    outer = (
        ((i.positions and i.positions.lineno) or code.co_firstlineno) - code.co_firstlineno
        for each, i in instructions
        if i.opname == "STORE_GLOBAL"
        or (i.opname == "STORE_DEREF" and i.argval in each.co_freevars)
    )

    def names(*opnames: str) -> list[str]:
        return sorted({name for opname, name in operations if opname in opnames})

    def constant(value: object) -> object:
        if isinstance(value, frozenset):  # its order changes from process to process
            return sorted(map(repr, value))
        return None if isinstance(value, CodeType) else value

    parts = [
        (c.co_code, c.co_names, c.co_varnames, c.co_exceptiontable, [*map(constant, c.co_consts)])
        for c in codes
    ]
    return CodeFacts(
        hashlib.sha256(repr(parts).encode()).hexdigest()[:24],
        tuple(names("LOAD_GLOBAL")),
        tuple(names("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR")),
        frozenset(names("STORE_ATTR")),
        next(outer, None),
        tuple(each for c in codes for each in c.co_consts if isinstance(each, frozenset)),
        any(b == "IS_OP" and a != "LOAD_CONST" for (a, _), (b, _) in pairwise(operations)),
    )


def _with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_nested(constant)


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
    return package in _LIBRARIES or is_library_file(path)


class Scope:
    """Tells the code that belongs to a class from the libraries that it merely uses."""

    def __init__(self, cls: type) -> None:
        self._packages = {_OURS, *map(package_of, cls.__mro__)} - _LIBRARIES

    def includes(self, thing: Any) -> bool:
        package = package_of(thing)
        return package in self._packages or not is_installed(package)


def is_well_known(thing: Any) -> bool:
    """Whether `thing` comes from Python itself or from a package whose version vouches for it."""
    return package_of(thing) in _LIBRARIES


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
        self._seen: dict[int, object] = {}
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
        return list(self._seen.values())

    @cached_property
    def lines(self) -> str:
        """A digest of where each function stands in its file."""
        codes = (function.__code__ for function, _ in self._functions)
        places = [(code.co_filename, code.co_firstlineno, code.co_linetable) for code in codes]
        return hashlib.sha256(repr(places).encode()).hexdigest()[:24]

    @property
    def compares_identity(self) -> bool:
        return "id" in self.global_names or any(f.compares_identity for _, f in self._functions)

    def has_followed(self, function: FunctionType) -> bool:
        return id(function) in self._seen and self._scope.includes(function)

    def _add_members(self) -> bool:
        """Follow the members of classes that are now known to be used."""
        before = len(self._parts)
        for owner, done in list(self._owners):
            members = vars(owner)
            names = members.keys() & self.attributes if self._selective else members.keys()
            for name in sorted(names - done - _BOOKKEEPING):
                done.add(name)
                self._parts.append((owner.__name__, name))
                self._add(members[name])
        return len(self._parts) > before

    def _add(self, value: Any) -> None:
        if type(value) in _PLAIN or isinstance(value, np.generic):
            self._parts.append(value)
        elif id(value) in self._seen:
            self._parts.append(("again", list(self._seen).index(id(value))))
        else:
            self._seen[id(value)] = value
            self._parts.append(type(value).__name__)
            for part in self._parts_of(value):
                self._add(part)

    def _parts_of(self, value: Any) -> Iterable[object]:
        if isinstance(value, FunctionType | type | ModuleType):
            return self._parts_of_code(value)
        self._met_data |= not isinstance(value, _UNCHANGING)
        if (adopted := self._adopt(value)) is not None:
            return adopted
        if isinstance(value, Enum):
            return type(value), value.name, value.value
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return str(value.dtype), str(value.shape), hashlib.sha256(value.tobytes()).digest()
        if isinstance(value, tuple | list):
            return len(value), *[type(value)] * hasattr(value, "_fields"), *value
        if isinstance(value, dict):
            return len(value), *value, *value.values()
        if isinstance(value, set | frozenset):
            return sorted(map(repr, value))
        for inner in ("py_func", "__func__", "fget", "func", "__wrapped__"):
            if callable(wrapped := getattr(value, inner, None)):
                return wrapped, getattr(value, "args", None), getattr(value, "keywords", None)
        if self._scope.includes(type(value)):
            return type(value), getattr(value, "__dict__", None)
        if hasattr(value, "__name__") or package_of(type(value)) in ("llvmlite", "numba"):
            return [str(getattr(value, name, "")) for name in ("__module__", "__name__")]
        try:
            return [hashlib.sha256(pickle.dumps(value)).digest()]
        except Exception:  # open files, locks and the like say nothing about behaviour
            return ()

    def _parts_of_code(self, value: FunctionType | type | ModuleType) -> Iterable[object]:
        if not self._scope.includes(value):
            package = sys.modules.get(package_of(value))
            version = str(getattr(package, "__dict__", {}).get("__version__"))
            return str(getattr(value, "__module__", "")), value.__name__, version
        self.modules.add(value.__name__ if isinstance(value, ModuleType) else value.__module__)
        if isinstance(value, type) or (isinstance(value, ModuleType) and self._selective):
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
        used = _held_by(value, facts)
        for holder in used:  # the list grows, so that `package.module.helper` is reached
            if is_namespace(holder, self._scope):
                members = [getattr(holder, name, None) for name in facts.attributes]
                used += [m for m in members if type(m) in _PLAIN or not _among(m, used)]
        return facts.digest, *used, *facts.literal_sets


def _held_by(function: FunctionType, facts: CodeFacts) -> list[Any]:
    return [
        *(function.__defaults__ or ()),
        *(function.__kwdefaults__ or {}).values(),
        *vars(function).values(),
        *(cell.cell_contents for cell in function.__closure__ or ()),
        *map(function.__globals__.get, facts.global_names),
    ]


def _among(value: object, values: list[object]) -> bool:
    return any(value is other for other in values)
