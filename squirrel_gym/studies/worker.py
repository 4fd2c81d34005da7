"""What happens in a worker: it opens its copies, checks them, and runs a batch."""

import os
import uuid
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..mdp.problem import Problem
from ..plugins.budget import Budget
from ..training.live_run import LiveRun
from ..user_code.quiet import quietly
from ..user_code.tracebacks import describe
from .choices import Pickled
from .identity import Identity, digest, identify_env
from .outcomes import Batch, Materials, Outcome, run_batch
from .reads import Reads, noting
from .surroundings import Surroundings, note_new_modules, outdated_module

# No study has this seed, so a run that kills its worker cannot do so in every trial as well.
_TRIAL_SEED, _TRIAL_EPISODES, _TRIAL_STEPS = 2**36, 10, 300
_IMPORT = uuid.uuid4().hex


def this_process() -> str:
    return f"{_IMPORT} {os.getpid()}"


@dataclass(frozen=True)
class Job:
    study: str
    caller: str
    #: Given only to workers that are ours to change.
    surroundings: Surroundings | None
    agent: Pickled
    settings: Pickled
    env: Pickled
    #: The settings for a trial, if one is wanted.
    trial_settings: Pickled | None
    batch: Batch


class Answer(NamedTuple):
    outcomes: list[Outcome]
    #: The digest of each file that the agent or the env has read.
    reads: dict[str, str]
    trial: str | None = None
    #: Why the worker ran nothing.
    objection: str | None = None


def run_trial(materials: Materials, budget: Budget) -> str:
    """A digest of the opening steps of a run, which is the same wherever the code is the same."""
    with quietly(), materials.borrowed():
        try:
            cls, settings = materials.fresh_class(), materials.fresh_settings()
            problem = materials.fresh_problem()
            live = LiveRun(cls, problem, budget, _TRIAL_SEED, "stepwise", settings)
            mark = _TRIAL_STEPS if budget.in_steps else _TRIAL_EPISODES
            live.advance(min(budget.size, mark), _TRIAL_STEPS)
            loop = live.loop
            found = (
                loop.returns[: loop.episode],
                loop.lengths[: loop.episode],
                loop.total,
                loop.state,
            )
            # In single precision, since another processor may round the last bit otherwise.
            arrays = (np.asarray(each, np.float32) for each in (*found, live.policy(), live.q()))
            return digest(*(array.tobytes() for array in arrays))
        except (Exception, SystemExit) as error:
            return type(error).__name__


class _UnfitError(Exception):
    """This worker would not do what the caller's process does."""


@dataclass
class _Pair:
    """What this worker has found out about an agent on an env."""

    reads: Reads = field(default_factory=Reads)
    trial: str | None = None


def run_job(job: Job) -> Answer:
    try:
        pair = _join_study(job).setdefault((job.agent.name, job.env.name), _Pair())
        with noting(pair.reads):
            outcomes = run_batch(_open_and_try(job, pair), job.batch)
        return Answer(outcomes, pair.reads.files(), pair.trial)
    except _UnfitError as error:
        return Answer([], {}, objection=str(error))
    finally:
        note_new_modules()


_studies: dict[str, dict[tuple[str, str], _Pair]] = {}


def _join_study(job: Job) -> dict[tuple[str, str], _Pair]:
    if (pairs := _studies.get(job.study)) is None:
        if job.surroundings:
            job.surroundings.adopt()
        if job.caller != this_process() and (file := outdated_module()):
            raise _UnfitError(f"a worker holds an older version of {file}")
        _studies.clear()
        pairs = _studies[job.study] = {}
    return pairs


def _open_and_try(job: Job, pair: _Pair) -> Materials:
    try:
        materials = _with_settings(job.settings, job)
        if job.trial_settings and pair.trial is None:
            pair.trial = run_trial(_with_settings(job.trial_settings, job), job.batch.budget)
    except _UnfitError:
        raise
    except (Exception, SystemExit) as error:
        raise _UnfitError(f"a worker could not open it ({describe(error)})") from error
    return materials


def _with_settings(pickled: Pickled, job: Job) -> Materials:
    materials, settings = _materials(job.agent, job.env), pickled.open()
    code = Identity(settings)
    _insist(code.digest == pickled.digest, "settings")
    return replace(
        materials,
        fresh_settings=pickled.source(settings),
        backups=[*materials.backups, code.backup],
    )


@lru_cache(maxsize=16)
def _materials(agent: Pickled, env: Pickled) -> Materials:
    cls = agent.open()
    code = Identity(cls, [cls])
    _insist(code.digest == agent.digest, "agent")
    problem = _problem(env)
    # Stepping can change an env, so each use opens a fresh copy, if it needs one at all.
    return Materials(agent.source(cls), dict, lambda: problem.detached(env.open), [code.backup])


@lru_cache(maxsize=16)
def _problem(env: Pickled) -> Problem:
    """Kept between jobs, for its table and its ceiling."""
    problem = Problem(env.open())
    _insist(identify_env(problem)[0] == env.digest, "env")
    return problem.detached(env.open)


def _insist(is_same: bool, what: str) -> None:
    if not is_same:
        raise _UnfitError(f"a worker's copy of the {what} differs from the one in this process")
