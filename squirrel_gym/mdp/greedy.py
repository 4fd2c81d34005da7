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
            row = self.q.get(tuple(state.tolist()) if np.ndim(state) else state)
            return 0 if row is None else max(row, key=row.get)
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
            cells = [
                (state_of(observation), action_of(action), value)
                for observation, row in self.q.items()
                for action, value in row.items()
            ]
        except TypeError:
            raise ValueError("the keys of q are not numbers, so its env must be given") from None
        states, actions, values = map(list, zip(*cells, strict=True))
        q = np.full(shape or (max(states) + 1, max(actions) + 1), math.nan)
        q[states] = -math.inf
        q[states, actions] = values
        return q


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
        values = np.array([value for row in table.values() for value in row.values()])
    elif (values := table).ndim < 2:
        raise ValueError(f"{_FORMS}, not an array of shape {table.shape}")
    if not values.size:
        raise ValueError("q is empty")
    if np.isnan(values).any():
        raise ValueError("q holds NaN, so no action is the best. For an illegal action, write -inf")
    return GreedyPolicy(table)


def _rows_by_key(q: Mapping[Any, Any]) -> dict[Any, dict[Any, float]]:
    rows: dict[Any, dict[Any, float]] = {}
    for key, entry in q.items():
        if isinstance(entry, Mapping):
            rows[key] = {action: float(value) for action, value in entry.items()}
        elif np.ndim(entry):
            rows[key] = dict(enumerate(map(float, entry)))
        else:
            *observation, action = key
            state = observation[0] if len(observation) == 1 else tuple(observation)
            rows.setdefault(state, {})[action] = float(entry)
    return {key: dict(sorted(row.items())) for key, row in rows.items() if row}
