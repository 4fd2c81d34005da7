"""Scoring the greedy policy at points along a run."""

import math
from collections.abc import Callable

import numpy as np

from ..mdp.evaluation import expect
from ..mdp.problem import Problem
from ..mdp.table import Floats
from ..validation import check_integer
from .live_run import LiveRun
from .measures import Measurements

EPISODE, STEPS, RETURN, EPSILON = range(4)
DEFAULT_CHECKPOINTS, MAX_CHECKPOINTS = 20, 10_000


def marks_of(size: int, count: int) -> list[int]:
    """Where checkpoints fall in a budget: closer together early on, where learning is quickest."""
    count = check_integer("checkpoints", count, 0, MAX_CHECKPOINTS)
    return sorted({-(-size * i * i // count**2) for i in range(1, count + 1)})


class History:
    """A row for each checkpoint of one run. What is unknown is NaN."""

    def __init__(self, live: LiveRun, problem: Problem) -> None:
        self._live, self._problem = live, problem
        self._rows: list[tuple[float, float, float, float]] = []
        self._scored, self._score = b"", math.nan
        self._episodes = self._steps = 0

    def add_row(self) -> None:
        live, loop = self._live, self._live.loop
        if not self._problem.why_stepped and (policy := live.policy()).tobytes() != self._scored:
            self._scored, self._score = policy.tobytes(), expect(policy, self._problem).mean_return
        self._steps += int(loop.lengths[self._episodes : loop.episode].sum())
        self._episodes, epsilon = loop.episode, live.epsilon()
        epsilon = math.nan if epsilon is None else epsilon
        self._rows.append((loop.episode, self._steps + loop.length, self._score, epsilon))

    def to_array(self) -> Floats:
        return np.array(self._rows, np.float64).reshape(-1, 4)


def train_with_checkpoints(
    live: LiveRun,
    problem: Problem,
    count: int,
    report: Callable[[int], None] | None = None,
    measurements: Measurements | None = None,
) -> Floats:
    """Finish the run, and return its history."""
    history = History(live, problem)
    for mark in marks_of(live.budget.size, count):
        live.run_until(mark, report)
        history.add_row()
        if measurements:
            live.lend(measurements.take)
        if report:
            report(mark)
    live.run_until(live.budget.size, report)
    return history.to_array()
