"""Values of an env, as text for messages."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

MOST_CHARACTERS = 80


def text_of(value: Any) -> str:
    """A value on one short line, without NumPy's type names."""
    text = _whole_text(value)
    return text if len(text) <= MOST_CHARACTERS else f"{text[: MOST_CHARACTERS - 3]}..."


def _whole_text(value: Any) -> str:
    if type(value) is dict and len(value) < 10:
        parts = [f"{_whole_text(key)}: {_whole_text(each)}" for key, each in value.items()]
        return f"{{{', '.join(sorted(parts, key=lambda part: len(part) > MOST_CHARACTERS / 2))}}}"
    if isinstance(value, np.ndarray) and value.size > 12 and value.dtype.kind in "biuf":
        values, counts = np.unique(value, return_counts=True)  # a grid is mostly empty
        usual = values[counts.argmax()]
        odd = (f"{value[*at]:g} at {at}" for at in np.argwhere(value != usual)[:9].tolist())
        return ", ".join([f"all {usual:g}", *odd]).replace(",", " but", 1)
    with np.printoptions(legacy="1.25"):
        return " ".join(repr(value.tolist() if isinstance(value, np.ndarray) else value).split())


def entries(name: str, value: Any, depth: int = 3) -> Iterator[tuple[str, str]]:
    """The text of a value or, if that is too long, of each of its parts, as in `grid[2][0]`."""
    is_listed = isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim)
    text = text_of(value)
    if depth and len(text) == MOST_CHARACTERS and (is_listed or isinstance(value, Mapping)):
        for key, part in enumerate(value) if is_listed else value.items():
            yield from entries(f"{name}[{text_of(key)}]", part, depth - 1)
    else:
        yield name, text
