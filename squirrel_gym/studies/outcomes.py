"""Training and scoring a few seeds of one setup, in whatever process."""

import io
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..compiler.backup import Backup
from ..compiler.failures import CompileError
from ..global_random import caller_paused
from ..mdp.evaluation import evaluate
from ..mdp.policies import counts_steps
from ..mdp.problem import Problem
from ..mdp.solving import DEFAULT_GAMMA
from ..mdp.table import Floats
from ..plugins.budget import Budget
from ..plugins.contract import complete_settings
from ..training.checkpoints import RETURN, STEPS, train_with_checkpoints
from ..training.lanes import LANES, gains_from_lanes, train_in_lanes
from ..training.live_run import LiveRun
from ..training.regret import regret_finder
from ..user_code.tracebacks import describe
from .bins import binned
from .identity import digest
from .imports import noting_imports
from .landmarks import near_optimal_return, random_return

_INCIDENTAL = ("seconds", "engine", "fallback")


class Batch(NamedTuple):
    budget: Budget
    checkpoints: int
    engine: str
    seeds: list[int]
    #: Whether to return the policy and values of the first run that finishes, for plots.
    with_example: bool


@dataclass(frozen=True)
class Materials:
    """What runs are made from. Each finds them as they were at first."""

    fresh_class: Callable[[], type]
    fresh_settings: Callable[[], dict[str, Any]]
    fresh_problem: Callable[[], Problem]
    backups: list[Backup]
    #: Whether the agent's code and settings reach nothing that can change, and are as they were.
    share_nothing: Callable[[], bool]

    @contextmanager
    def borrowed(self) -> Iterator[None]:
        try:
            with noting_imports():
                yield
        finally:
            for backup in self.backups:
                backup.restore()


class Outcome(NamedTuple):
    """`curves` holds the binned training returns and then the checkpoints, as float64."""

    seed: int
    facts: dict[str, Any]
    curves: bytes = b""
    example: bytes | None = None

    @property
    def failed(self) -> bool:
        return "error" in self.facts

    @property
    def has_varied(self) -> bool:
        """Whether its training episodes differed in return."""
        return bool(self.facts.get("varied"))

    def repeats(self, other: "Outcome") -> bool:
        if self.failed or other.failed:
            return self.failed == other.failed
        # As text, in which NaN equals NaN.
        ours, theirs = (
            {name: str(fact) for name, fact in each.facts.items() if name not in _INCIDENTAL}
            for each in (self, other)
        )
        return (ours, self.curves) == (theirs, other.curves)


def failure(seed: int, reason: str) -> Outcome:
    return Outcome(seed, {"error": reason})


def as_archive(arrays: dict[str, Any]) -> bytes:
    file = io.BytesIO()
    np.savez(file, **arrays)
    return file.getvalue()


@caller_paused()
def run_batch(materials: Materials, batch: Batch) -> list[Outcome]:
    outcomes: list[Outcome] = []
    in_lanes = materials.share_nothing()
    while waiting := batch.seeds[len(outcomes) :]:
        wants_example = batch.with_example and all(each.failed for each in outcomes)
        # Groups of equal size, since a nearly empty one gains little.
        size = math.ceil(len(waiting) / math.ceil(len(waiting) / LANES)) if in_lanes else 1
        group = batch._replace(seeds=waiting[:size], with_example=wants_example)
        try:
            with materials.borrowed():
                outcomes += _run(materials, group)
        except (Exception, SystemExit) as error:
            if size > 1:  # one at a time, each run gets its own result or error
                in_lanes = False
            elif isinstance(error, CompileError) and batch.engine == "compiled":
                raise
            else:
                outcomes.append(failure(waiting[0], describe(error)))
    return outcomes


def _run(materials: Materials, batch: Batch) -> list[Outcome]:
    """Make the first seed's run and, if they can take turns, those of the others with it."""
    started = time.perf_counter()
    cls, settings = materials.fresh_class(), materials.fresh_settings()
    problem = materials.fresh_problem()
    first = LiveRun(
        cls, problem, batch.budget, batch.seeds[0], batch.engine, settings, n_lanes=LANES
    )
    runs = [first]
    if len(batch.seeds) > 1 and gains_from_lanes(first):
        runs += map(first.sibling, batch.seeds[1:])
        histories = train_in_lanes(runs, problem, batch.checkpoints)
    else:
        histories = [train_with_checkpoints(first, problem, batch.checkpoints)]
    gamma = complete_settings(cls, settings).get("gamma", DEFAULT_GAMMA)
    outcomes = [
        _outcome(
            live, history, materials.fresh_problem(), gamma, batch.with_example and live is first
        )
        for live, history in zip(runs, histories, strict=True)
    ]
    if len(runs) > 1 and not (materials.share_nothing() and first.generators.is_unused()):
        raise RuntimeError("the runs changed something that they share")
    for outcome in outcomes:
        outcome.facts["seconds"] = (time.perf_counter() - started) / len(runs)
    return outcomes


def _outcome(
    live: LiveRun, history: Floats, problem: Problem, gamma: Any, with_example: bool
) -> Outcome:
    policy, q, returns = live.policy(), live.q(), live.loop.returns
    score = evaluate(policy, problem, seed=live.seed, progress=False)
    arrays = {"policy": policy} | ({} if q is None else {"q": q})
    find_regret = regret_finder(live.loop, problem)
    facts = {
        "mean_return": score.mean_return,
        "success_rate": score.success_rate,
        "mean_length": score.mean_length,
        "ceiling": score.ceiling,
        "exact": score.exact,
        "random_return": None if problem.why_stepped else random_return(problem),
        "episodes": len(returns),
        "steps": int(live.loop.lengths.sum()),
        "regret": float(find_regret()[-1]) if find_regret else None,
        **_time_to_learn(
            history, problem, gamma, counts_steps(policy.shape, *live.loop.visits.shape)
        ),
        "engine": live.engine,
        "varied": bool(returns.min() < returns.max()),
        "learned": digest(*(array.tobytes() for array in arrays.values()))[:16],
    }
    if live.fallback:
        facts["fallback"] = live.fallback
    curve = binned(returns, live.loop.lengths, live.budget, problem.step_limit)
    example = as_archive(arrays | {"visits": live.loop.visits}) if with_example else None
    return Outcome(live.seed, facts, np.append(curve, history).astype("<f8").tobytes(), example)


def _time_to_learn(history: Floats, problem: Problem, gamma: Any, by_step: bool) -> dict[str, Any]:
    mark = None
    if len(history) and not problem.why_stepped and (by_step or isinstance(gamma, float)):
        mark = near_optimal_return(problem, None if by_step else gamma)
    if mark is None:
        return {"reached_95": None, "steps_to_95": None}
    steps = history[history[:, RETURN] >= mark, STEPS]
    return {"reached_95": len(steps) > 0, "steps_to_95": int(steps[0]) if len(steps) else None}
