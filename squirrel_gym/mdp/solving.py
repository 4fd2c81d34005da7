"""Optimal values and policies, by value iteration (Sutton and Barto, 2018, section 4.4)."""

from dataclasses import dataclass

import numpy as np

from ..validation import check_number
from .backups import ROUNDING, Backups, first_steps_towards
from .making import EnvLike, as_problem
from .table import Flags, Floats, Integers, Table

DEFAULT_GAMMA = 0.99
MAX_ITERATIONS = 2_000_000


class ConvergenceError(ValueError):
    """Value iteration has no finite answer, or did not reach it."""


@dataclass(frozen=True, eq=False)
class Solution:
    """The optimum of an env with no step limit. `residual` is the largest Bellman error."""

    values: Floats
    q: Floats
    policy: Integers
    gamma: float
    residual: float

    @property
    def optimal_actions(self) -> Flags:
        """For each state and action, whether no other action is better."""
        slack = 10 * self.residual + 1e-9 * np.abs(self.values)
        return np.asarray(self.q >= (self.q.max(axis=1) - slack)[:, None])


def solve(env: EnvLike, gamma: float = DEFAULT_GAMMA, *, tolerance: float = 1e-10) -> Solution:
    """Solve any env that has a toy-text `P`, until the residual is at most `tolerance`."""
    gamma = check_number("gamma", gamma, 0, 1)
    tolerance = check_number("tolerance", tolerance, 0)
    table = as_problem(env).table
    backups = Backups(table, gamma, in_place=True)
    values, iterations, batch = backups.values, 0, 32 if gamma < 1 else 1024
    if gamma < 1:  # rising from below, a value is final as soon as the best way's news arrives
        worst = table.expected_reward.reshape(table.n_states, -1).max(axis=1).min()
        values[:] = min(worst, 0.0) / (1 - gamma)
    while True:
        backups.repeat(batch, tolerance / 2)
        q = table.action_values(values, gamma)
        policy = q.argmax(axis=1)
        residual = float(np.abs(q[np.arange(len(q)), policy] - values).max())
        reachable = max(tolerance, ROUNDING * float(np.abs(values).max()))
        if residual <= reachable:
            break
        if gamma == 1:
            _refuse_endless_values(table, values, batch // 16, 100 * reachable)
        else:  # following one policy for a while is cheaper than weighing every action
            follower = Backups(table.under(policy), gamma, in_place=True)
            follower.values[:] = values
            follower.repeat(4 * batch, tolerance / 2)
            values[:] = follower.values
        iterations += batch
        if iterations >= MAX_ITERATIONS or not np.isfinite(residual):
            raise ConvergenceError(
                f"value iteration did not converge: the residual is {residual:.3g} after "
                f"{iterations:,} iterations. Use a smaller gamma or a larger tolerance"
            )
        batch = min(batch + batch // 4, MAX_ITERATIONS - iterations)
        backups.refresh()
    solution = Solution(values, q, policy, gamma, residual)
    if gamma == 1:
        policy[:] = _policy_that_finishes(table, solution)
    return solution


def ending_actions(table: Table) -> Flags:
    """For each state and action, whether it can end the episode."""
    return (table.sum_by_pair(table.probability - table.onward) > 0).reshape(table.n_states, -1)


def _policy_that_finishes(table: Table, solution: Solution) -> Integers:
    """Without discounting, dawdling ties with progress, so break ties towards an ending."""
    optimal = solution.optimal_actions
    policy = first_steps_towards(table, optimal, ending_actions(table))
    if policy.min() < 0:
        nothing_left = np.abs(solution.values) <= 10 * solution.residual
        resting = first_steps_towards(table, optimal, optimal & nothing_left[:, None])
        policy = np.where(policy < 0, resting, policy)
    if policy.min() < 0:
        raise ConvergenceError(
            f"with gamma 1, no policy attains the value of state {policy.argmin()}, because its "
            "best actions never end the episode. Use a gamma below 1"
        )
    return policy


def _refuse_endless_values(table: Table, values: Floats, rounds: int, slack: float) -> None:
    """Raise if some state is sure to gain for ever, or cannot avoid losing for ever."""
    q = table.action_values(values, 1.0)
    for _ in range(min(rounds, 4096)):  # half steps even out the gains around a loop
        values = (values + q.max(axis=1)) / 2
        q = table.action_values(values, 1.0)
    gain, ends = q - values[:, None], ending_actions(table)
    greedy = q.argmax(axis=1)[:, None] == np.arange(table.n_actions)
    best_gain = np.broadcast_to(gain.max(axis=1, keepdims=True), q.shape)
    for fault, allowed, drift in (
        ("can collect reward for ever", greedy, gain),
        ("loses reward for ever", np.ones_like(greedy), -best_gain),
    ):
        # Look for states that lead only to states where the drift never reverses and recurs.
        stalls = first_steps_towards(table, allowed, drift > slack) < 0
        escapes = ends | (drift < -slack) | stalls[:, None]
        trapped = first_steps_towards(table, allowed, escapes) < 0
        if trapped.any():
            raise ConvergenceError(
                f"with gamma 1 the values are infinite: the best policy {fault} from state "
                f"{trapped.argmax()}. Use a gamma below 1"
            )
