"""Telling a policy that loops from one that is slow, or has nowhere to go."""

import numpy as np
from numpy.typing import ArrayLike

from ..mdp.evaluation import expect
from ..mdp.expectation import Expectation
from ..mdp.policies import uniform_policy
from ..mdp.problem import Problem
from ..mdp.table import Flags, Integers
from .live_run import LiveRun
from .recording import RecordingWorld, changed, inner_problem, model_of_record

_NEARLY_ALL, _NEXT_TO_NONE = 0.9, 1e-3
# A policy that is merely slow gets ten times the step limit to show it, within this many more.
_MOST_EXTRA_STEPS = 1000


def limit_of_loop(live: LiveRun, policy: ArrayLike, problem: Problem) -> int | None:
    """The step limit that `policy` loops until, or None if it is not known to loop.

    An env is never stepped for this: it may count its episodes, record them or show them.
    """
    world, limit = live.loop.world, problem.step_limit
    if not isinstance(world, RecordingWorld):
        return limit if _loops(policy, problem) else None
    if world.truncates:  # perhaps by a limit of its own, which no wrapper shows
        limit = int(live.loop.lengths.max())
    # A vast limit must not make this take longer than training did.
    horizon = min(limit, max(int(live.loop.lengths.sum()), _MOST_EXTRA_STEPS))
    model, actions = model_of_record(world, policy, horizon)
    if _was_seen_to_end(actions, model):
        return None
    # A table also knows the actions that were never tried, and the goals that were never found.
    if inner := inner_problem(world, horizon):
        return limit if _loops(policy, inner) else None
    if world.overflowed or not world.endings:
        return None
    return limit if _loops(actions, model, no_goal=model.table.n_states - 1) else None


def _loops(policy: ArrayLike, problem: Problem, no_goal: int = -1) -> bool:
    """Whether `policy` nearly always meets the step limit, and keeps from a goal within reach."""
    in_time = expect(policy, problem)
    if in_time.unfinished < _NEARLY_ALL:
        return False
    limit, table = problem.step_limit, problem.table
    wins = _winning_outcomes(problem, in_time) & (table.next_state != no_goal)
    goals = np.bincount(table.next_state[wins], minlength=table.n_states) > 0
    patient = changed(problem, goals=goals, step_limit=limit + min(9 * limit, _MOST_EXTRA_STEPS))
    if not _within_reach(wins, patient):
        return False
    success = expect(policy, patient).success_rate or 0
    if success < _NEXT_TO_NONE:
        return True
    if success >= 0.5:
        return False
    # Where every way is slow, a policy that does about as well as chance is not holding back.
    by_chance = expect(uniform_policy(table.n_states, table.n_actions), patient)
    return success < _NEARLY_ALL * (by_chance.success_rate or 0)


def _winning_outcomes(problem: Problem, looping: Expectation) -> Flags:
    table = problem.table
    ends = table.terminated & (table.probability > 0)
    if problem.goals is not None:
        return np.asarray(ends & problem.goals[table.next_state])
    # An ending that pays no more than going on is a failure, as when a pole falls.
    going_on = min(looping.mean_return, looping.mean_return / looping.mean_length)
    return np.asarray(ends & (table.reward > going_on + 1e-9 * abs(going_on)))


def _within_reach(outcomes: Flags, problem: Problem) -> bool:
    """Whether any policy can meet one of `outcomes` within the step limit, by breadth first."""
    table, seen = problem.table, problem.start > 0
    firsts, frontier = table.offsets[:: table.n_actions].astype(np.int64), np.flatnonzero(seen)
    for _ in range(problem.step_limit if outcomes.any() else 0):
        counts = firsts[frontier + 1] - firsts[frontier]
        met = np.arange(counts.sum()) + np.repeat(firsts[frontier + 1] - counts.cumsum(), counts)
        if outcomes[met].any():
            return True
        reached = table.next_state[met[table.onward[met] > 0]]
        frontier = np.unique(reached[~seen[reached]]).astype(np.int64)
        if not len(frontier):
            break
        seen[frontier] = True
    return False


def _was_seen_to_end(actions: Integers, model: Problem) -> bool:
    """Whether the record alone clears a policy. Most stepped runs stop here, and load no numba."""
    table, chance, ended = model.table.under(actions), model.start, 0.0
    ending = table.probability * (table.terminated & (table.next_state != table.n_states - 1))
    for _ in range(min(model.step_limit, _MOST_EXTRA_STEPS)):
        held = chance[table.pair]
        ended += float(held @ ending)
        if ended > 1 - _NEARLY_ALL:
            return True
        moved = np.bincount(table.next_state, held * table.onward, len(chance))
        if np.abs(moved - chance).max() < 1e-9:
            break
        chance = np.asarray(moved, np.float64)
    return False
