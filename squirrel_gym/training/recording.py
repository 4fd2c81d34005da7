"""A tally of the steps of an env that has no trusted table, and the tables that it bears out."""

import copy
from collections import Counter
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..mdp.problem import Problem
from ..mdp.stepping import SteppedWorld, action_number
from ..mdp.table import Table
from ..mdp.traits import has_plain_table
from ..mdp.trust import why_table_misleads

# Bounds the memory, at about 50 MB, that an env with very many outcomes can take.
_MOST_OUTCOMES = 200_000


class RecordingWorld(SteppedWorld):
    """Keeps a tally of its steps, so that a policy can be judged without stepping the env again."""

    def __init__(self, problem: Problem, seed: int) -> None:
        super().__init__(problem, seed)
        self.starts: Counter[int] = Counter()
        #: For each (state, action, next state, terminated): how often, and the total reward.
        self.outcomes: dict[tuple[int, int, int, bool], list[float]] = {}
        #: For each state that an episode ended in, whether that was a success, if known.
        self.endings: dict[int, bool | None] = {}
        self.truncates = self.overflowed = False

    def reset(self) -> int:
        state = super().reset()
        self.starts[state] += 1
        return state

    def step(self, state: int, action: int) -> tuple[int, float, bool, bool]:
        next_state, reward, terminated, truncated = result = super().step(state, action)
        outcome = state, action_number(action), next_state, terminated
        if tally := self.outcomes.get(outcome):
            tally[0] += 1
            tally[1] += reward
        elif len(self.outcomes) < _MOST_OUTCOMES:
            self.outcomes[outcome] = [1, reward]
        else:
            self.overflowed = True
        if terminated and not self.overflowed and not self.endings.get(next_state):
            self.endings[next_state] = None
            with suppress(Exception):  # training does not rest on the env's word on success
                self.endings[next_state] = self.succeeded(next_state)
        self.truncates |= truncated
        return result


def model_of_record(world: RecordingWorld, policy: ArrayLike, limit: int) -> tuple[Problem, Any]:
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
    return changed(world.problem, **parts), np.append(np.asarray(policy)[states], 0)


def inner_problem(world: RecordingWorld, limit: int) -> Problem | None:
    """The env without its wrappers, if it has a table that allows every step that was seen."""
    outer = world.problem
    # Reading any other kind of table could change the env.
    if not has_plain_table(outer.base) or why_table_misleads(outer.base):
        return None
    try:
        inner = Problem(outer.base)
        table, start, goals = inner.published_table, inner.start, inner.goals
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
    return (
        changed(inner, table=table, step_limit=limit) if start[list(world.starts)].all() else None
    )


def changed(problem: Problem, **parts: object) -> Problem:
    """A copy for `expect`, with another table, start, goals or step limit."""
    other = copy.copy(problem)
    vars(other).update(parts)
    return other
