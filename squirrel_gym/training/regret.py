"""What learning cost: the return that training gave up against the best policy."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ..mdp.ceilings import best_return
from ..mdp.problem import Problem
from ..mdp.table import Floats, Table
from ..plugins.loop import Loop


def regret_finder(loop: Loop, problem: Problem) -> Callable[[], Floats] | None:
    """A function for the regret of a finished run, since a ceiling can take a while to find.

    None if the env has no ceiling.
    """
    if problem.why_stepped:
        return None
    limits = problem.step_limit, loop.step_limit
    return partial(_regret, loop.returns, problem.table, problem.start, *limits)


def _regret(returns: Floats, table: Table, start: Floats, limit: int, last_limit: int) -> Floats:
    ceilings = np.full(len(returns), best_return(table, start, limit))
    # Under a budget of steps, the last episode is held to what the steps left could have earned.
    ceilings[-1] = best_return(table, start, last_limit)
    return np.cumsum(ceilings - returns)
