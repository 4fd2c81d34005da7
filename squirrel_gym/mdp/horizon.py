"""The optimum when only so many steps remain, by backward induction."""

import numpy as np

from .solution import Solution, refuse_overflow, ties
from .table import MAX_PAIRS, ROUNDING, Table


def solve_within(table: Table, gamma: float, horizon: int) -> Solution:
    if horizon * table.n_states * table.n_actions > MAX_PAIRS:
        raise ValueError(
            f"a horizon of {horizon:,} steps, with {table.n_states:,} states and {table.n_actions} "
            f"actions, needs more than {MAX_PAIRS:,} action values. sg.evaluate gives the ceiling "
            "without storing them"
        )
    q = np.empty((horizon, table.n_states, table.n_actions))
    values = np.zeros((horizon + 1, table.n_states))
    policy, durations = np.empty(q.shape[:2], np.int64), np.zeros(table.n_states)
    clock = table.paying(np.ones(table.n_states))
    with np.errstate(over="ignore", invalid="ignore"):
        for step in reversed(range(horizon)):
            q[step] = table.action_values(values[step + 1], gamma)
            values[step] = q[step].max(axis=1)
            # Dawdling often ties with progress, so break ties towards an early ending.
            is_best = ties(q[step], ROUNDING * np.abs(q[step]))
            times = np.where(is_best, clock.action_values(durations, 1), np.inf)
            policy[step], durations = times.argmin(axis=1), times.min(axis=1)
    refuse_overflow(values)
    return Solution(values[:-1], q, policy, gamma, residual=0.0).within(table)
