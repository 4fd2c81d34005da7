"""The policy that a table of action values stands for."""

import math
from collections import Counter
from collections.abc import Mapping
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .space_advice import brief
from .table import Flags, Floats
from .terms import Terms

_FORMS = (
    "q must be an array q[state, action], a dict from each observation to its action values, or a "
    "dict from (observation, action) to a value"
)


class _ByAction(NamedTuple):
    values: dict[Any, float]
    #: The value of an action that is not listed, if the dict has a default.
    default: float | None


class GreedyPolicy:
    """What `greedy_policy` returns. Index or call it with a state; NumPy sees its actions."""

    def __init__(self, q: Floats | dict[Any, Floats | _ByAction]) -> None:
        #: A copy of the action values.
        self.q = q
        rows = q.values() if isinstance(q, dict) else ()
        labels = (label for row in rows if isinstance(row, _ByAction) for label in row.values)
        self._labels = list(dict.fromkeys(labels))

    def __getitem__(self, state: Any) -> int:
        key = tuple(np.asarray(state).tolist()) if isinstance(state, np.ndarray | list) else state
        if not isinstance(self.q, dict):
            return int(self.q[key].argmax())
        return int(self._row(key, self._columns(None), None).argmax()) if key in self.q else 0

    __call__ = __getitem__

    def __len__(self) -> int:
        return len(self.table())

    def __array__(self, dtype: Any = None, copy: Any = None) -> NDArray[Any]:
        return np.asarray(best_actions(self.table()), dtype)

    def __repr__(self) -> str:
        if not isinstance(self.q, dict) and self.q.ndim == 3:  # only an env tells steps from rows
            return f"<Greedy policy of a Q-table of shape {self.q.shape}>"
        n_states = len(self.q) if isinstance(self.q, dict) else math.prod(self.q.shape[:-1])
        return f"<Greedy policy of a Q-table with {n_states:,} states>"

    def table(self, terms: Terms | None = None) -> Floats:
        """`q[state, action]`. A dict leaves NaN in the states that it lacks."""
        if not isinstance(self.q, dict):
            return self.q.reshape(-1, self.q.shape[-1])
        if terms is None and not all(isinstance(key, Integral) for key in self.q):
            raise ValueError("the keys of q are not numbers, so its env must be given")
        states, columns = list(map(terms.state_of if terms else int, self.q)), self._columns(terms)
        legal = [None] * len(states) if terms is None else _legal(terms)[states]
        rows = [self._row(key, columns, flags) for key, flags in zip(self.q, legal, strict=True)]
        if len(set(map(len, rows))) > 1:
            raise ValueError("the rows of q differ in length")
        q = np.full((terms.shape[0] if terms else max(states) + 1, len(rows[0])), math.nan)
        q[states] = rows
        return q

    def _columns(self, terms: Terms | None) -> dict[Any, int]:
        if terms and self._labels:
            return dict(zip(self._labels, terms.action_numbers(self._labels), strict=True))
        if not all(isinstance(label, Integral) and int(label) >= 0 for label in self._labels):
            raise ValueError(f"the actions of q are named {self._labels}, so its env must be given")
        return {label: int(label) for label in self._labels}

    def _row(self, key: Any, columns: dict[Any, int], legal: Flags | None) -> Floats:
        if not isinstance(given := self.q[key], _ByAction):
            return given
        width = max(columns.values()) + 1 if legal is None else len(legal)
        row = np.full(width, math.nan if given.default is None else given.default)
        row[[columns[label] for label in given.values]] = list(given.values.values())
        is_open = np.isnan(row) & (True if legal is None else legal)
        if is_open.any() and np.nanmax(row) < 0:
            raise ValueError(
                f"q has no value for action {is_open.argmax()} in {brief(key)}, and 0 would beat "
                "the others there. Fill in 0, or -inf if it is illegal"
            )
        return np.where(np.isnan(row), -math.inf, row)


def _legal(terms: Terms) -> Flags:
    problem = terms.problem
    return np.broadcast_to(True, terms.shape) if problem.why_stepped else problem.table.legal


def best_actions(q: Floats) -> NDArray[Any]:
    """The first of the best actions in each state, and action 0 in one that has no values."""
    return np.asarray(q.argmax(axis=-1))


def greedy_policy(q: Any) -> GreedyPolicy:
    """The policy that takes the action of highest value, and of equals the first.

    It serves wherever a policy is asked for, and keeps `q` for the plots.

    Args:
        q: An array `q[state, action]`, or `q[row, col, action]` for states in reading order, or
            `q[step, state, action]` for each step within the env's limit; a DataFrame; a dict from
            each observation to its values, as a row or a dict by action; or a dict from
            `(observation, action)` to a value. In a state that a dict lacks, the policy takes the
            first action, as it would for a row of zeros.

    Returns:
        The policy. Later changes to `q` do not affect it.

    Example:
        >>> policy = sg.greedy_policy([[0.0, 2.0], [5.0, 1.0]])
        >>> policy[0], np.asarray(policy)
        (1, array([1, 0]))
    """
    if hasattr(q, "iloc") and q.ndim == 2:  # a DataFrame's rows and columns need not be in order
        q = q.to_dict("index")
    try:
        table = _rows_by_key(q) if isinstance(q, Mapping) else np.array(q, np.float64)
    except (TypeError, ValueError):
        advice = ". Pass its q" if hasattr(q, "q") else ""
        raise ValueError(f"{_FORMS}, not {brief(q)}{advice}") from None
    if isinstance(table, dict):
        rows = ([*r.values.values()] if isinstance(r, _ByAction) else r for r in table.values())
        values = np.concatenate([[], *rows])
    elif (values := table).ndim < 2:
        raise ValueError(f"{_FORMS}, not an array of shape {table.shape}")
    if not values.size:
        raise ValueError("q is empty")
    if np.isnan(values).any():
        raise ValueError("q holds NaN, so no action is the best. For an illegal action, write -inf")
    return GreedyPolicy(table)


def _rows_by_key(q: Mapping[Any, Any]) -> dict[Any, Any]:
    rows: dict[Any, Any] = {}
    for key, entry in q.items():
        if hasattr(entry, "items"):  # a dict or a Series
            if values := {action: float(value) for action, value in entry.items()}:
                rows[key] = _ByAction(values, _default_of(entry))
        elif np.ndim(entry):
            rows[key] = np.array(entry, np.float64).ravel()
        else:
            *observation, action = key
            state = observation[0] if len(observation) == 1 else tuple(observation)
            if state not in rows:
                rows[state] = _ByAction({}, _default_of(q))
            rows[state].values[action] = float(entry)
    return rows


def _default_of(entries: Any) -> float | None:
    factory = getattr(entries, "default_factory", None)
    return float(factory()) if factory else 0.0 if isinstance(entries, Counter) else None
