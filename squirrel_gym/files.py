"""Reading users' text files, and writing results without losing earlier ones."""

import itertools
import os
import uuid
from pathlib import Path

FilePath = str | os.PathLike[str]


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
    draft = target.with_name(f".{target.name}.{uuid.uuid4().hex}.part")
    try:
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def write_keeping_earlier(path: Path, data: bytes) -> Path | None:
    """Write `path`. A different file already there moves to a numbered name, which is returned."""
    kept = None
    if path.is_file() and path.read_bytes() != data:
        names = (path.with_stem(f"{path.stem}.{number}") for number in itertools.count(1))
        kept = next(name for name in names if not name.exists())
        write_atomically(kept, path.read_bytes())
    write_atomically(path, data)
    return kept
