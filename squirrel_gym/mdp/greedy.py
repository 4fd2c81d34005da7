"""The policy that a table of action values stands for."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .space_advice import brief
from .table import Floats

#: Gives the number of an observation, or of an action.
Index = Callable[[Any], int]

_FORMS = (
    "q must be an array q[state, action], a dict from each observation to its action values, or a "
    "dict from (observation, action) to a value"
)


class GreedyPolicy:
    """What `greedy_policy` returns. Index or call it with a state; NumPy sees its actions."""

    def __init__(self, q: Floats | dict[Any, Any]) -> None:
        #: A copy of the action values.
        self.q = q

    def __getitem__(self, state: Any) -> int:
        if isinstance(self.q, dict):
            row: Any = self.q.get(tuple(state.tolist()) if np.ndim(state) else state)
            if isinstance(row, dict):
                return max(row, key=row.__getitem__)  # type: ignore[no-any-return]
            return 0 if row is None else int(row.argmax())
        return int(self.q[tuple(state) if np.ndim(state) else state].argmax())

    __call__ = __getitem__

    def __len__(self) -> int:
        return len(self.__array__())

    def __array__(self, dtype: Any = None, copy: Any = None) -> NDArray[Any]:
        return np.asarray(best_actions(self.table()), dtype)

    def __repr__(self) -> str:
        n_states = len(self.q) if isinstance(self.q, dict) else math.prod(self.q.shape[:-1])
        return f"<Greedy policy of a Q-table with {n_states:,} states>"

    def table(
        self, shape: tuple[int, int] | None = None, state_of: Index = int, action_of: Index = int
    ) -> Floats:
        """`q[state, action]`. A dict leaves NaN in the states it lacks, and -inf for actions."""
        if not isinstance(self.q, dict):
            return self.q.reshape(-1, self.q.shape[-1])
        try:
            rows = {state_of(key): _listed(row, action_of) for key, row in self.q.items()}
        except TypeError:
            raise ValueError("the keys of q are not numbers, so its env must be given") from None
        n_states, n_actions = shape or (max(rows) + 1, 0)
        # Only rows by action may leave out the last ones.
        width = n_actions if any(isinstance(row, dict) for row in self.q.values()) else 0
        q = np.full((n_states, max(width, *map(len, rows.values()))), math.nan)
        for state, row in rows.items():
            q[state] = np.append(row, [-math.inf] * (q.shape[1] - len(row)))
        return q


def _listed(row: Any, action_of: Index) -> Any:
    if not isinstance(row, dict):
        return row
    listed = np.full(max(map(action_of, row)) + 1, -math.inf)
    listed[list(map(action_of, row))] = list(row.values())
    return listed


def best_actions(q: Floats) -> NDArray[Any]:
    """The first of the best actions in each state, and action 0 in one that has no values."""
    return np.asarray(q.argmax(axis=1))


def greedy_policy(q: Any) -> GreedyPolicy:
    """The policy that takes the action of highest value, and of equals the first.

    It serves wherever a policy is asked for, and keeps `q` for the plots.

    Args:
        q: An array `q[state, action]`, or `q[row, col, action]` for states in reading order; a
            DataFrame; a dict from each observation to its values, as a row or a dict by action; or
            a dict from `(observation, action)` to a value. In a state that a dict lacks, the
            policy takes the first action, as it would for a row of zeros.

    Returns:
        The policy. Later changes to `q` do not affect it.

    Example:
        >>> policy = sg.greedy_policy([[0.0, 2.0], [5.0, 1.0]])
        >>> policy[0], np.asarray(policy)
        (1, array([1, 0]))
    """
    if hasattr(q, "iloc") and q.ndim == 2:  # a DataFrame's rows need not be in order
        q = dict(zip(q.index, q.to_numpy(), strict=True))
    try:
        table = _rows_by_key(q) if isinstance(q, Mapping) else np.array(q, np.float64)
    except (TypeError, ValueError):
        advice = ". Pass its q" if hasattr(q, "q") else ""
        raise ValueError(f"{_FORMS}, not {brief(q)}{advice}") from None
    if isinstance(table, dict):
        rows = (list(row.values()) if isinstance(row, dict) else row for row in table.values())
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
        if isinstance(entry, Mapping):
            rows[key] = {action: float(value) for action, value in entry.items()}
        elif np.ndim(entry):
            rows[key] = np.array(entry, np.float64).ravel()
        else:
            *observation, action = key
            state = observation[0] if len(observation) == 1 else tuple(observation)
            rows.setdefault(state, {})[action] = float(entry)
    kept = ((key, row) for key, row in rows.items() if len(row))
    return {key: dict(sorted(row.items())) if isinstance(row, dict) else row for key, row in kept}
