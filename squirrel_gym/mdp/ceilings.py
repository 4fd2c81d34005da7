"""The highest mean return that any policy can earn within a number of steps."""

from dataclasses import replace

import numpy as np

from ..progress import progress_bar
from .backups import Backups
from .expectation import push
from .memo import remembered
from .problem import Problem
from .table import ROUNDING, Floats, Integers, Table

# Below these many backups of an outcome, the two shortcuts save nothing.
_LITTLE_WORK, _MUCH_WORK = 10**7, 10**9
# Just beyond rounding, this discount makes progress beat dawdling. It can hide a share of 2e-14 of
# the largest value for each step.
_ALMOST_1 = 1 - 2e-14
# Stands for minus infinity, which times a chance of 0 would be NaN.
_NO_WAY = -1e200


def ceiling(problem: Problem, gamma: float = 1.0, progress: bool | None = False) -> float:
    """The highest mean return within the step limit."""
    return best_return(problem.table, problem.start, problem.step_limit, gamma, progress)


def best_return(
    table: Table, start: Floats, steps: int, gamma: float = 1.0, progress: bool | None = False
) -> float:
    def find() -> float:
        found, size = None, len(table.next_state)
        if gamma == 1 and size == table.n_states * table.n_actions and steps * size > _LITTLE_WORK:
            found = _by_best_ways(table, start, steps)
        elif gamma == 1 and steps * size > _MUCH_WORK:
            found = _by_stationary_optimum(table, start, steps, progress)
        if found is None:
            found = by_backward_induction(table, start, steps, gamma, progress)
        return found

    return remembered(("ceiling", gamma), table, start, steps, find)


def by_backward_induction(
    table: Table, start: Floats, steps: int, gamma: float = 1.0, progress: bool | None = False
) -> float:
    backups = Backups(table, gamma, in_place=False, start=start)
    with progress_bar("Ceiling", steps, progress) as report:
        backups.repeat(steps, 1e-15 * table.smallest_reward, report)
    return float((start * backups.values).sum())


def _by_stationary_optimum(
    table: Table, start: Floats, steps: int, progress: bool | None
) -> float | None:
    """What the optimum with no step limit earns within `steps`, if that proves to be the ceiling.

    Where no optimal value is negative, no policy can earn more than that of its start.
    """
    backups = Backups(table, _ALMOST_1, in_place=True, start=start)
    values, tolerance = backups.values, 1e-15 * table.smallest_reward
    batch, work, most_work = 8, 0, steps // 4

    def greedy() -> Integers:
        return np.asarray(table.action_values(values, _ALMOST_1).argmax(axis=1))

    with progress_bar("Ceiling", most_work, progress) as report:
        while not backups.repeat(batch, tolerance):
            if (work := work + 3 * batch) > most_work:  # perhaps a loop pays
                return None
            backups.follow(table.under(greedy()), 8 * batch, tolerance)
            batch += batch // 4
            report(work)
    if values.min() < 0:
        return None
    earned = push(np.eye(table.n_actions)[greedy()], table, start, steps, progress=progress)
    return earned.mean_return if earned.mean_return >= start @ values else None


def _by_best_ways(table: Table, start: Floats, steps: int) -> float | None:
    """Where each action has one outcome: the totals of the best ways to an ending.

    They are the ceiling if those ways fit within `steps`, and running out of steps pays no more.
    """
    if not (ways := _best_ways(table, start, steps)):
        return None
    totals, starts = ways.values, start > 0
    # An unfinished episode has earned at most its start's total, less that of where it stands.
    finishing_pays = totals[ways.wanted].min() >= 0
    best_step = table.reward.max(where=~table.terminated, initial=-np.inf)
    if not (finishing_pays or steps * best_step <= totals[starts].min()):
        return None
    is_best = table.action_values(totals, 1) >= (totals - ROUNDING * np.abs(totals))[:, None]
    timed = replace(table, reward=np.where(is_best.ravel(), -1.0, _NO_WAY))
    quickest = _best_ways(timed, start, steps)
    fits = quickest and -quickest.values[starts].min() <= steps
    return float((start * totals).sum()) if fits else None


def _best_ways(table: Table, start: Floats, steps: int) -> Backups | None:
    """None if the totals are slow to settle, as when a loop pays."""
    backups = Backups(table, 1.0, in_place=True, start=start)
    backups.values[:] = _NO_WAY
    return backups if backups.repeat(steps // 8, 0.0) else None
