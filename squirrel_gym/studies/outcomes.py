"""Training and scoring a few seeds of one setup, in whatever process."""

import io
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
from ..mdp.problem import Problem
from ..mdp.solving import DEFAULT_GAMMA
from ..mdp.table import Floats
from ..plugins.budget import Budget
from ..plugins.contract import complete_settings
from ..training.checkpoints import RETURN, STEPS, train_with_checkpoints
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
    with_example = batch.with_example
    for seed in batch.seeds:
        try:
            with materials.borrowed():
                outcomes.append(_run(materials, batch, seed, with_example))
            with_example = False
        except (Exception, SystemExit) as error:
            if isinstance(error, CompileError) and batch.engine == "compiled":
                raise
            outcomes.append(failure(seed, describe(error)))
    return outcomes


def _run(materials: Materials, batch: Batch, seed: int, with_example: bool) -> Outcome:
    started = time.perf_counter()
    cls, settings, problem = (
        materials.fresh_class(),
        materials.fresh_settings(),
        materials.fresh_problem(),
    )
    live = LiveRun(cls, problem, batch.budget, seed, batch.engine, settings)
    history = train_with_checkpoints(live, problem, batch.checkpoints)
    policy, q, returns = live.policy(), live.q(), live.loop.returns
    score = evaluate(policy, materials.fresh_problem(), seed=seed)
    arrays = {"policy": policy} | ({} if q is None else {"q": q})
    gamma = complete_settings(cls, settings).get("gamma", DEFAULT_GAMMA)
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
        **_time_to_learn(history, problem, gamma),
        "engine": live.engine,
        "varied": bool(returns.min() < returns.max()),
        "learned": digest(*(array.tobytes() for array in arrays.values()))[:16],
        "seconds": time.perf_counter() - started,
    }
    if live.fallback:
        facts["fallback"] = live.fallback
    curve = binned(returns, live.loop.lengths, batch.budget, problem.step_limit)
    example = as_archive(arrays | {"visits": live.loop.visits}) if with_example else None
    return Outcome(seed, facts, np.append(curve, history).astype("<f8").tobytes(), example)


def _time_to_learn(history: Floats, problem: Problem, gamma: Any) -> dict[str, Any]:
    mark = None
    if len(history) and not problem.why_stepped and isinstance(gamma, float):
        mark = near_optimal_return(problem, gamma)
    if mark is None:
        return {"reached_95": None, "steps_to_95": None}
    steps = history[history[:, RETURN] >= mark, STEPS]
    return {"reached_95": len(steps) > 0, "steps_to_95": int(steps[0]) if len(steps) else None}
