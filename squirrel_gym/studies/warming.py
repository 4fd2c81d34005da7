"""Compiling, on all cores at once, what a study in this process would compile bit by bit."""

from contextlib import suppress
from functools import partial

from .. import jit
from ..forks import do_all
from ..mdp.evaluation import evaluate
from ..mdp.policies import uniform_policy
from ..mdp.problem import Problem
from ..training.lanes import LANES
from ..training.live_run import LiveRun
from .identity import build
from .plan import Setup


def warm_up(setups: list[Setup]) -> None:
    """The code reaches this process through the cache on disk. The setups must be all ours."""
    by_agent: dict[str, dict[object, Setup]] = {}
    for setup in setups:
        by_agent.setdefault(f"warm {build()} {setup.agent.identity}", {})[setup.env] = setup
    cold = [name for name in by_agent if not jit.load(name)]
    if len(cold) > 1:
        jobs = (partial(_compile_agent, list(by_agent[name].values())) for name in cold)
        do_all([partial(_compile_scoring, setups[0].env.problem), *jobs])
        for name in cold:
            jit.save(name, True)


def _compile_scoring(problem: Problem) -> None:
    evaluate(uniform_policy(problem.states.size, problem.actions.size), problem, progress=False)


def _compile_agent(setups: list[Setup]) -> None:
    for each in setups:
        with suppress(Exception):  # its runs will report it
            cls, problem = each.agent.cls, each.env.problem
            LiveRun(cls, problem, each.budget, 0, each.engine, each.settings, n_lanes=LANES)
