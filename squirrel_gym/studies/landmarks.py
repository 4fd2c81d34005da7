"""The returns that runs on an env are measured against. Each is worked out once for a table."""

from ..mdp.ceilings import by_backward_induction, ceiling
from ..mdp.evaluation import expect
from ..mdp.memo import remembered
from ..mdp.policies import uniform_policy
from ..mdp.problem import Problem
from ..mdp.solving import solve


def random_return(problem: Problem) -> float:
    """The exact return of the policy that takes every action with the same chance."""
    table, start, limit = problem.table, problem.start, problem.step_limit

    def find() -> float:
        chain = table.following(uniform_policy(table.n_states, table.n_actions))
        # It soon may be anywhere, and going backwards over all states is quicker than following it.
        return by_backward_induction(chain, start, limit)

    return remembered("random return", table, start, limit, find)


def near_optimal_return(problem: Problem, gamma: float | None) -> float | None:
    """95% of the way from the random policy to the optimum for `gamma`, or else to the ceiling."""

    def find() -> float | None:
        try:
            if gamma is None:
                best = ceiling(problem)
            else:
                best = expect(solve(problem, gamma).policy, problem).mean_return
        except ValueError:
            return None
        floor = random_return(problem)
        return floor + 0.95 * (best - floor)

    return remembered(("95%", gamma), problem.table, problem.start, problem.step_limit, find)
