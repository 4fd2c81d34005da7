"""Boiling numba's pages of errors down to the line at fault."""

import linecache
import re
from pathlib import Path

_OURS = Path(__file__).parents[1]
_PLACE = re.compile(r'File "([^"]+)", line (\d+):|(?: at|Raised from) (\S.*?) \((\d+)\)')
_HEADING = re.compile(r"Failed in \w+ mode pipeline.*|raised a specific error:\s*\w+:(?! Failed)")


class CompileError(TypeError):
    """numba cannot compile a class that is marked `@sg.compiled`."""


def explain_failure(error: Exception, cls: type, left_out: dict[str, str]) -> CompileError:
    text = re.sub(r"\x1b\[[\d;]*m", "", str(error))
    where = ""
    for match in _PLACE.finditer(text):  # the innermost call comes first
        path, line = match[1] or match[3], int(match[2] or match[4])
        if "numba" not in Path(path).parts and _OURS not in Path(path).resolve().parents:
            source = linecache.getline(path, line).strip()
            where = f" at {path}, line {line}" + (f" (`{source}`)" if source else "")
            break
    return CompileError(
        f"numba cannot compile {cls.__name__}{where}: {_cause(text, left_out)}. Change that line, "
        "or drop the @sg.compiled decorator to run the class as plain Python."
    )


def _cause(text: str, left_out: dict[str, str]) -> str:
    if re.search(r"'super'|LOAD_SUPER_ATTR|__class__", text):
        return "it does not support super(); write Base.method(self, ...) instead"
    if missing := re.search(r"Unknown attribute '(\w+)' of type \w+_[0-9a-f]{16}", text):
        if missing[1] in left_out:
            return f"{missing[1]!r} is a {left_out[missing[1]]}; use a number or a NumPy array"
        return f"{missing[1]!r} is neither a plain method nor set in __init__"
    if missing := re.search(r"Cannot resolve setattr: .*?\.(\w+) =", text):
        return f"give {missing[1]!r} a first value, a number or a NumPy array, in __init__"
    # numba wraps the error once for each caller, so the last heading is the innermost.
    innermost = _HEADING.split(text)[-1].strip()
    if call := re.match(r"No implementation of.*\s+>>> (.*)", innermost):
        return f"it does not support {call[1]}"
    return innermost.partition("\n")[0].rstrip(".")
