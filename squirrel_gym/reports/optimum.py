"""The optimum of any env that has a table or can be tabulated, and its score."""

from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ..mdp.evaluation import Score, evaluate
from ..mdp.making import with_reset_options
from ..mdp.observers import trusted_core
from ..mdp.problem import Problem
from ..mdp.request import EnvRequest
from ..mdp.solving import Solution, solve
from ..mdp.tabulation.errors import HiddenStateError, TabulateError
from ..mdp.trust import Env, name_of

_REVEALED = (
    "The optimum and the ceiling are for an agent that sees this too; one that has only the "
    "observation may earn less."
)


@dataclass(frozen=True)
class Optimum:
    solution: Solution
    score: Score
    #: What was scored: the env, or the table that was worked out from it.
    problem: Problem
    #: The env itself, which may have a map. None if its states are numbered otherwise.
    original: Problem | None
    #: The env's own name.
    name: str
    is_tabulated: bool = False
    #: Says what the observation hides, if the optimum is that of an agent that sees it.
    hidden: str | None = None

    @property
    def start_value(self) -> float:
        return float(self.problem.start @ self.solution.values)

    def to_facts(self, findings: list[str]) -> dict[str, Any]:
        best = self.solution
        facts = {
            "env": self.name,
            "gamma": best.gamma,
            "start_value": self.start_value,
            "residual": best.residual,
            **asdict(self.score),
            "tabulated": self.is_tabulated,
            "hidden_state": self.hidden,
            "findings": findings,
            "policy": best.policy.tolist(),
            "values": best.values.tolist(),
        }
        if self.original is None:  # nothing else says which state has which number
            facts["states"] = [*map(self.problem.base.describe, range(len(best.values)))]
        return facts


def find_optimum(request: EnvRequest, gamma: float) -> Optimum:
    """Solve the env's own table if that can stand in for it, and otherwise tabulate it."""
    source = request.source()
    original = _numbered(with_reset_options(source, request.reset_options))
    own = None if request.tabulates else original
    if own and (trusted := trusted_core(own)):
        return _by_own_table(trusted, gamma)
    try:
        return _by_tabulating(request, source, original, gamma)
    except TabulateError:
        if own and _has_table(own):
            return _by_own_table(own, gamma)
        raise


def _numbered(env: Env) -> Problem | None:
    try:
        return Problem(env)
    except ValueError:  # tabulating numbers the observations as it finds them
        return None


def _has_table(problem: Problem) -> bool:
    with suppress(ValueError):
        return bool(problem.table and problem.start.size)
    return False


def _by_own_table(problem: Problem, gamma: float) -> Optimum:
    best = solve(problem, gamma)
    return Optimum(best, evaluate(best.policy, problem), problem, problem, problem.name)


def _by_tabulating(
    request: EnvRequest, source: Env, original: Problem | None, gamma: float
) -> Optimum:
    try:
        env, hidden = request.tabulated(source, reveal=False), None
    except HiddenStateError as error:
        env, hidden = request.tabulated(source, reveal=True), f"{error.finding} {_REVEALED}"
    problem, original = Problem(env), original if env.keeps_numbering else None
    best = solve(problem, gamma)
    if original and not request.tabulates and _has_table(original):
        # Its own table also knows the states that no episode reaches.
        fuller = solve(original, gamma)
        if _is_optimal_too(fuller, best, problem):
            best = fuller
    score = evaluate(best.policy, problem)
    return Optimum(best, score, problem, original, name_of(source), True, hidden)


def _is_optimal_too(other: Solution, best: Solution, problem: Problem) -> bool:
    starts = np.flatnonzero(problem.start)
    return bool(np.allclose(other.values[starts], best.values[starts], rtol=1e-8, atol=1e-9))
