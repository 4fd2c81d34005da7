"""Digests of an agent, its settings and an env, as they are in this process's memory."""

import hashlib
import importlib
import importlib.util
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from types import FunctionType, MethodType, ModuleType, WrapperDescriptorType
from typing import Any

import gymnasium as gym

from ..compiler.backup import Backup
from ..kit.schedules import Schedule
from ..mdp.problem import Problem
from ..mdp.trust import KNOWN_PACKAGES
from ..plugins.bytecode import CodeFacts
from ..plugins.fingerprint import LIBRARIES, UNCHANGING, Fingerprint, Scope, package_of, version_of
from ..user_code.packages import FilePackage
from ..user_code.quiet import quietly
from ..user_code.tracebacks import is_library_file
from .imports import noting_imports

_OURS = __name__.partition(".")[0]
_OWN_PACKAGES = {_OURS, "squirrel_agents"}
_KIT_NAMES = ("best_value", "greedy_action", "random_action", "Exploration", "Schedule")
_DATA = int, float, str, tuple, list, dict
_READING_ENVIRONMENT = {"environ", "getenv"}
_LOOKING_UP = {"getattr", "hasattr", "vars", "globals", "eval", "__dict__"}


def digest(*parts: str | bytes) -> str:
    hashes = (hashlib.sha256(p.encode() if isinstance(p, str) else p).digest() for p in parts)
    return hashlib.sha256(b"".join(hashes)).hexdigest()[:32]


def are_plain(settings: Mapping[str, Any]) -> bool:
    return all(isinstance(value, int | float | str | None) for value in settings.values())


