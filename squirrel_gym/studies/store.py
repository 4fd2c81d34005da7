"""A study's results, in SQLite."""

import io
import json
from pathlib import Path
from typing import Any

import numpy as np

from ..mdp.table_record import TableRecord
from .database import Database
from .identity import digest
from .outcomes import Outcome, as_archive

FILE_NAME = "study.sqlite"
APPLICATION_ID, FORMAT_VERSION = int.from_bytes(b"Sqrl"), 1

_TABLES = (
    "setups (key TEXT PRIMARY KEY, facts TEXT NOT NULL, example BLOB)",
    """runs (key TEXT, seed INTEGER, failed INTEGER NOT NULL, facts TEXT NOT NULL,
        curves BLOB NOT NULL, PRIMARY KEY (key, seed))""",
    "files (name TEXT PRIMARY KEY, digest TEXT NOT NULL, covers TEXT NOT NULL)",
    "reads (key TEXT, path TEXT, digest TEXT, PRIMARY KEY (key, path, digest))",
    "studies (digest TEXT PRIMARY KEY, facts TEXT NOT NULL)",
    "env_tables (digest TEXT, part INTEGER, data BLOB NOT NULL, PRIMARY KEY (digest, part))",
)
# SQLite holds at most 1 GB in one value.
_PART_BYTES = 2**26


