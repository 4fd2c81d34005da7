"""A study's results, in SQLite."""

import io
import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ..training.runs import versions
from .plan import Setup
from .worker import Outcome

FILE_NAME = "study.sqlite"
APPLICATION_ID, FORMAT_VERSION = int.from_bytes(b"Sqrl"), 1

_TABLES = (
    "CREATE TABLE setups (key TEXT PRIMARY KEY, facts TEXT NOT NULL, example BLOB)",
    """CREATE TABLE runs (key TEXT, seed INTEGER, failed INTEGER NOT NULL, facts TEXT NOT NULL,
        curves BLOB NOT NULL, PRIMARY KEY (key, seed))""",
    "CREATE TABLE files (name TEXT PRIMARY KEY, digest TEXT NOT NULL, covers TEXT NOT NULL)",
)


class Store:
    """Only ever adds results. Without a folder, it lives in memory."""

    def __init__(self, folder: Path | None) -> None:
        path = ":memory:" if folder is None else folder / FILE_NAME
        if folder is not None:
            folder.mkdir(parents=True, exist_ok=True)
        self._db = sqlite3.connect(path, timeout=600, isolation_level=None)
        try:
            with self.transaction():
                self._check_or_create()
        except (sqlite3.DatabaseError, ValueError) as error:
            self.close()
            raise ValueError(f"cannot use {path}: {error}. Choose another folder") from error

    def _check_or_create(self) -> None:
        (application,), (version,), (tables,) = (
            self._db.execute(query).fetchone()
            for query in (
                "PRAGMA application_id",
                "PRAGMA user_version",
                "SELECT count(*) FROM sqlite_master",
            )
        )
        if (application, tables) == (0, 0):
            self._db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            self._db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            for table in _TABLES:
                self._db.execute(table)
        elif application != APPLICATION_ID:
            raise ValueError("it is some other program's database")
        elif version != FORMAT_VERSION:
            raise ValueError(f"it has format version {version}, which needs a newer squirrel-gym")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing, while any other command aimed at this folder waits."""
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    def add(self, batches: Iterable[tuple[Setup, list[Outcome]]]) -> None:
        with self.transaction():
            for setup, outcomes in batches:
                if not self._db.execute(
                    "SELECT 1 FROM setups WHERE key = ?", [setup.key]
                ).fetchone():
                    facts = json.dumps({**setup.facts(), "versions": versions()})
                    self._db.execute("INSERT INTO setups VALUES (?, ?, NULL)", [setup.key, facts])
                self._db.executemany(
                    "UPDATE setups SET example = ? WHERE key = ? AND example IS NULL",
                    [(outcome.example, setup.key) for outcome in outcomes if outcome.example],
                )
                self._db.executemany(
                    """INSERT INTO runs VALUES (?, ?, ?, ?, ?) ON CONFLICT (key, seed) DO UPDATE
                    SET failed = excluded.failed, facts = excluded.facts, curves = excluded.curves
                    WHERE failed""",
                    [
                        (
                            setup.key,
                            run.seed,
                            "error" in run.facts,
                            json.dumps(run.facts),
                            run.curves,
                        )
                        for run in outcomes
                    ],
                )

    def finished_seeds(self, setup: Setup) -> set[int]:
        query = "SELECT seed FROM runs WHERE key = ? AND NOT failed"
        return {seed for (seed,) in self._db.execute(query, [setup.key])}

    def outcomes(self, setup: Setup, seeds: list[int]) -> list[Outcome]:
        query = "SELECT seed, facts, curves FROM runs WHERE key = ? AND seed BETWEEN ? AND ?"
        found = {
            row[0]: row for row in self._db.execute(query, [setup.key, min(seeds), max(seeds)])
        }
        # Parsed in one go, the dicts share their keys, which halves a large study's memory.
        facts = json.loads(f"[{','.join(found[seed][1] for seed in seeds)}]")
        return [Outcome(s, each, found[s][2]) for s, each in zip(seeds, facts, strict=True)]

    def example(self, setup: Setup) -> dict[str, Any]:
        """The policy and any action values of one of the setup's runs."""
        row = self._db.execute("SELECT example FROM setups WHERE key = ?", [setup.key]).fetchone()
        return dict(np.load(io.BytesIO(row[0]), allow_pickle=False)) if row and row[0] else {}

    def written_file(self, name: str) -> tuple[str, list[list[Any]]] | None:
        """The digest of a file as we last wrote it, and the setups and seeds that it covered."""
        row = self._db.execute("SELECT digest, covers FROM files WHERE name = ?", [name]).fetchone()
        return (row[0], json.loads(row[1])) if row else None

    def note_file(self, name: str, digest: str, covers: list[list[Any]]) -> None:
        self._db.execute("REPLACE INTO files VALUES (?, ?, ?)", [name, digest, json.dumps(covers)])

    def close(self) -> None:
        self._db.close()
