"""Compiling a function once and keeping the result on disk."""

import contextlib
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import platformdirs

Function = TypeVar("Function", bound=Callable[..., Any])


def cached_jit(function: Function) -> Function:
    dispatcher = numba.njit(nogil=True)(function)
    # numba would cache inside the package, where uninstalling leaves the files behind, and the
    # leftover folder then hides a later editable install.
    chosen = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = chosen or platformdirs.user_cache_dir("squirrel-gym")
    with contextlib.suppress(RuntimeError):  # raised when no cache folder is writable
        dispatcher.enable_caching()
    numba.config.CACHE_DIR = chosen
    return cast(Function, dispatcher)
