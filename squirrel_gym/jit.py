"""numba's code generator, and a cache for what it makes. Trouble with either only costs time."""

import contextlib
import functools
import hashlib
import inspect
import os
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
import platformdirs

from .files import write_atomically

Function = TypeVar("Function", bound=Callable[..., Any])
#: A function's name, and numba's form of its object code.
MachineCode = tuple[str, Any, Any]

_addresses: dict[str, tuple[int, Any]] = {}


@functools.cache
def _target() -> Any:
    from numba.core import registry, runtime

    target = registry.cpu_target.target_context
    runtime.rtsys.initialize(target)
    return target


def is_disabled() -> bool:
    import numba

    return bool(numba.config.DISABLE_JIT)


def compiling() -> Any:
    """Hold this lock while using LLVM, which is not safe across threads."""
    from numba.core.compiler_lock import global_compiler_lock

    return global_compiler_lock


def new_module(name: str) -> Any:
    return _target().create_module(name)


def compile_module(module: Any) -> MachineCode:
    """Optimise and compile a module whose one public function has the module's name."""
    library = _target().codegen().create_library(module.name)
    library.enable_object_caching()
    library.add_ir_module(module)
    _addresses[module.name] = library.get_pointer_to_function(module.name), library
    return cast(MachineCode, library.serialize_using_object_code())


def address_of(code: MachineCode) -> int:
    name = code[0]
    if name not in _addresses:
        with compiling():
            library = _target().codegen().unserialize_library(code)
            _addresses[name] = library.get_pointer_to_function(name), library
    return _addresses[name][0]


def _path(name: str) -> Path:
    import llvmlite
    import numba

    machine = _target().codegen().magic_tuple()
    versions = sys.version, np.__version__, numba.__version__, llvmlite.__version__
    # Not inside the package, where uninstalling would leave the files behind.
    folder = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("squirrel-gym")
    return Path(
        folder, hashlib.sha256(repr((name, machine, versions)).encode()).hexdigest()[:32] + ".code"
    )


def load(name: str) -> Any:
    """What was saved under `name`, or None. Damaged machine code would crash, so it is summed."""
    with contextlib.suppress(Exception):
        data = _path(name).read_bytes()
        if data[:32] == hashlib.sha256(name.encode() + data[32:]).digest():
            return pickle.loads(data[32:])
    return None


def save(name: str, value: object) -> None:
    with contextlib.suppress(Exception):
        data = pickle.dumps(value)
        write_atomically(_path(name), hashlib.sha256(name.encode() + data).digest() + data)


def cached_jit(function: Function) -> Function:
    """Compile `function` for the types of each call, or else run it as Python."""
    versions: dict[Any, Any] = {}

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        key = tuple(
            (each.dtype, each.ndim, each.flags.num) if isinstance(each, np.ndarray) else type(each)
            for each in arguments
        )
        if key not in versions:
            try:
                versions[key] = function if is_disabled() else _compiled(function, arguments)
            except Exception:
                versions[key] = function
        return versions[key](*arguments)

    return cast(Function, call)


def _compiled(function: Any, arguments: tuple[Any, ...]) -> Any:
    import numba

    signature = tuple(map(numba.typeof, arguments))
    name = f"{function.__name__}{signature}{Path(inspect.getfile(function)).read_bytes()!r}"
    with compiling():
        with contextlib.suppress(Exception):  # these are private to numba; compiling is not
            if saved := load(name):
                result = numba.core.compiler.CompileResult._rebuild(_target(), *saved)
                _addresses[name] = 0, result  # which keeps its code alive
                return result.entry_point
        dispatcher = numba.njit(signature, nogil=True, no_cfunc_wrapper=True)(function)
        with contextlib.suppress(Exception):
            save(name, dispatcher.overloads[signature]._reduce())
        return dispatcher
