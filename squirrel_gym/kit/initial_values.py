"""The setting `initial_q`: one number for every action, or a whole table."""

import hashlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..mdp.table import Floats
from ..validation import check_number

INITIAL_Q = "initial_q"


def initial_values(initial_q: ArrayLike, n_states: int, n_actions: int) -> Floats:
    """A new table of action values."""
    shape = n_states, n_actions
    if not _is_sequence(initial_q):
        return np.full(shape, check_number(INITIAL_Q, initial_q))
    table = as_table(initial_q)
    if table.shape != shape:
        raise ValueError(
            f"initial_q has the shape {table.shape}. Give one number, or a table of the shape "
            f"{shape}, with a row for each state and a column for each action"
        )
    if not np.isfinite(table).all():
        state, action = np.argwhere(~np.isfinite(table))[0]
        raise ValueError(
            f"initial_q must be finite, but holds {table[state, action]} for state {state}, "
            f"action {action}"
        )
    return table


def is_table(value: Any) -> bool:
    """Whether `value` is made of rows, as neither a list of numbers nor a list of tables is."""
    if isinstance(value, list | tuple):
        return bool(value) and all(map(_is_row, value))
    return np.ndim(value) == 2


def as_table(rows: Any) -> Floats:
    """A copy of `rows`, as an array."""
    if hasattr(rows, "iloc") and rows.ndim == 2:  # a DataFrame need not be in order
        if rows.columns.dtype.kind not in "iu":
            raise ValueError(
                "an agent cannot know which actions the columns of initial_q name. Put them in the "
                "order of the actions, and pass .to_numpy()"
            )
        rows = rows.sort_index().sort_index(axis=1)
    try:
        table = np.asarray(rows)
    except ValueError:
        raise ValueError("the rows of initial_q must all have one number for each action") from None
    if table.dtype.kind not in "iuf":
        raise ValueError(f"initial_q must hold only real numbers, not values of type {table.dtype}")
    return np.array(table, np.float64, order="C")


def table_among(settings: Mapping[str, Any]) -> Floats | None:
    """The settings' `initial_q`, if it is an array that is too long to be written as text."""
    value = settings.get(INITIAL_Q)
    is_array = isinstance(value, np.ndarray) and value.ndim == 2 and value.dtype.kind in "iuf"
    return value if is_array else None


def with_table_labelled(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings, with a label such as "64x4 table 0c1f9a2e" in place of a table."""
    if (table := table_among(settings)) is None:
        return dict(settings)
    digest = hashlib.sha256(table.tobytes()).hexdigest()[:8]
    return {**settings, INITIAL_Q: f"{table.shape[0]}x{table.shape[1]} table {digest}"}


def _is_sequence(value: Any) -> bool:
    return isinstance(value, list | tuple) or np.ndim(value) > 0


def _is_row(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return not (value and _is_sequence(value[0]))
    return np.ndim(value) == 1
