"""What happens in a worker: a few seeds of one setup are trained and scored."""

import io
import time
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from ..compiler.failures import CompileError
from ..global_random import caller_paused
from ..mdp.evaluation import evaluate, expect
from ..mdp.policies import uniform_policy
from ..mdp.problem import Problem
from ..mdp.solving import DEFAULT_GAMMA, solve
from ..mdp.table import Floats
from ..plugins.contract import complete_settings
from ..plugins.tracebacks import describe
from ..training.checkpoints import RETURN, STEPS, train_with_checkpoints
from ..training.live_run import LiveRun
from .choices import Pickled

CURVE_POINTS = 100


@dataclass(frozen=True)
class Job:
    agent: Pickled
    settings: dict[str, Any]
    env: Pickled
    episodes: int
    checkpoints: int
    engine: str
    seeds: list[int]
    #: Whether to return the first seed's policy and values, for plots.
    with_example: bool


class Outcome(NamedTuple):
    """`curves` holds the binned training returns and then the checkpoints, as float64."""

    seed: int
    facts: dict[str, Any]
    curves: bytes = b""
    example: bytes | None = None


def failure(seed: int, reason: str) -> Outcome:
    return Outcome(seed, {"error": reason})


def bin_starts(episodes: int) -> Any:
    """The first episode of each bin of a training curve."""
    bins = min(CURVE_POINTS, episodes)
    return np.arange(bins) * episodes // bins


@caller_paused()
def run_job(job: Job) -> list[Outcome]:
    # Opened for each job: all versions of a notebook's class unpickle into the same object.
    outcomes, open_agent = [], cache(job.agent.open)
    for seed in job.seeds:
        try:
            outcomes.append(_run(job, open_agent(), seed))
        except (Exception, SystemExit) as error:
            if isinstance(error, CompileError) and job.engine == "compiled":
                raise
            outcomes.append(failure(seed, describe(error)))
    return outcomes


def _run(job: Job, cls: type, seed: int) -> Outcome:
    started = time.perf_counter()
    # Stepping can change an env, so each use opens a fresh copy, if it needs one at all.
    problem, scored_on = (_kept_problem(job.env).detached(job.env.open) for _ in range(2))
    live = LiveRun(cls, problem, job.episodes, seed, job.engine, job.settings)
    history = train_with_checkpoints(live, problem, job.checkpoints)
    policy, returns = live.policy(), live.loop.returns
    score = evaluate(policy, scored_on, seed=seed)
    gamma = complete_settings(cls, job.settings).get("gamma", DEFAULT_GAMMA)
    facts = {
        "mean_return": score.mean_return,
        "success_rate": score.success_rate,
        "mean_length": score.mean_length,
        "ceiling": score.ceiling,
        "exact": score.exact,
        "steps": int(live.loop.lengths.sum()),
        **_time_to_learn(history, job.env, gamma),
        "engine": live.engine,
        "seconds": time.perf_counter() - started,
    }
    if live.fallback:
        facts["fallback"] = live.fallback
    starts = bin_starts(job.episodes)
    curve = np.add.reduceat(returns, starts) / np.diff(starts, append=job.episodes)
    example = None
    if job.with_example and seed == job.seeds[0]:
        file, q = io.BytesIO(), live.q()
        np.savez(file, **{"policy": policy} | ({} if q is None else {"q": q}))  # type: ignore[arg-type]
        example = file.getvalue()
    return Outcome(seed, facts, np.append(curve, history).astype("<f8").tobytes(), example)


@lru_cache(maxsize=16)
def _kept_problem(env: Pickled) -> Problem:
    """Kept between jobs, for its table and its ceiling."""
    return Problem(env.open()).detached(env.open)


def _time_to_learn(history: Floats, env: Pickled, gamma: Any) -> dict[str, Any]:
    known = len(history) and not _kept_problem(env).why_stepped and isinstance(gamma, float)
    mark = _near_optimal_return(env, gamma) if known else None
    if mark is None:
        return {"reached_95": None, "steps_to_95": None}
    steps = history[history[:, RETURN] >= mark, STEPS]
    return {"reached_95": len(steps) > 0, "steps_to_95": int(steps[0]) if len(steps) else None}


@lru_cache(maxsize=16)
def _near_optimal_return(env: Pickled, gamma: float) -> float | None:
    """95% of the way from the random policy's return to that of the optimum for `gamma`."""
    problem = _kept_problem(env)
    try:
        best = expect(solve(problem, gamma).policy, problem).mean_return
    except ValueError:
        return None
    floor = expect(uniform_policy(problem.states.size, problem.actions.size), problem).mean_return
    return floor + 0.95 * (best - floor)
