"""What a plot is drawn from: one run, or one env of a study."""

from typing import Any, NamedTuple

from numpy.typing import NDArray

from ..mdp.making import EnvLike, as_problem, reset_options_of
from ..mdp.problem import Problem
from ..mdp.solving import DEFAULT_GAMMA
from ..studies.results import Results
from ..training.runs import Run
from ..training.same_env import check_given
from ..training.saved_options import are_whole
from ..validation import check_names
from .figures import NothingToPlot
from .remaking import remade_env

Source = Run | Results


class Learned(NamedTuple):
    name: str
    policy: NDArray[Any]
    q: NDArray[Any] | None
    gamma: float
    #: None if the env of a loaded study cannot be made again.
    problem: Problem | None
    #: Those that a study has stored.
    test_returns: NDArray[Any] | None = None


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


def learned(source: Source, env: EnvLike | None) -> Learned:
    """What a run learned. For a study, one run of the best setup on the env."""
    problem: Problem | None
    if isinstance(source, Run):
        name, settings, problem = source.agent, source.settings, problem_of(source, env)
        policy, q, tests = source.policy, source.q, None
    else:
        sample, arrays = source.examples.get(chosen_env(source, env), (None, {}))
        if sample is None or not arrays:
            raise NothingToPlot("no run finished")
        name, settings = f"one run of {sample.name}", sample.setup.all_settings
        policy, q, tests = arrays["policy"], arrays.get("q"), arrays.get("test_returns")
        problem = sample.setup.env.problem or remade_env(sample, policy)
    gamma = settings.get("gamma")
    gamma = gamma if isinstance(gamma, float) else DEFAULT_GAMMA
    return Learned(name, policy, q, gamma, problem, tests)
