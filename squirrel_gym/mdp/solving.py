"""Optimal values and policies."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..validation import check_number
from .discounted import solve_discounted
from .making import EnvLike, as_problem
from .solution import ConvergenceError, Solution
from .toy_text import read_toy_text
from .undiscounted import solve_undiscounted

__all__ = ["DEFAULT_GAMMA", "ConvergenceError", "Solution", "solve"]

DEFAULT_GAMMA = 0.99


def solve(
    env: EnvLike | Mapping[Any, Any] | list[Any],
    gamma: float = DEFAULT_GAMMA,
    *,
    tolerance: float = 1e-10,
) -> Solution:
    """Find the optimal values and a policy that earns them, with no step limit.

    Args:
        env: An id, any env that has a toy-text `P`, or a bare `P`.
        gamma: The discount, from 0 to 1.
        tolerance: The largest Bellman error to accept. It shrinks in proportion to rewards
            below 0.1. Gamma 1 is always solved as finely as rounding allows.

    Returns:
        A `Solution`, with `values`, `q`, `policy`, `optimal_actions` and `residual`. The policy
        and the optimal actions are among those that `P` lists.

    Raises:
        ConvergenceError: If the values are infinite, have no limit, or were not reached.
    """
    gamma = check_number("gamma", gamma, 0, 1)
    tolerance = check_number("tolerance", tolerance, 0)
    table = read_toy_text(env) if isinstance(env, Mapping | list | tuple) else as_problem(env).table
    if gamma == 1:
        best = solve_undiscounted(table)
    else:
        best = solve_discounted(table, gamma, tolerance * min(1.0, 10 * table.smallest_reward))
    if table.acts_as is None:
        return best
    policy = table.acts_as[np.arange(table.n_states), best.policy]
    return replace(best, policy=policy, _find_ties=(best.optimal_actions & table.legal).copy)
