"""Training one agent on one env."""

import copy
import warnings
from collections.abc import Mapping
from typing import Any

from ..global_random import caller_paused
from ..mdp.making import EnvLike, as_problem, reset_options_of
from ..mdp.policies import as_probabilities
from ..mdp.problem import Problem
from ..mdp.table import Floats
from ..mdp.table_record import TableRecord
from ..mdp.traits import lasting_traits
from ..plugins.contract import complete_settings, defaults_of, merge_settings
from ..plugins.discovery import AgentLike, agent_name, find_agent
from ..progress import progress_bar
from .checkpoints import train_with_checkpoints
from .diagnosis import TrainingWarning, diagnose
from .live_run import DEFAULT_EPISODES, LiveRun
from .runs import Run, versions


def train(
    agent: AgentLike,
    env: EnvLike,
    *,
    episodes: int = DEFAULT_EPISODES,
    seed: int = 0,
    engine: str = "auto",
    checkpoints: int = 0,
    progress: bool | None = None,
    reset_options: Mapping[str, Any] | None = None,
    settings: Mapping[str, Any] | None = None,
    **more_settings: Any,
) -> Run:
    """Train an agent on an env.

    Args:
        agent: A name, `module:Class`, `file.py:Class` or a class.
        env: An id, `file.py:Class`, `module:Class` or an instance.
        episodes: Episodes of training.
        seed: Seeds the env, and a stream of the agent's own.
        engine: "auto" compiles wherever that gives the same bits as stepping the env. "stepwise"
            forces stepping, and "compiled" raises instead of falling back to it.
        checkpoints: How many times the greedy policy is scored along the way.
        progress: Whether to show a progress bar. None shows one in terminals and notebooks.
        reset_options: Given to every `reset` as its `options`. The env is then stepped, unless
            they only choose the start of a TableEnv.
        settings: The agent's settings, for names that `train` uses itself, such as `episodes`.
        **more_settings: Its other settings, as in `alpha=0.1`.

    Returns:
        The finished run. Each of its `notes` is also given as a TrainingWarning.
    """
    cls = find_agent(agent)
    settings = merge_settings(settings, more_settings, lambda: defaults_of(cls))
    if reset_options is not None and "reset_options" in defaults_of(cls).keys() - settings.keys():
        settings["reset_options"], reset_options = reset_options, None  # the agent's, by its name
    problem = as_problem(env, reset_options)
    options = copy.deepcopy(dict(reset_options or reset_options_of(problem)))
    _ = problem.traits  # read now, before training can change the env
    with caller_paused():
        live = LiveRun(cls, problem, episodes, seed, engine, settings)
        with progress_bar("Episodes", episodes, progress) as report:
            history = train_with_checkpoints(live, problem, checkpoints, report)
        run = _finished_run(live, history, agent_name(agent), problem, seed, settings, options)
    for note in run.notes:
        warnings.warn(note, TrainingWarning, stacklevel=2)
    return run


def _finished_run(
    live: LiveRun,
    history: Floats,
    name: str,
    problem: Problem,
    seed: int,
    settings: Mapping[str, Any],
    reset_options: dict[str, Any],
) -> Run:
    policy, q = live.policy(), live.q()
    as_probabilities(policy, problem.states.size, problem.actions.size)  # checks it
    return Run(
        policy=policy,
        q=q,
        returns=live.loop.returns,
        lengths=live.loop.lengths,
        checkpoints=history,
        agent=name,
        settings=complete_settings(type(live.agent), settings),
        seed=int(seed),
        env_id=problem.env_id,
        env_args=dict(problem.arguments),
        wrappers=[kind.__name__ for kind in problem.changing_wrappers],
        step_limit=problem.step_limit,
        engine=live.engine,
        why_stepwise=live.why_stepwise,
        notes=diagnose(live, policy, q, problem),
        versions=versions(),
        env_traits=lasting_traits(problem),
        reset_options=reset_options,
        env_table=TableRecord.of(problem),
        visits=live.loop.visits,
    )
