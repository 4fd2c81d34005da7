"""The optimum for a gamma below 1, by value iteration (Sutton and Barto, 2018, section 4.4)."""

from functools import partial

import numpy as np

from .backups import Backups
from .solution import ConvergenceError, Solution, refuse_overflow, ties
from .table import ROUNDING, Flags, Floats, Table

MAX_ITERATIONS = 2_000_000


def solve_discounted(table: Table, gamma: float, tolerance: float) -> Solution:
    """Iterate until each state's Bellman error is within `tolerance`, or its own rounding."""
    backups = Backups(table, gamma, in_place=True)
    values, iterations, batch = backups.values, 0, 32
    # Rising from below, a value is final as soon as the best way's news arrives. Any start gives
    # the same answer, so one huge penalty is not allowed to drag them all down.
    worst = table.expected_reward.reshape(table.n_states, -1).max(axis=1).min()
    values[:] = max(min(worst, 0.0), -1000 * table.smallest_reward) / (1 - gamma)
    while True:
        backups.repeat(batch, tolerance / 2)
        refuse_overflow(values)
        q = table.action_values(values, gamma)
        policy = q.argmax(axis=1)
        misses = np.abs(q[np.arange(len(q)), policy] - values)
        residual = float(misses.max())
        if residual <= tolerance:
            break
        chosen = table.under(policy)
        if (misses <= np.maximum(tolerance, _rounding(chosen, values, gamma)[:, 0])).all():
            break
        backups.follow(chosen, 4 * batch, tolerance / 2)
        iterations += batch
        if iterations >= MAX_ITERATIONS:
            raise ConvergenceError(
                f"value iteration did not converge: the residual is {residual:.3g} after "
                f"{iterations:,} iterations. Use a smaller gamma or a larger tolerance"
            )
        batch = min(batch + batch // 4, MAX_ITERATIONS - iterations)
    find_ties = partial(_find_ties, table, values, q, gamma)
    return Solution(values, q, policy, gamma, residual, _find_ties=find_ties)


def _rounding(table: Table, values: Floats, gamma: float, errors: Floats | float = 0.0) -> Floats:
    """For each state and action, how far rounding and the `errors` of `values` can move its q."""
    errors = ROUNDING * np.abs(values) + errors
    future = table.sum_by_pair(table.onward * errors[table.next_state])
    return (ROUNDING * table.reward_size + gamma * future).reshape(table.n_states, -1)


def _find_ties(table: Table, values: Floats, q: Floats, gamma: float) -> Flags:
    """Bellman errors add up along the way as rewards do, so the same backup finds their sum."""
    chosen = table.under(q.argmax(axis=1))
    misses = np.abs(q.max(axis=1) - values) + _rounding(chosen, values, gamma)[:, 0]
    errors = Backups(chosen.paying(misses), gamma, in_place=True)
    errors.repeat(min(int(3 / (1 - gamma)), MAX_ITERATIONS), 0.0)  # enough for most of the sum
    return ties(q, _rounding(table, values, gamma, 2 * errors.values))
