"""Pickling local code whole, since a worker may lack its file or hold an older version."""

import contextlib
import functools
import io
import marshal
import pickle
import sys
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from types import CodeType, FunctionType, ModuleType
from typing import Any
from weakref import WeakKeyDictionary

import cloudpickle

from ..global_random import GLOBAL_GENERATORS
from ..plugins.fingerprint import CACHED_FUNCTION, is_installed, package_of
from ..user_code.packages import FilePackage, package_holding

_OURS = __name__.partition(".")[0]
_LOCKS = {type(threading.Lock()): threading.Lock, type(threading.RLock()): threading.RLock}
_Modules = list[tuple[FilePackage, dict[str, ModuleType]]]


def user_modules(names: Iterable[str]) -> list[ModuleType]:
    others = (name for name in sorted(names) if name.partition(".")[0] not in (_OURS, "__main__"))
    return [sys.modules[name] for name in others if name in sys.modules]


def pack(thing: object, module_names: Iterable[str], study: str) -> bytes:
    """Pickle `thing` together with the code of those modules named that are not installed."""
    local = {m for m in user_modules(module_names) if not is_installed(package_of(m))}
    packages = {package for module in local if (package := package_holding(module.__name__))}
    local |= {sys.modules[package.name] for package in packages}
    # An import inside a method must find the module as it is here, not run it a second time.
    late = [(package, package.modules()) for package in packages if package.imports_late()]
    for module in local:
        cloudpickle.register_pickle_by_value(module)
    try:
        if late:
            with contextlib.suppress(pickle.PicklingError, TypeError):  # then it is run again
                return _dumps(_WithModules(thing, late), study)
        return _dumps(thing, study)
    finally:
        for module in local:
            cloudpickle.unregister_pickle_by_value(module)


def _dumps(thing: object, study: str) -> bytes:
    file = io.BytesIO()
    _Packer(file, study).dump(thing)
    return file.getvalue()


@dataclass
class _WithModules:
    """Unpickles as `thing`, and leaves `modules` where imports will find them."""

    thing: object
    modules: _Modules

    def __reduce__(self) -> tuple[Any, ...]:
        return _install, (self.thing, self.modules)


def _install(thing: object, modules: _Modules) -> object:
    for package, copies in modules:
        if not package.is_original:
            sys.modules.update(copies)
    return thing


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    """Adds what cloudpickle refuses, or would send only by name."""

    def __init__(self, file: io.BytesIO, study: str) -> None:
        super().__init__(file)
        self._study = study

    def reducer_override(self, item: Any) -> Any:
        kind = type(item)
        if kind is CodeType:  # cloudpickle drops the file's name, which errors need
            return marshal.loads, (marshal.dumps(item),)
        if kind is FunctionType:
            return self._reduce_function(item)
        if kind is CACHED_FUNCTION and not _is_importable_everywhere(item):
            return _cached, (item.__wrapped__, item.cache_parameters()), vars(item)
        for index, generator in enumerate(GLOBAL_GENERATORS):
            if item is generator:  # as after `from random import choice`; no run would seed a copy
                return _global_generator, (index,)
        if kind in _LOCKS:  # up to Python 3.11, every cached_property holds one
            return _new_lock, (kind.__name__,)
        if kind is WeakKeyDictionary:  # singledispatch holds one
            return kind, (), None, None, iter(item.items())
        reduced = super().reducer_override(item)
        if isinstance(item, type) and reduced is not NotImplemented and len(reduced) > 2:
            # cloudpickle would pour it into any earlier copy, which keeps attributes since deleted.
            make, (*arguments, tracking_id, extra), *rest = reduced
            return make, (*arguments, f"{tracking_id} {self._study}", extra), *rest
        return reduced

    def _reduce_function(self, function: Any) -> Any:
        try:
            reduced = super().reducer_override(function)
        except NameError:  # from Python 3.14, annotations are evaluated only now
            reduced = super().reducer_override(_without_annotations(function))
        package = getattr(function.__builtins__.get("__import__"), "__self__", None)
        if reduced is NotImplemented or not isinstance(package, FilePackage):
            return reduced
        make, arguments, state, *_, set_state = reduced
        return _in_package, (package, make, arguments), (set_state, state), None, None, _set_state


def _is_importable_everywhere(thing: Any) -> bool:
    package = package_of(thing)
    return package == _OURS or (package != "__main__" and is_installed(package))


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


def _global_generator(index: int) -> object:
    return GLOBAL_GENERATORS[index]


def _new_lock(kind_name: str) -> Any:
    return next(make for kind, make in _LOCKS.items() if kind.__name__ == kind_name)()


def _without_annotations(old: FunctionType) -> FunctionType:
    new = FunctionType(old.__code__, old.__globals__, None, old.__defaults__, old.__closure__)
    new.__kwdefaults__, new.__qualname__ = old.__kwdefaults__, old.__qualname__
    vars(new).update(vars(old))
    return new


def _in_package(package: FilePackage, make: Any, arguments: Any) -> FunctionType:
    """A function takes its builtins, and so its `__import__`, from its globals when it is made."""
    plain = make(*arguments)
    plain.__globals__["__builtins__"] = package.builtins
    return FunctionType(plain.__code__, plain.__globals__, None, None, plain.__closure__)


def _set_state(function: Any, setter_and_state: Any) -> None:
    set_state, state = setter_and_state
    set_state(function, state)
    function.__globals__["__builtins__"] = function.__builtins__
