"""The env of a loaded study, made again for its plots and its scale."""

import math
from typing import Any

import gymnasium as gym
from numpy.typing import NDArray

from ..mdp.env_classes import is_known
from ..mdp.evaluation import evaluate
from ..mdp.making import as_problem, make_env
from ..mdp.problem import Problem
from ..mdp.reading import read_policy
from .samples import Sample


class LookAlike(gym.Wrapper[Any, Any, Any, Any]):
    """Has the map of a study's env, but may not behave as it did."""


def remade_env(sample: Sample, policy: NDArray[Any]) -> Problem | None:
    """Only one of Gymnasium's envs or ours is made, so that none of the user's code runs."""
    facts = sample.setup.env.facts
    spec = gym.registry.get(facts["id"])
    if spec is None or not is_known(spec):
        return None
    # No argument may name a file to read, or open a window.
    args = {k: v for k, v in facts["args"].items() if k != "render_mode" and "_file" not in k}
    try:
        problem = Problem(make_env(facts["id"], args, facts["step_limit"]))
        if not (started := as_problem(problem, facts.get("reset_options"))).why_stepped:
            problem = started
    except ValueError:
        return None
    try:
        read_policy(policy, problem)
    except ValueError:  # it is for another number of states
        return None
    has_its_wrappers = facts["wrappers"] == [kind.__name__ for kind in problem.wrappers]
    is_same = has_its_wrappers and _scores_as_stored(problem, sample, policy)
    return problem if is_same else Problem(LookAlike(problem.env))


def _scores_as_stored(problem: Problem, sample: Sample, policy: NDArray[Any]) -> bool:
    stored = sample.finished[0].facts
    if problem.why_stepped or not stored["exact"]:
        return bool(problem.why_stepped) and not stored["exact"]
    score = evaluate(policy, problem)
    return math.isclose(score.ceiling or 0, stored["ceiling"]) and any(
        math.isclose(score.mean_return, each) for each in sample.returns.values()
    )
