"""The returns that runs on an env are measured against. Each is worked out once for a table."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

from ..mdp.ceilings import by_backward_induction, ceiling
from ..mdp.evaluation import expect
from ..mdp.policies import uniform_policy
from ..mdp.problem import Problem
from ..mdp.solving import solve
from ..mdp.table import Table

_Finder = TypeVar("_Finder", bound=Callable[..., Any])


def _remembered(find: _Finder) -> _Finder:
    tables: WeakKeyDictionary[Table, dict[object, Any]] = WeakKeyDictionary()

    @wraps(find)
    def remember(problem: Problem, *arguments: object) -> Any:
        known = tables.setdefault(problem.table, {})
        if (key := (problem.step_limit, problem.start.tobytes(), *arguments)) not in known:
            known[key] = find(problem, *arguments)
        return known[key]

    return cast(_Finder, remember)


@_remembered
def random_return(problem: Problem) -> float:
    """The exact return of the policy that takes every action with the same chance."""
    chain = problem.table.following(uniform_policy(problem.states.size, problem.actions.size))
    # It soon may be anywhere, and going backwards over all states is quicker than following it.
    return by_backward_induction(chain, problem.start, problem.step_limit)


@_remembered
def near_optimal_return(problem: Problem, gamma: float | None) -> float | None:
    """95% of the way from the random policy to the optimum for `gamma`, or else to the ceiling."""
    try:
        best = (
            ceiling(problem)
            if gamma is None
            else expect(solve(problem, gamma).policy, problem).mean_return
        )
    except ValueError:
        return None
    floor = random_return(problem)
    return floor + 0.95 * (best - floor)
