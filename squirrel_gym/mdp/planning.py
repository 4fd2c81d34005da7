"""Dynamic programming step by step, to be read beside chapter 4 of Sutton and Barto (2018).

`table.action_values(values, gamma)` is the backup that all of it rests on:
q(s, a) = sum over outcomes of p(s', r | s, a) * (r + gamma * v(s')), where v is 0 after an ending.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..validation import check_number
from .making import as_problem
from .policies import Policy
from .reading import read_policy
from .solution import ConvergenceError, Solution
from .solving import DEFAULT_GAMMA, Model, solve_table, table_of
from .table import ROUNDING, Floats, Integers, Table
from .table_env import TableEnv

MAX_SWEEPS = 100_000
# Action values count as equal within this share, which is above the error of `solve`.
_TIE = 1e-8


def value_iteration(
    env: Model, gamma: float = DEFAULT_GAMMA, *, tolerance: float = 1e-10
) -> Iterator[Solution]:
    """Sweep over all states at once, from values of zero (section 4.4).

    Args:
        env: An id, an env that has a table, or a bare `P`. Its step limit is ignored.
        gamma: The discount, from 0 to 1.
        tolerance: It stops once a sweep has changed no value by more than this.

    Yields:
        A `Solution` after each sweep, whose `residual` is the largest change in that sweep.

    Example:
        >>> first, *_, last = sg.value_iteration("FrozenLake-v1", gamma=0.99)
        >>> float(first.values[0]), round(float(last.values[0]), 3)  # the value of the start
        (0.0, 0.542)
    """
    gamma, tolerance = check_number("gamma", gamma, 0, 1), check_number("tolerance", tolerance, 0)
    table = table_of(env)
    values = np.zeros(table.n_states)
    for _ in range(MAX_SWEEPS):
        q = table.action_values(values, gamma)
        previous, values = values, q.max(axis=1)
        changes = np.abs(values - previous)
        yield _solution(table, values, q, q.argmax(axis=1), gamma, changes.max())
        if (changes <= np.maximum(tolerance, ROUNDING * np.abs(values))).all():
            return
    raise ConvergenceError(
        f"the values still change by {changes.max():.3g} after {MAX_SWEEPS:,} sweeps. Use a "
        "smaller gamma, or sg.solve"
    )


def policy_iteration(env: Model, gamma: float = DEFAULT_GAMMA) -> Iterator[Solution]:
    """Evaluate a policy and improve it by turns, from the random policy (section 4.3).

    Args:
        env: An id, an env that has a table, or a bare `P`. Its step limit is ignored.
        gamma: The discount, from 0 to 1.

    Yields:
        A `Solution` after each improvement, with the improved `policy` and its `values`. The last
        has the policy of `solve`.

    Example:
        >>> *_, last = sg.policy_iteration("FrozenLake-v1", gamma=0.9)
        >>> bool((last.policy == sg.solve("FrozenLake-v1", gamma=0.9).policy).all())
        True
    """
    gamma, table = check_number("gamma", gamma, 0, 1), table_of(env)
    # The book leaves open which of equally good actions to take. We take the one that `solve` does.
    preferred = solve_table(table, gamma).policy
    at_random = table.legal / table.legal.sum(axis=1, keepdims=True)
    values = _values(table, at_random, gamma, "the random policy")
    improved = _improve(table, preferred, preferred, table.action_values(values, gamma))
    while True:
        policy = improved
        values = _values(table, np.eye(table.n_actions)[policy], gamma)
        q = table.action_values(values, gamma)
        yield _solution(table, values, q, policy, gamma, np.abs(q.max(axis=1) - values).max())
        if ((improved := _improve(table, policy, preferred, q)) == policy).all():
            return


def _improve(table: Table, policy: Integers, preferred: Integers, q: Floats) -> Integers:
    """A state changes its action only for a better one, and ties are settled last of all."""
    best, states = q.max(axis=1, keepdims=True), np.arange(len(q))
    is_best = q >= best - _TIE * (np.abs(best) + table.smallest_reward)
    greedy = np.where(is_best[states, preferred], preferred, q.argmax(axis=1))
    keeps = is_best[states, policy]
    if keeps.all():
        keeps = ~is_best[states, preferred]
    return np.where(keeps, policy, greedy)


def policy_values(policy: Any, env: Model, gamma: float = DEFAULT_GAMMA) -> Floats:
    """The value of each state under a policy, with no step limit (section 4.1).

    Args:
        policy: Any policy, as for `evaluate`.
        env: An id, an env that has a table, or a bare `P`.
        gamma: The discount, from 0 to 1.

    Returns:
        An array of values. If a dict or a function has no action for some state, the values that
        depend on that are NaN.

    Raises:
        ConvergenceError: If gamma is 1, and the policy can go on for ever while rewards are paid.

    Example:
        >>> at_random = np.full((16, 4), 0.25)
        >>> float(sg.policy_values(at_random, "FrozenLake-v1", gamma=1)[0].round(4))
        0.0139
    """
    gamma, table = check_number("gamma", gamma, 0, 1), table_of(env)
    problem = as_problem(TableEnv(table) if isinstance(env, Mapping | list | tuple) else env)
    if (read := read_policy(policy, problem)).counts_steps:
        raise ValueError(
            "these values have no step limit, but the policy counts steps. sg.evaluate scores it"
        )
    return _values_where_known(table, read, gamma)


def _values(table: Table, rows: Floats, gamma: float, name: str = "this policy") -> Floats:
    """With no choice left, the optimum is the policy's own value."""
    try:
        return solve_table(table.following(rows), gamma, tolerance=1e-13).values
    except ConvergenceError as error:
        if gamma < 1:
            raise
        raise ConvergenceError(
            f"with gamma 1 {name} has no finite total, since from some states it can go on for "
            "ever while rewards are paid. Use a gamma below 1"
        ) from error


def _values_where_known(table: Table, policy: Policy, gamma: float) -> Floats:
    idle = (table.probability == 0) | (table.terminated & (table.reward == 0))
    unknown = ~policy.known & (np.bincount(table.state, ~idle, table.n_states) > 0)
    chain = table.following(policy.rows)
    unknown = chain.leading_to(unknown)
    chain = replace(chain, reward=np.where(unknown[chain.state], 0.0, chain.reward))
    return np.where(unknown, np.nan, _values(chain, np.ones((table.n_states, 1)), gamma))


def _solution(
    table: Table, values: Floats, q: Floats, policy: Integers, gamma: float, residual: float
) -> Solution:
    return Solution(values.copy(), q.copy(), policy.copy(), gamma, float(residual)).within(table)
