"""Compiling a function once and keeping the result on disk."""

import contextlib
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def cached_jit(function: Function) -> Function:
    dispatcher = numba.njit(nogil=True)(function)
    with contextlib.suppress(RuntimeError):  # raised when no cache folder is writable
        dispatcher.enable_caching()
    return cast(Function, dispatcher)
