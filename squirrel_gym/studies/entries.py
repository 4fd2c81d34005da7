"""Reading the values of a study's description, with errors that name their keys."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any

import gymnasium as gym
import numpy as np

MAX_RUNS = 1_000_000


@contextlib.contextmanager
def blaming(key: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, ImportError, OSError, gym.error.Error) as error:
        raise ValueError(f"{key}: {error}") from error


def typed(key: str, value: Any, kind: Any, wanted: str) -> Any:
    if not isinstance(value, kind):
        raise ValueError(f"{key} must be {wanted}, not {value!r}")
    return value


def as_list(key: str, value: Any) -> list[Any]:
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    if not isinstance(value, list | tuple | range) or hasattr(value, "_fields"):
        return [value]
    if not 0 < len(value) <= MAX_RUNS:
        raise ValueError(f"{key} must list from 1 to {MAX_RUNS:,} values, not {len(value):,}")
    return list(value)


def entries_under(spec: Mapping[str, Any], key: str) -> list[tuple[str, Any]]:
    if key not in spec:
        raise ValueError(f"the key {key!r} is missing")
    return [(f"{key}[{index}]", entry) for index, entry in enumerate(as_list(key, spec[key]))]
