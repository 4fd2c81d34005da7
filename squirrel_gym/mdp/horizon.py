"""The optimum when only so many steps remain, by backward induction."""

import numpy as np

from .solution import Solution, refuse_overflow
from .table import MAX_PAIRS, Table


def solve_within(table: Table, gamma: float, horizon: int) -> Solution:
    if horizon * table.n_states * table.n_actions > MAX_PAIRS:
        raise ValueError(
            f"a horizon of {horizon:,} steps, with {table.n_states:,} states and {table.n_actions} "
            f"actions, needs more than {MAX_PAIRS:,} action values. sg.evaluate gives the ceiling "
            "without storing them"
        )
    q = np.empty((horizon, table.n_states, table.n_actions))
    values = np.zeros((horizon + 1, table.n_states))
    with np.errstate(over="ignore", invalid="ignore"):
        for step in reversed(range(horizon)):
            q[step] = table.action_values(values[step + 1], gamma)
            values[step] = q[step].max(axis=1)
    refuse_overflow(values)
    return Solution(values[:-1], q, q.argmax(axis=2), gamma, residual=0.0).within(table)
