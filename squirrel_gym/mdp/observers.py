"""Looking past the wrappers that change no outcome, yet make an env one to be stepped."""

from gymnasium.wrappers import TimeLimit

from .problem import Problem
from .trust import why_table_misleads


def trusted_core(problem: Problem) -> Problem | None:
    """The env without the wrappers that only observe, if its table may then stand in for it."""
    if problem.wrappers and not (problem.changing_wrappers or why_table_misleads(problem.env)):
        problem = Problem(TimeLimit(problem.base, problem.step_limit))
    return None if problem.why_stepped else problem
