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


def train_with_checkpoints(
    live: LiveRun,
    problem: Problem,
    count: int,
    report: Callable[[int], None] | None = None,
    measurements: Measurements | None = None,
) -> Floats:
    """Finish the run, and return a row for each checkpoint. What is unknown is NaN.

    Checkpoints lie closer together early on, where learning is quickest.
    """
    count = check_integer("checkpoints", count, 0, MAX_CHECKPOINTS)
    size = live.budget.size
    marks = sorted({-(-size * i * i // count**2) for i in range(1, count + 1)})
    rows, scored, score, steps, done = [], b"", math.nan, 0, 0
    for mark in marks:
        live.run_until(mark, report)
        if not problem.why_stepped and (policy := live.policy()).tobytes() != scored:
            scored, score = policy.tobytes(), expect(policy, problem).mean_return
        loop, epsilon = live.loop, live.epsilon()
        steps, done = steps + loop.lengths[done : loop.episode].sum(), loop.episode
        rows.append((done, steps + loop.length, score, math.nan if epsilon is None else epsilon))
        if measurements:
            live.lend(measurements.take)
        if report:
            report(mark)
    live.run_until(size, report)
    return np.array(rows, np.float64).reshape(-1, 4)
