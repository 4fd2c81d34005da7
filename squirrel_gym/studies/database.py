"""A connection to SQLite that waits where Ctrl-C can reach it, and whose errors name the file."""

import errno
import json
import sqlite3
import time
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

_QUIET_SECONDS, _MOST_SECONDS = 3, 600
_WRITE_ERRORS = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN")


class Database:
    """Without a path, it lives in memory."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        with self.explained():
            # SQLite's own waiting is deaf to Ctrl-C, so it gets only a moment at a time.
            self._db = sqlite3.connect(path or ":memory:", timeout=0.1, isolation_level=None)

    def query(self, text: str, *values: Any) -> list[Any]:
        started, has_told = time.monotonic(), False
        with self.explained():
            while True:
                try:
                    return self._db.execute(text, values).fetchall()
                except sqlite3.OperationalError as error:
                    if not error.sqlite_errorname.startswith("SQLITE_BUSY"):
                        raise
                waited = time.monotonic() - started
                if waited > _MOST_SECONDS:
                    raise TimeoutError(f"another program still holds {self.path}; close it there")
                if waited > _QUIET_SECONDS and not has_told:
                    has_told = True
                    message = (
                        f"waiting for another program, or an open cursor, to let go of {self.path}"
                    )
                    warnings.warn(message, stacklevel=1)

    def write_many(self, text: str, rows: Sequence[Sequence[Any]]) -> None:
        """Only within a transaction, which has done the waiting."""
        with self.explained():
            self._db.executemany(text, rows)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing, while any other command aimed at this file waits."""
        self.query("BEGIN IMMEDIATE")
        try:
            yield
            self.query("COMMIT")
        finally:
            with self.explained():
                self._db.rollback()

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, json.JSONDecodeError, zipfile.BadZipFile) as error:
            if getattr(error, "sqlite_errorname", "").startswith(_WRITE_ERRORS):
                cause = f"cannot write to it ({error}); the disk may be full or read-only"
                raise OSError(errno.EIO, cause, str(self.path)) from error
            raise self.damaged(error) from error

    def damaged(self, sign: object) -> ValueError:
        return ValueError(f"{self.path} is damaged ({sign}). Restore it, or choose another folder")

    def close(self) -> None:
        self._db.close()
