"""Looking at what an agent holds, without changing it."""

from collections.abc import Mapping
from numbers import Real
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from ..mdp.table import Floats


def attributes_of(owner: Any, depth: int = 2) -> dict[str, Any]:
    """An object's attributes and those of its helper objects, by dotted name."""
    if depth == 0 or isinstance(owner, type | ModuleType | FunctionType):
        return {}
    slots = [name for base in type(owner).__mro__ for name in vars(base).get("__slots__", ())]
    found = {name: getattr(owner, name, None) for name in slots} | getattr(owner, "__dict__", {})
    for name, helper in list(found.items()):
        found |= {f"{name}.{key}": part for key, part in attributes_of(helper, depth - 1).items()}
    return found


def tables_of(agent: Any, shape: tuple[int, int]) -> dict[str, Floats]:
    """A copy of each attribute that has a number for each state and action."""
    found = {}
    for name, value in attributes_of(agent).items():
        parts = {name: value}
        if isinstance(value, list | tuple | np.ndarray) and _length(value) == 2:  # Double Q's pair
            parts |= {f"{name}[0]": value[0], f"{name}[1]": value[1]}
        elif isinstance(value, np.ndarray) and value.shape[1:] == shape and len(value) > 2:
            parts[f"{name}[0]"] = value[0]  # a table for each step; policies are read at the first
        for part_name, part in parts.items():
            if (table := _as_table(part, shape)) is not None:
                found[part_name] = table
    return found


def vectors_of(agent: Any, n_states: int) -> list[Floats]:
    """A copy of each attribute that has one number for each state."""
    return [
        np.array([_number(_look_up(value, state)) for state in range(n_states)])
        for value in attributes_of(agent).values()
        if isinstance(value, Mapping) or _length(value) == n_states
    ]


def _number(*entries: Any) -> float:
    """The first of `entries` that is a number, or NaN."""
    return next((float(entry) for entry in entries if isinstance(entry, Real)), np.nan)


def _as_table(value: Any, shape: tuple[int, int]) -> Floats | None:
    """Entries that a dict does not have yet are NaN."""
    if isinstance(value, np.ndarray):
        value = value if value.shape == shape else value.T  # as in q[action, state]
        fits = value.shape == shape and value.dtype.kind in "iuf"
        return value.astype(np.float64) if fits else None
    if not (isinstance(value, Mapping) or _length(value) == shape[0]):
        return None
    table = np.empty(shape)
    for state, action in np.ndindex(shape):
        by_pair, by_row = _look_up(value, (state, action)), _look_up(_look_up(value, state), action)
        table[state, action] = _number(by_pair, by_row)
    return table


def _look_up(container: Any, key: int | tuple[int, int]) -> Any:
    if isinstance(container, Mapping):
        return container.get(key)  # brackets would add to a defaultdict
    return container[key] if isinstance(key, int) and key < _length(container) else None


def _length(value: Any) -> int:
    has_rows = isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim > 0)
    return len(value) if has_rows else 0
