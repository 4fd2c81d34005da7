"""Saying why a run went wrong, when the evidence is there."""

import copy
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..mdp.evaluation import Expectation, expect
from ..mdp.policies import uniform_policy
from ..mdp.problem import Problem
from ..mdp.table import Flags, Floats, Integers, Table
from .live_run import LiveRun, RecordingWorld

_NEARLY_ALL, _NEXT_TO_NONE = 0.9, 1e-3
# A policy that is merely slow gets ten times the step limit to show it, within this many more.
_MOST_EXTRA_STEPS = 1000


class TrainingWarning(UserWarning):
    """A run finished, but probably not as its user hoped."""


def diagnose(live: LiveRun, policy: ArrayLike, q: Floats | None, problem: Problem) -> list[str]:
    notes = [live.fallback] if live.fallback else []
    loop, epsilon = live.loop, live.epsilon()
    if not loop.rewarded:
        notes.append(
            "no reward was ever seen, so there was nothing to learn from. Train for more episodes, "
            "raise the step limit, or explore further (a high initial_q, or the model-based agent)"
        )
    if epsilon is not None and epsilon >= _NEARLY_ALL:
        notes.append(
            f"exploration is still near 1 at the end (epsilon {epsilon:.3g}), so the agent has "
            'hardly used what it learned. Let it fall sooner, as in epsilon="linear:1,0.1,80%"'
        )
    if q is not None and not np.isfinite(q).all():
        notes.append(
            f"{np.count_nonzero(~np.isfinite(q))} action values became non-finite. Check the "
            "rewards and the update rule, and lower alpha or gamma"
        )
    if np.ndim(policy) == 1 and (limit := _limit_of_loop(live, policy, problem)):
        notes.append(
            f"the learned policy loops until the step limit of {limit}. Either it "
            "needs more training, or the rewards favour a loop: `squirrel-gym solve` tells which"
        )
    return notes


def _limit_of_loop(live: LiveRun, policy: ArrayLike, problem: Problem) -> int | None:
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
    model, actions = _model_of_record(world, policy, horizon)
    if _was_seen_to_end(actions, model):
        return None
    # A table also knows the actions that were never tried, and the goals that were never found.
    if inner := _inner_problem(world, horizon):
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
    patient = _changed(problem, goals=goals, step_limit=limit + min(9 * limit, _MOST_EXTRA_STEPS))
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


def _model_of_record(world: RecordingWorld, policy: ArrayLike, limit: int) -> tuple[Problem, Any]:
    """The env as training saw it, and `policy` in its numbering.

    It has the states that were seen, and a last one in which untried actions end the episode.
    """
    outcomes = np.array(list(world.outcomes), np.int64)
    counts, totals = np.array(list(world.outcomes.values()), np.float64).T
    states = np.unique([*world.starts, *np.unique(outcomes[:, [0, 2]])])
    size, n_actions = len(states) + 1, world.n_actions
    origin, target = states.searchsorted(outcomes[:, 0]), states.searchsorted(outcomes[:, 2])
    pair = origin * n_actions + outcomes[:, 1]
    tries = np.bincount(pair, counts, size * n_actions)
    untried = np.flatnonzero(tries == 0)
    pairs = np.append(pair, untried)
    order = pairs.argsort(kind="stable")

    def column(seen: Any, otherwise: float) -> Any:
        return np.append(seen, np.full(len(untried), otherwise))[order]

    table = Table(
        n_states=size,
        n_actions=n_actions,
        offsets=np.append(0, np.bincount(pairs).cumsum()).astype(np.uint32),
        probability=column(counts / tries[pair], 1),
        next_state=column(target, size - 1).astype(np.uint32),
        reward=column(totals / counts, 0),
        terminated=column(outcomes[:, 3], 1) != 0,
    )
    start = np.array([*(world.starts[state] for state in states.tolist()), 0.0])
    goals = None
    if any(success is not None for success in world.endings.values()):
        goals = np.array([*(bool(world.endings.get(state)) for state in states.tolist()), False])
    parts = {"table": table, "start": start / start.sum(), "goals": goals, "step_limit": limit}
    return _changed(world.problem, **parts), np.append(np.asarray(policy)[states], 0)


def _inner_problem(world: RecordingWorld, limit: int) -> Problem | None:
    """The env without its wrappers, if it has a table that allows every step that was seen."""
    outer = world.problem
    try:
        inner = Problem(outer.base)
        table, start, goals = inner.table, inner.start, inner.goals
    except Exception:  # training did without all of these, so a fault in one must not end the run
        return None
    if (table.n_states, table.n_actions) != (outer.states.size, outer.actions.size):
        return None
    for (state, action, next_state, terminated), (count, total) in world.outcomes.items():
        pair = state * table.n_actions + action
        rewards = [
            table.reward[way]
            for way in range(table.offsets[pair], table.offsets[pair + 1])
            if table.next_state[way] == next_state and table.terminated[way] == terminated
        ]
        if not rewards:
            return None
        # With no goals to go by, rewards decide which endings count.
        slack = 1e-6 * abs(total / count)
        if goals is None and not min(rewards) - slack <= total / count <= max(rewards) + slack:
            return None
    return _changed(inner, step_limit=limit) if start[list(world.starts)].all() else None


def _changed(problem: Problem, **parts: object) -> Problem:
    """A copy for `expect`, with another table, start, goals or step limit."""
    other = copy.copy(problem)
    vars(other).update(parts)
    return other
