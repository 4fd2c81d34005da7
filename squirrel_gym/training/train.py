"""Training one agent on one env."""

import copy
import warnings
from collections.abc import Mapping
from functools import partial
from typing import Any

from ..global_random import caller_paused
from ..mdp.making import EnvLike, as_problem, reset_options_of
from ..mdp.policies import as_probabilities
from ..mdp.problem import Problem
from ..mdp.table import Floats
from ..mdp.table_record import TableRecord
from ..mdp.traits import lasting_traits
from ..plugins.budget import Budget
from ..plugins.contract import (
    Agent,
    complete_settings,
    defaults_of,
    merge_settings,
    unless_a_setting,
    with_table_copied,
)
from ..plugins.discovery import AgentLike, agent_name, find_agent
from ..plugins.origins import Origin, note_origin
from ..progress import progress_bar
from .checkpoints import DEFAULT_CHECKPOINTS, train_with_checkpoints
from .diagnosis import TrainingWarning, diagnose
from .learners import check_fit, check_learner, describe
from .live_run import LiveRun
from .measures import Measure, Measurements
from .regret import regret_finder
from .runs import Run, versions


def train(
    agent: AgentLike | Agent,
    env: EnvLike,
    *,
    episodes: int | None = None,
    total_steps: int | None = None,
    seed: int = 0,
    engine: str = "auto",
    checkpoints: int = 0,
    measure: Measure | None = None,
    progress: bool | None = None,
    reset_options: Mapping[str, Any] | None = None,
    settings: Mapping[str, Any] | None = None,
    **more_settings: Any,
) -> Run:
    """Train an agent on an env.

    Args:
        agent: A name, `module:Class`, `file.py:Class` or a class. Or an agent object, such as
            `run.learner`, which goes on learning in place while its schedules start again.
        env: An id, `file.py:Class`, `module:Class` or an instance.
        episodes: Episodes of training; 10,000 unless `total_steps` is given.
        total_steps: Steps of training, in place of episodes. Checkpoints, and schedules that are
            shares of the run, then follow steps. The last step truncates its episode.
        seed: Seeds the env, and a new agent's own stream.
        engine: "auto" compiles the agent, or at least samples the env from its table, wherever that
            gives the same bits as stepping the env. "stepwise" forces stepping, and "compiled"
            raises instead of falling back to Python.
        checkpoints: How many times the greedy policy is scored along the way.
        measure: Is given the agent at each checkpoint, of which there are then 20 by default, and
            returns a dict of numbers or arrays. The run's `measures` stacks them.
        progress: Whether to show a progress bar. None shows one in terminals and notebooks.
        reset_options: Given to every `reset` as its `options`. The env is then stepped, unless
            they only choose the start of a maze or a TableEnv.
        settings: The agent's settings, for names that `train` uses itself, such as `episodes`.
        **more_settings: Its other settings, as in `alpha=0.1`.

    Returns:
        The finished run. Each of its `notes` is also given as a TrainingWarning.

    Example:
        >>> run = sg.train("q-learning", "SquirrelMaze-v0", episodes=10_000, seed=0)
        >>> score = sg.evaluate(run)
        >>> score.mean_return, score.ceiling
        (210.0, 210.0)
    """
    if isinstance(agent, AgentLike):
        name, cls = agent_name(agent), find_agent(agent)
        known = partial(defaults_of, cls)
        settings = merge_settings(settings, more_settings, known)
        settings = with_table_copied(cls, settings)
        reset_options = unless_a_setting("reset_options", reset_options, known, settings)
        measure = unless_a_setting("measure", measure, known, settings)
        total_steps = unless_a_setting("total_steps", total_steps, known, settings)
        problem = as_problem(env, reset_options)
        sizes = problem.states.size, problem.actions.size
        origin = Origin(name, complete_settings(cls, settings), sizes, problem.step_limit)
        trainee: object = cls
    else:
        settings = merge_settings(settings, more_settings, tuple)
        check_learner(agent, settings)
        problem = as_problem(env, reset_options)
        check_fit(agent, problem)
        origin, trainee = describe(agent, problem), agent
    budget = Budget.of(episodes, total_steps)
    measurements = None if measure is None else Measurements(measure)
    if measurements and checkpoints == 0:
        checkpoints = DEFAULT_CHECKPOINTS
    options = copy.deepcopy(dict(reset_options or reset_options_of(problem)))
    _ = problem.traits  # read now, before training can change the env
    with caller_paused():
        live = LiveRun(trainee, problem, budget, seed, engine, settings, bool(measurements))
        with progress_bar(budget.unit.title(), budget.size, progress) as report:
            history = train_with_checkpoints(live, problem, checkpoints, report, measurements)
        run = _finished_run(live, history, measurements, origin, problem, seed, options)
    note_origin(run.learner, origin)
    for note in run.notes:
        warnings.warn(note, TrainingWarning, stacklevel=2)
    return run


def _finished_run(
    live: LiveRun,
    history: Floats,
    measurements: Measurements | None,
    origin: Origin,
    problem: Problem,
    seed: int,
    reset_options: dict[str, Any],
) -> Run:
    policy, q = live.policy(), live.q()
    as_probabilities(
        policy, problem.states.size, problem.actions.size, problem.step_limit
    )  # checks it
    return Run(
        policy=policy,
        q=q,
        returns=live.loop.returns,
        lengths=live.loop.lengths,
        checkpoints=history,
        agent=origin.name,
        settings=dict(origin.settings),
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
        measures=measurements.stacked() if measurements else {},
        total_steps=live.budget.total_steps,
        learner=live.agent,
        find_regret=regret_finder(live.loop, problem),
    )
