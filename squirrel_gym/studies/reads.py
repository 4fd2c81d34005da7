"""Noting the files that an agent or an env reads while it runs."""

import hashlib
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import source_from_cache
from pathlib import Path
from types import FrameType
from typing import Any

from ..plugins.fingerprint import LIBRARIES
from ..user_code.tracebacks import is_library_file
from .identity import digest

_OURS = __name__.partition(".")[0]
# These read source code and packages' metadata, on behalf of tracebacks and the like.
_BOOKKEEPERS = ("linecache", "importlib.metadata", "zipimport")
_EVENTS = ("open", "sqlite3.connect", "os.listdir", "os.scandir")
_NOT_FILES = ("/dev/", "/proc/", "/sys/")
_here = threading.local()


def file_digest(path: str) -> str:
    """Of a file, or of the names in a folder. It is empty if there is nothing to read."""
    with noting(None):
        try:
            if Path(path).is_dir():
                return digest(*sorted(os.fsencode(each.name) for each in Path(path).iterdir()))
            with Path(path).open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()[:32]
        except (OSError, ValueError):
            return ""


class Reads:
    """Each file's digest when it was first read. What the runs write themselves is left out."""

    def __init__(self) -> None:
        self._digests: dict[str, str] = {}
        self._written: set[str] = set()

    def files(self) -> dict[str, str]:
        return {path: known for path, known in self._digests.items() if path not in self._written}

    def note(self, path: str, writes: bool) -> None:
        if writes:
            self._written |= {path, str(Path(path).parent)}
        elif path not in self._digests and not Path(path).is_fifo():
            self._digests[path] = file_digest(path)


@contextmanager
def noting(reads: Reads | None) -> Iterator[None]:
    """Within `with`, what this thread opens is noted in `reads`."""
    if reads:
        _listen()
    outer, _here.reads = getattr(_here, "reads", None), reads
    try:
        yield
    finally:
        _here.reads = outer


@cache
def _listen() -> None:
    sys.addaudithook(_hear)


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in _EVENTS or not (reads := getattr(_here, "reads", None)):
        return
    if isinstance(arguments[0], int) or not _is_for_user(caller := sys._getframe(1)):
        return
    path = os.path.normpath(os.fsdecode(arguments[0] or "."))
    writes = event == "open" and bool(arguments[2] & (os.O_WRONLY | os.O_CREAT))
    if caller.f_code.co_filename.startswith("<frozen importlib"):
        if writes or event != "open" or is_library_file(path):
            return
        path = source_from_cache(path) if "__pycache__" in path else path
    if not path.startswith(_NOT_FILES):
        reads.note(path, writes)


def _is_for_user(frame: FrameType | None) -> bool:
    """Whether code of the user's is at work, rather than ours: a run also opens numba's cache."""
    while frame:
        module = str(frame.f_globals.get("__name__"))
        if module.startswith(_BOOKKEEPERS) or module.partition(".")[0] == _OURS:
            return False
        if module.partition(".")[0] not in LIBRARIES:
            return True
        frame = frame.f_back
    return False
