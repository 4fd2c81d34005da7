"""Optimal values and policies."""

from collections.abc import Mapping
from typing import Any

from ..validation import check_integer, check_number
from .discounted import solve_discounted
from .horizon import solve_within
from .making import EnvLike, as_problem
from .solution import ConvergenceError, Solution
from .table import Table
from .toy_text import read_toy_text
from .undiscounted import solve_undiscounted

__all__ = ["DEFAULT_GAMMA", "ConvergenceError", "Solution", "solve"]

DEFAULT_GAMMA, TOLERANCE = 0.99, 1e-10
#: An env, or a bare toy-text `P`.
Model = EnvLike | Mapping[Any, Any] | list[Any]


def solve(
    env: Model,
    gamma: float = DEFAULT_GAMMA,
    *,
    horizon: int | None = None,
    tolerance: float = TOLERANCE,
) -> Solution:
    """Find the optimal values and a policy that earns them.

    Args:
        env: An id, any env that has a toy-text `P`, or a bare `P`.
        gamma: The discount, from 0 to 1.
        horizon: The number of steps that may be taken. The `values`, `q` and `policy` then have a
            first axis for the step, from 0. By default there is no step limit.
        tolerance: The largest Bellman error to accept. It shrinks in proportion to rewards
            below 0.1. Gamma 1 is always solved as finely as rounding allows.

    Returns:
        A `Solution`, with `values`, `q`, `policy`, `optimal_actions` and `residual`. The policy
        and the optimal actions are among those that `P` lists.

    Raises:
        ConvergenceError: If the values are infinite, have no limit, or were not reached.

    Example:
        >>> best = sg.solve("SquirrelMaze-v0")
        >>> sg.evaluate(best, "SquirrelMaze-v0").mean_return
        210.0
        >>> sg.solve("SquirrelMaze-v0", gamma=1, horizon=20).policy.shape
        (20, 64)
    """
    gamma = check_number("gamma", gamma, 0, 1)
    tolerance = check_number("tolerance", tolerance, 0)
    if horizon is not None:
        return solve_within(table_of(env), gamma, check_integer("horizon", horizon, 1))
    return solve_table(table_of(env), gamma, tolerance)


def table_of(env: Model) -> Table:
    return read_toy_text(env) if isinstance(env, Mapping | list | tuple) else as_problem(env).table


def solve_table(table: Table, gamma: float, tolerance: float = TOLERANCE) -> Solution:
    if gamma == 1:
        return solve_undiscounted(table).within(table)
    tolerance *= min(1.0, 10 * table.smallest_reward)
    return solve_discounted(table, gamma, tolerance).within(table)
