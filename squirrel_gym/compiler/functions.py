"""Compiling a plain function together with the plain functions that it calls."""

from types import CellType, FunctionType, ModuleType
from typing import Any

import numba

from ..plugins.fingerprint import Fingerprint, Scope, code_facts, is_namespace
from .pipeline import jit_options

# Shared between kernels, so that a second agent does not compile the same helpers again.
_dispatchers: dict[tuple[str, str, bool], Any] = {}


def with_compiled_helpers(function: FunctionType, scope: Scope, boundscheck: bool) -> FunctionType:
    """A copy of `function` in which each helper's name stands for the helper compiled."""
    facts = code_facts(function.__code__)

    def convert(value: Any, parents: tuple[object, ...] = ()) -> Any:
        if is_namespace(value, scope) and value not in parents:
            stand_in = ModuleType(value.__name__)
            for name in facts.attributes:
                if hasattr(value, name):
                    setattr(stand_in, name, convert(getattr(value, name), (*parents, value)))
            return stand_in
        plain = getattr(value, "py_func", value)
        if isinstance(plain, FunctionType) and scope.includes(plain):
            return _dispatcher(plain, scope, boundscheck)
        return value

    used = function.__globals__.keys() & {"__builtins__", *facts.global_names}
    namespace = {name: convert(function.__globals__[name]) for name in used}
    # Loading a cached kernel imports the module of each function in it. The agent's own module
    # may not exist in that process: it can be a file, a notebook, or a copy sent to a worker.
    namespace["__name__"] = __name__
    cells = tuple(CellType(convert(cell.cell_contents)) for cell in function.__closure__ or ())
    copy = FunctionType(function.__code__, namespace, None, function.__defaults__, cells)
    copy.__kwdefaults__, copy.__qualname__ = function.__kwdefaults__, function.__qualname__
    return copy


def _dispatcher(function: FunctionType, scope: Scope, boundscheck: bool) -> Any:
    digest = Fingerprint([function], scope).digest
    key = function.__code__.co_filename, digest, boundscheck
    if key not in _dispatchers:
        # Entered before its helpers are, since one of them may be the function itself.
        dispatcher = numba.njit(no_cpython_wrapper=True, **jit_options(boundscheck))(function)
        _dispatchers[key] = dispatcher
        dispatcher.py_func = with_compiled_helpers(function, scope, boundscheck)
        # Symbols are named after it, and must not clash with those of an earlier version.
        dispatcher.py_func.__qualname__ += f"_{digest}_{boundscheck:d}"
        dispatcher._compiler.py_func = dispatcher.py_func
    return _dispatchers[key]
