"""An exception in one line."""

import sysconfig
import traceback
from pathlib import Path
from types import FrameType

_PYTHONS = sysconfig.get_path("stdlib"), sysconfig.get_path("scripts"), "<frozen"
_OURS = str(Path(__file__).parents[1])


def is_library_file(path: str) -> bool:
    return path.startswith(_PYTHONS) or bool(
        {"site-packages", "dist-packages"} & {*Path(path).parts}
    )


def describe(error: BaseException) -> str:
    """The error's kind and message, and the line of the user's own code that led to it."""
    return f"{type(error).__name__}: {' '.join(str(error).split())}{place_of(error)}"


def place_of(error: BaseException) -> str:
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if not (is_library_file(frame.filename) or frame.filename.startswith(_OURS)):
            return f" ({Path(frame.filename).name}, line {frame.lineno})"
    return ""


def line_of_user(frame: FrameType | None) -> str:
    """Where the stack that ends at `frame` was last in code that is neither ours nor a tool's."""
    for each, line in traceback.walk_stack(frame) if frame else ():
        file = each.f_code.co_filename
        if not file.startswith(_OURS) and each.f_globals.get("__name__") not in ("random", None):
            return f" ({Path(file).name}, line {line})"
    return ""