@cache
def build() -> str:
    """A digest of this package's source, which can change while its version does not."""
    return digest(*(path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"))))


class _Unversioned(Scope):
    """Takes in installed packages that have no version to vouch for them. Of ours, only the kit."""

    def __init__(self, classes: Iterable[type]) -> None:
        packages = {package_of(base) for cls in classes for base in cls.__mro__}
        self._packages = {name for name in packages if name not in LIBRARIES} - {_OURS}

    def includes(self, thing: Any) -> bool:
        # A patch may borrow the name of the library's function that it replaces.
        home = thing.__globals__.get("__name__") if isinstance(thing, FunctionType) else None
        is_patch = home is not None and self._includes_package(home.partition(".")[0])
        is_kit = str(getattr(thing, "__module__", "")).startswith(f"{_OURS}.kit.")
        return is_patch or is_kit or self._includes_package(package_of(thing))

    def _includes_package(self, package: str) -> bool:
        is_unversioned = not (package in LIBRARIES or version_of(package))
        return package != _OURS and (is_unversioned or self._holds(package))


class _WithEnvs(_Unversioned):
    def includes(self, thing: Any) -> bool:
        return package_of(thing) in KNOWN_PACKAGES or super().includes(thing)


class Identity(Fingerprint):
    """Also follows imports inside functions, environment variables, and patches to envs."""

    def __init__(self, thing: object, classes: Iterable[type] = ()) -> None:
        """The packages of `classes` are followed even if they are installed."""
        self._classes = tuple(classes)
        self._texts: set[str] = set()
        super().__init__([thing], _Unversioned(self._classes))
        if _READING_ENVIRONMENT & (self.attributes | self.global_names):
            prefixes = tuple(text for text in self._texts if text[1:].endswith("_"))
            names = (
                name for name in os.environ if name in self._texts or name.startswith(prefixes)
            )
            self.digest = digest(self.digest, ascii([(n, os.environ[n]) for n in sorted(names)]))

    @property
    def is_ours(self) -> bool:
        """Whether all the code that was met comes with this package."""
        return all(name.partition(".")[0] in _OWN_PACKAGES for name in self.modules)

    def is_stateless(self) -> bool:
        """Whether the code reaches nothing that can change in place, and no name was rebound."""
        return not self._reaches_data and self.has_same_bindings()

    @cached_property
    def _reaches_data(self) -> bool:
        return any(not (_is_code(each) or id(each) in _kit_ids()) for each in self.seen)

    @cached_property
    def backup(self) -> Backup:
        """For undoing what a run does to the thing, and to the data that its code can reach."""
        theirs = (each for each in self.seen if not isinstance(each, type) or self._is_theirs(each))
        return Backup(_WithEnvs(self._classes), theirs)

    def _is_theirs(self, thing: object) -> bool:
        return package_of(thing) != _OURS and self._scope.includes(thing)

    def _is_read_directly(self, value: object) -> bool:
        is_env = isinstance(value, gym.Env) and package_of(type(value)) != _OURS
        return is_env or super()._is_read_directly(value)

    def _parts_of_code(self, value: FunctionType | type | ModuleType) -> Iterable[object]:
        parts = list(super()._parts_of_code(value))
        if isinstance(value, type) and issubclass(value, gym.Env) and not self._is_theirs(value):
            members = (item for base in value.__mro__[:-1] for item in vars(base).items())
            parts += [item for item in members if callable(item[1]) and self._is_theirs(item[1])]
        return parts

    def _used_by(self, function: FunctionType, facts: CodeFacts) -> list[Any]:
        used, names = super()._used_by(function, facts), {*facts.attributes, *facts.global_names}
        if any(each is sys.modules[_OURS] for each in used):  # `sg.best_value` may be patched
            used += (getattr(sys.modules[_OURS], n) for n in facts.attributes if n in _KIT_NAMES)
        if not self._is_theirs(function):
            return used
        self._texts.update(facts.texts)
        if names & {"globals", "eval"}:
            used += map(function.__globals__.get, facts.texts)
        if names & _LOOKING_UP:
            self.attributes.update(facts.texts)
            # The name may be worked out, so any of a module's plain values may be meant.
            modules = (m for m in list(used) if isinstance(m, ModuleType) and self._is_theirs(m))
            for name, value in (item for module in modules for item in vars(module).items()):
                if isinstance(value, _DATA) and not name.startswith("__"):
                    self.attributes.add(name)
        return used + [part for each in facts.imports for part in self._imported(function, *each)]

    def _imported(
        self, function: Any, name: str, level: int, members: tuple[str, ...]
    ) -> Iterator[object]:
        """The user's own module is imported now. Of a library, the text is enough."""
        with suppress(Exception, SystemExit):  # if it is ever reached, the run will report it
            name = importlib.util.resolve_name(
                "." * level + name, function.__globals__.get("__package__")
            )
            first = name.partition(".")[0]
            package = getattr(function.__builtins__.get("__import__"), "__self__", None)
            is_sibling = isinstance(package, FilePackage) and (
                first == package.name or package.full_name(name) != name
            )
            if is_sibling or first == _OURS or first in LIBRARIES:
                return  # the siblings of a user's file travel with it, as text
            file = _file_of(first)
            if file and is_library_file(file):
                yield Path(file).read_bytes()
            elif first in sys.modules or not _is_running_script(file):
                with noting_imports(), quietly():
                    importlib.__import__(name, fromlist=members)
                yield from (sys.modules[first], sys.modules[name])


def _file_of(name: str) -> str | None:
    if name in sys.modules:
        return getattr(sys.modules[name], "__file__", None)
    return getattr(importlib.util.find_spec(name), "origin", None)


def _is_running_script(file: str | None) -> bool:
    """Importing that would start its study again."""
    script = _file_of("__main__")
    return bool(file and script and Path(file).resolve() == Path(script).resolve())


def _is_code(thing: object) -> bool:
    return isinstance(
        thing, (FunctionType, MethodType, ModuleType, WrapperDescriptorType, type, *UNCHANGING)
    )


@cache
def _kit_ids() -> dict[int, object]:
    """Being a dataclass, Schedule holds a set for the use of its repr."""
    return {id(each): each for each in Identity(Schedule).seen}


def identify_env(problem: Problem) -> tuple[str, Identity | None]:
    """A digest of the env. Unless its table says everything, also what was followed to make it."""
    known = all(package_of(kind) in KNOWN_PACKAGES for kind in problem.kinds)
    code = None if known and not problem.why_stepped else Identity(problem.env, problem.kinds)
    parts = [str(problem.step_limit), code.digest if code else ""]
    if not problem.why_stepped:
        parts.append(problem.digest)
    return digest(*parts), code
