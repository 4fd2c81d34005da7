"""The highest mean return that any policy can earn within a number of steps."""

from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from ..progress import progress_bar
from .backups import Backups
from .problem import Problem
from .table import ROUNDING, Floats, Table

# For each table, by steps, start and gamma.
_known: WeakKeyDictionary[Table, dict[tuple[int, bytes, float], float]] = WeakKeyDictionary()
# Below this many backups of an outcome, a shortcut saves nothing.
_LITTLE_WORK = 10_000_000
# Stands for minus infinity, which times a chance of 0 would be NaN.
_NO_WAY = -1e200


def ceiling(problem: Problem, gamma: float = 1.0, progress: bool | None = False) -> float:
    """The highest mean return within the step limit."""
    return best_return(problem.table, problem.start, problem.step_limit, gamma, progress)


def best_return(
    table: Table, start: Floats, steps: int, gamma: float = 1.0, progress: bool | None = False
) -> float:
    known, key = _known.setdefault(table, {}), (steps, start.tobytes(), gamma)
    if key not in known:
        is_certain = len(table.next_state) == table.n_states * table.n_actions
        values = None
        if is_certain and gamma == 1 and steps * len(table.next_state) > _LITTLE_WORK:
            values = _by_best_ways(table, start, steps)
        if values is None:
            values = _by_backward_induction(table, start, steps, gamma, progress)
        known[key] = float((start * values).sum())
    return known[key]


def _by_backward_induction(
    table: Table, start: Floats, steps: int, gamma: float, progress: bool | None
) -> Floats:
    backups = Backups(table, gamma, in_place=False, start=start)
    with progress_bar("Ceiling", steps, progress) as report:
        backups.repeat(steps, 1e-15 * table.smallest_reward, report)
    return backups.values


def _by_best_ways(table: Table, start: Floats, steps: int) -> Floats | None:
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
    return totals if quickest and -quickest.values[starts].min() <= steps else None


def _best_ways(table: Table, start: Floats, steps: int) -> Backups | None:
    """None if the totals are slow to settle, as when a loop pays."""
    backups = Backups(table, 1.0, in_place=True, start=start)
    backups.values[:] = _NO_WAY
    return backups if backups.repeat(steps // 8, 0.0) else None
