"""What a plot of a policy is drawn from: any policy and its env, or one env of a study."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..mdp.greedy import GreedyPolicy
from ..mdp.making import EnvLike, as_problem, reset_options_of
from ..mdp.policies import Policy
from ..mdp.problem import Problem
from ..mdp.reading import fitting_q, own_env, read_policy
from ..mdp.solution import Solution
from ..studies.remaking import remade_env
from ..studies.results import Results
from ..training.runs import Run
from ..training.same_env import check_given
from ..training.saved_options import are_whole
from ..validation import check_names
from .figures import NothingToPlot

Source = Run | Results
ENV_IS_LOST = "that needs the study's env, which cannot be made again from its id"
NO_ACTION_VALUES = "this policy has no action values q. For a Q-table, pass sg.greedy_policy(q)"


class Learned(NamedTuple):
    """What is not known of it is None."""

    name: str
    q: NDArray[Any] | None
    visits: NDArray[Any] | None
    #: Both None if no env was given, or that of a loaded study cannot be made again.
    policy: Policy | None = None
    problem: Problem | None = None
    #: Those that a study has stored.
    test_returns: NDArray[Any] | None = None

    def with_env(self) -> tuple[Policy, Problem]:
        if self.policy is None or self.problem is None:
            raise NothingToPlot(ENV_IS_LOST)
        return self.policy, self.problem


def chosen_env(source: Source, env: EnvLike | None) -> str:
    """The name of a run's env, or the label of a study's: `env`, or else its first."""
    if isinstance(source, Run):
        return source.env_name
    labels = {setup.env.label: None for setup in source.plan.setups}
    check_names("env of this study", [] if env is None else [env], labels)
    return str(env or next(iter(labels)))


def problem_of(run: Run, env: EnvLike | None) -> Problem:
    if env is None:
        return as_problem(run.make_env())
    problem = as_problem(env)
    if not (run.env_table or reset_options_of(problem)) and are_whole(run.reset_options):
        problem = as_problem(problem, run.reset_options)
    check_given(run, problem)
    return problem


def learned(source: Any, env: EnvLike | None, needs_env: bool = True) -> Learned:
    """Any policy with its env. For a study, one run of the best setup on the env."""
    if isinstance(source, Results):
        return _example(source, chosen_env(source, env))
    try:
        is_run = isinstance(source, Run)
        problem = problem_of(source, env) if is_run else as_problem(own_env(source, env))
    except (TypeError, ValueError):
        if needs_env or env is not None:
            raise
        return _without_env(source)
    policy = read_policy(source, problem)
    return Learned(policy.name, policy.q, policy.visits, policy, problem)


def _without_env(source: Any) -> Learned:
    if isinstance(source, Run):
        return Learned(source.agent, _stored_q(source.q, source.policy), source.visits)
    if isinstance(source, GreedyPolicy):
        return Learned("the Q-table", source.table(), None)
    name = "the solution" if isinstance(source, Solution) else type(source).__name__
    q: Any = getattr(source, "q", None)
    if np.ndim(q) == 3:
        policy = getattr(source, "policy", None)
        q = _stored_q(q, policy() if callable(policy) else policy)
    return Learned(name, np.asarray(q, np.float64) if np.ndim(q) in (2, 3) else None, None)


def _stored_q(q: Any, policy: Any) -> Any:
    """A third axis is that of the step only if the policy has it too."""
    return None if np.ndim(q) == 3 and np.shape(q)[:2] != np.shape(policy)[:2] else q


def _example(results: Results, env: str) -> Learned:
    sample, arrays = results.examples.get(env, (None, {}))
    if sample is None or not arrays:
        raise NothingToPlot("no run finished")
    name, visits = f"one run of {sample.name}", arrays.get("visits")
    q = _stored_q(arrays.get("q"), arrays["policy"])
    problem, policy = sample.setup.env.problem or remade_env(sample, arrays["policy"]), None
    if problem:
        gamma = sample.setup.all_settings.get("gamma")
        gamma = gamma if isinstance(gamma, int | float) else None
        policy = read_policy(arrays["policy"], problem)
        q = fitting_q(q, policy.rows)
        policy = replace(policy, name=name, q=q, visits=visits, gamma=gamma)
    return Learned(name, q, visits, policy, problem, arrays.get("test_returns"))
