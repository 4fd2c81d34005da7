"""Reading users' text files, and writing results without losing earlier ones."""

import itertools
import os
import re
import time
import uuid
from contextlib import suppress
from pathlib import Path

FilePath = str | os.PathLike[str]

_DRAFT, _DRAFT_SECONDS = re.compile(r"\.(.+)\.[0-9a-f]{32}\.part"), 3600
_MOST_ENTRIES_SEARCHED = 2000  # so that a save into a huge folder stays quick


def read_text(path: FilePath, max_bytes: int) -> str:
    """Read a UTF-8 file, with or without a byte-order mark."""
    with Path(path).open("rb") as file:
        data = file.read(max_bytes + 1)
    if len(data) > max_bytes:
        raise ValueError(f"the file is larger than the limit of {max_bytes:,} bytes")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(f"line {line} is not UTF-8 text; save the file as UTF-8") from None


def write_atomically(path: FilePath, data: bytes) -> None:
    """Replace `path` in one step, so that a crash leaves the earlier file whole."""
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    _clear_drafts(target)
    try:
        while not _replace(target, data):
            pass
    except OSError as error:  # it names the draft, which is gone
        raise OSError(error.errno, error.strerror or str(error), str(target)) from error


def _replace(target: Path, data: bytes) -> bool:
    """False if someone who was writing the same file has cleared our draft away."""
    draft = target.with_name(f".{target.name}.{uuid.uuid4().hex}.part")
    try:
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            draft.replace(target)
            return True
        return False
    finally:
        with suppress(OSError):
            draft.unlink()


def _clear_drafts(target: Path) -> None:
    """Remove what killed writers left: any draft of `target`, and old ones of other files."""
    with suppress(OSError), os.scandir(target.parent) as entries:
        for entry in itertools.islice(entries, _MOST_ENTRIES_SEARCHED):
            if draft := _DRAFT.fullmatch(entry.name):
                with suppress(OSError):
                    is_old = time.time() - entry.stat().st_mtime > _DRAFT_SECONDS
                    if is_old or draft[1] == target.name:
                        Path(entry).unlink()


def write_keeping_earlier(path: Path, data: bytes) -> Path | None:
    """Write `path`. A different file already there moves to a numbered name, which is returned.

    The caller has to keep other writers out of the folder.
    """
    kept = None
    if path.is_file() and (earlier := path.read_bytes()) != data:
        names = (path.with_stem(f"{path.stem}.{number}") for number in itertools.count(1))
        kept = next(name for name in names if not name.exists())
        write_atomically(kept, earlier)
    try:
        write_atomically(path, data)
    except OSError:
        if kept:  # the earlier file is still in its place
            kept.unlink()
        raise
    return kept
