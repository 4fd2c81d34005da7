"""Forgetting the user's modules that only a study imported, so that a later edit to one counts."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from ..plugins.fingerprint import is_installed
from ..user_code.packages import package_holding

_OURS = __name__.partition(".")[0]
_noted: set[str] = set()


@contextmanager
def noting_imports() -> Iterator[None]:
    count = len(sys.modules)
    try:
        yield
    finally:
        if len(sys.modules) > count:
            _noted.update(list(sys.modules)[count:])


@contextmanager
def forgetting_imports() -> Iterator[None]:
    try:
        yield
    finally:
        for name in [name for name in _noted if _is_users_python(name)]:
            del sys.modules[name]
            parent, _, last = name.rpartition(".")
            getattr(sys.modules.get(parent), "__dict__", {}).pop(last, None)
        _noted.clear()


def _is_users_python(name: str) -> bool:
    file = getattr(sys.modules.get(name), "__dict__", {}).get("__file__")
    package = name.partition(".")[0]
    is_theirs = package != _OURS and not is_installed(package) and not package_holding(name)
    return is_theirs and str(file).endswith(".py")
