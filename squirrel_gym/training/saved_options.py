"""Reset options in a file. They must come back as they were: in JSON, a tuple would be a list."""

import ast
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

#: The key of a note that stands for a value that a file cannot hold.
UNSAVED = "python object"


def write_options(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _write(value) for name, value in options.items()}


def read_options(written: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _read(value) for name, value in written.items()}


def are_whole(options: Mapping[str, Any]) -> bool:
    """Whether none was lost on the way through a file."""
    return not any(isinstance(value, dict) and UNSAVED in value for value in options.values())


def _write(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "iufb":
        return {"array": value.tolist(), "dtype": value.dtype.name}
    with suppress(ValueError, SyntaxError, TypeError):
        if ast.literal_eval(text := repr(value)) == value:
            return text
    return {UNSAVED: type(value).__name__}


def _read(written: Any) -> Any:
    if isinstance(written, str):
        return ast.literal_eval(written)
    return written if UNSAVED in written else np.array(written["array"], written["dtype"])[()]
