"""An exception in one line."""

import sysconfig
import traceback
from pathlib import Path

_NOT_THE_USERS = (
    str(Path(__file__).parents[1]),
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib", "scripts")),
    "<frozen",
)


def describe(error: BaseException) -> str:
    """The error's kind and message, and the line of the user's own code that led to it."""
    return f"{type(error).__name__}: {' '.join(str(error).split())}{place_of(error)}"


def place_of(error: BaseException) -> str:
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if not frame.filename.startswith(_NOT_THE_USERS):
            return f" ({Path(frame.filename).name}, line {frame.lineno})"
    return ""
