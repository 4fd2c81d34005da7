"""Keeping a worker that outlives a study in step with the process that uses it."""

import os
import sys
from contextlib import suppress
from importlib.machinery import PathFinder
from pathlib import Path
from typing import NamedTuple

from ..plugins.fingerprint import LIBRARIES
from ..user_code.packages import package_holding

_OURS = __name__.partition(".")[0]
_names_seen: set[str] = set()
#: Each module's file, and its state when the module had just been imported here.
_stamps: dict[str, tuple[str, object]] = {}


class Surroundings(NamedTuple):
    folder: Path
    variables: dict[str, str]
    search_path: list[str]

    @classmethod
    def here(cls) -> "Surroundings":
        return cls(Path.cwd(), dict(os.environ), list(sys.path))

    def adopt(self) -> None:
        with suppress(OSError):  # then the files that a run reads will give it away
            os.chdir(self.folder)
        for name in os.environ.keys() - self.variables.keys():
            del os.environ[name]
        os.environ.update(self.variables)
        sys.path[:] = self.search_path


def note_new_modules() -> None:
    for name in sys.modules.keys() - _names_seen:
        _names_seen.add(name)
        package = name.partition(".")[0]
        file = getattr(sys.modules.get(name), "__dict__", {}).get("__file__")
        is_foreign = not (package in (_OURS, "__main__") or package in LIBRARIES)
        if is_foreign and isinstance(file, str) and not package_holding(name):
            _stamps[name] = file, _stamp(file)


def outdated_module() -> str | None:
    """The file of a module that was edited after its import, or that another now hides."""
    PathFinder.invalidate_caches()
    for name, (file, stamp) in list(_stamps.items()):
        spec = None if "." in name else PathFinder.find_spec(name)
        if stamp != _stamp(spec.origin if spec and spec.origin else file):
            return file
    return None


def _stamp(file: str) -> object:
    with suppress(OSError):
        status = Path(file).stat()
        return status.st_ctime_ns, status.st_mtime_ns, status.st_size
    return None