class Store(Database):
    """Only ever adds results."""

    def __init__(self, path: Path | None, *, writable: bool = True) -> None:
        if path is not None and writable:
            path.parent.mkdir(parents=True, exist_ok=True)
        super().__init__(path)
        try:
            if writable:
                with self.transaction():
                    self._check()
                    self._create()
            else:
                self._check()
        except BaseException:
            self.close()
            raise

    def _check(self) -> None:
        application, version, page_size = (
            self.query(f"PRAGMA {name}")[0][0]
            for name in ("application_id", "user_version", "page_size")
        )
        if self.path and self.path.stat().st_size % page_size:
            raise self.damaged("it has been cut short")
        if application == 0 and not self.query("SELECT 1 FROM sqlite_master"):
            return
        if application != APPLICATION_ID:
            raise ValueError(f"{self.path} is some other program's database")
        if version != FORMAT_VERSION:
            raise ValueError(f"{self.path} has format version {version}; upgrade squirrel-gym")

    def _create(self) -> None:
        if not self._has("setups"):
            self.query(f"PRAGMA application_id = {APPLICATION_ID}")
            self.query(f"PRAGMA user_version = {FORMAT_VERSION}")
        for table in _TABLES:
            self.query(f"CREATE TABLE IF NOT EXISTS {table}")

    def _has(self, table: str) -> bool:
        return bool(self.query("SELECT 1 FROM sqlite_master WHERE name = ?", table))

    def _parsed(self, text: str) -> Any:
        with self.explained():
            return json.loads(text)

    def add_study(self, facts: dict[str, Any]) -> None:
        """Make it the latest. If it has been run before, it only moves there."""
        text = json.dumps(facts)
        if self.query("SELECT digest FROM studies ORDER BY rowid DESC LIMIT 1") != [
            (digest(text),)
        ]:
            with self.transaction():
                self.query("REPLACE INTO studies VALUES (?, ?)", digest(text), text)

    def studies(self) -> list[dict[str, Any]]:
        """The latest first."""
        query = "SELECT facts FROM studies ORDER BY rowid DESC"
        return [self._parsed(text) for (text,) in self.query(query)] if self._has("studies") else []

    def add(
        self, key: str, facts: dict[str, Any], outcomes: list[Outcome], reads: dict[str, str]
    ) -> None:
        """Only within a transaction."""
        self.query("INSERT OR IGNORE INTO setups VALUES (?, ?, NULL)", key, json.dumps(facts))
        self.write_many(
            "UPDATE setups SET example = ? WHERE key = ? AND example IS NULL",
            [(run.example, key) for run in outcomes if run.example],
        )
        self.write_many(
            """INSERT INTO runs VALUES (?, ?, ?, ?, ?) ON CONFLICT (key, seed) DO UPDATE
            SET failed = excluded.failed, facts = excluded.facts, curves = excluded.curves
            WHERE failed""",
            [(key, run.seed, run.failed, json.dumps(run.facts), run.curves) for run in outcomes],
        )
        rows = [(key, *each) for each in reads.items()]
        self.write_many("INSERT OR IGNORE INTO reads VALUES (?, ?, ?)", rows)

    def withdraw(self, key: str, seeds: list[int]) -> None:
        """Mark runs that have only just been added as failed, so that others may replace them."""
        facts = json.dumps({"error": "its worker turned out to differ from the caller"})
        query = "UPDATE runs SET failed = 1, facts = ?, curves = x'' WHERE key = ? AND seed = ?"
        with self.transaction():
            self.write_many(query, [(facts, key, seed) for seed in seeds])
            self.query("UPDATE setups SET example = NULL WHERE key = ?", key)

    def keys(self) -> list[str]:
        query = "SELECT key FROM setups ORDER BY rowid"
        return [key for (key,) in self.query(query)] if self._has("setups") else []

    def editions(self, key: str) -> list[str]:
        """The keys that go on from `key` with a dash; the latest first."""
        query = "SELECT key FROM setups WHERE key > ? AND key < ? ORDER BY rowid DESC"
        return [edition for (edition,) in self.query(query, f"{key}-", f"{key}.")]

    def setup_facts(self, key: str) -> Any:
        return self._parsed(self.query("SELECT facts FROM setups WHERE key = ?", key)[0][0])

    def reads(self, key: str) -> list[tuple[str, str]]:
        return self.query("SELECT path, digest FROM reads WHERE key = ?", key)

    def finished_seeds(self, key: str) -> set[int]:
        query = "SELECT seed FROM runs WHERE key = ? AND NOT failed"
        return {seed for (seed,) in self.query(query, key)}

    def outcomes(self, key: str, seeds: list[int]) -> list[Outcome]:
        """Those of `seeds` that are stored."""
        query = "SELECT seed, facts, curves FROM runs WHERE key = ? AND seed BETWEEN ? AND ?"
        found = {row[0]: row for row in self.query(query, key, min(seeds), max(seeds))}
        rows = [found[seed] for seed in seeds if seed in found]
        # Parsed in one go, the dicts share their keys, which halves a large study's memory.
        facts = self._parsed(f"[{','.join(row[1] for row in rows)}]")
        return [Outcome(row[0], each, row[2]) for row, each in zip(rows, facts, strict=True)]

    def example(self, key: str) -> dict[str, Any]:
        """The policy and any action values of one of the setup's runs."""
        ((data,),) = self.query("SELECT example FROM setups WHERE key = ?", key)
        with self.explained():
            return dict(np.lib.npyio.NpzFile(io.BytesIO(data), allow_pickle=False)) if data else {}

    def set_example(self, key: str, example: bytes) -> None:
        with self.transaction():
            self.query("UPDATE setups SET example = ? WHERE key = ?", example, key)

    def add_table(self, record: TableRecord) -> None:
        """Store an env's table, unless it is there already."""
        with self.transaction():
            if self.query("SELECT 1 FROM env_tables WHERE digest = ? LIMIT 1", record.digest):
                return
            data = memoryview(as_archive(record.to_arrays()))
            for part, first in enumerate(range(0, len(data), _PART_BYTES)):
                row = record.digest, part, data[first : first + _PART_BYTES]
                self.query("INSERT INTO env_tables VALUES (?, ?, ?)", *row)

    def table(self, key: str) -> TableRecord:
        """The table that has this digest. It has no name, since several envs may share it."""
        rows = self.query("SELECT data FROM env_tables WHERE digest = ? ORDER BY part", key)
        try:
            file = io.BytesIO(b"".join(data for (data,) in rows))
            record = TableRecord.from_arrays("", np.lib.npyio.NpzFile(file, allow_pickle=False))
        except Exception as error:  # damage surfaces as zip, zlib and NumPy errors alike
            raise self.damaged(error) from error
        if record.digest != key:
            raise self.damaged("the table of an env has changed")
        return record

    def written_file(self, name: str) -> tuple[str, list[list[Any]]] | None:
        """The digest of a file as we last wrote it, and the setups and seeds that it covered."""
        rows = self.query("SELECT digest, covers FROM files WHERE name = ?", name)
        return (rows[0][0], self._parsed(rows[0][1])) if rows else None

    def unedited_file(self, name: str) -> bytes | None:
        """A file beside the store, if it is as we wrote it."""
        written, path = self.written_file(name), self.path and self.path.parent / name
        data = path.read_bytes() if written and path and path.is_file() else None
        return data if written and data is not None and digest(data) == written[0] else None

    def note_file(self, name: str, data: bytes, covers: list[list[Any]]) -> None:
        self.query("REPLACE INTO files VALUES (?, ?, ?)", name, digest(data), json.dumps(covers))
