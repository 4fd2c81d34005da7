"""Silence for runs that are made only as a check."""

import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout

_lock, _stack = threading.Lock(), ExitStack()
_users: list[None] = []


@contextmanager
def quietly() -> Iterator[None]:
    """Threads share one redirection: their own would be undone in the wrong order."""
    with _lock:
        if not _users:
            _stack.enter_context(warnings.catch_warnings(action="ignore"))
            _stack.enter_context(redirect_stdout(io.StringIO()))
        _users.append(None)
    try:
        yield
    finally:
        with _lock:
            _users.pop()
            if not _users:
                _stack.close()
