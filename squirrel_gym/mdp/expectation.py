"""What a policy earns on a table, found by pushing the chance of each state forward."""

import math
from typing import Any, NamedTuple

import numpy as np

from ..jit import cached_jit
from ..progress import progress_bar
from .table import Flags, Floats, Indices, Table

# After so many, there is a pause for Ctrl-C and for putting the states in order.
OUTCOMES_AT_ONCE = 10_000_000


class Expectation(NamedTuple):
    mean_return: float
    success_rate: float | None
    mean_length: float
    #: The chance that the episode is still going at the step limit.
    unfinished: float
    #: Of the return; NaN unless it was asked for.
    variance: float


def push(
    rows: Floats,
    table: Table,
    start: Floats,
    limit: int,
    *,
    goals: Flags | None = None,
    gamma: float = 1.0,
    with_variance: bool = False,
    progress: bool | None = False,
) -> Expectation:
    """Follow the chance of each state for `limit` steps, acting by `rows` of probabilities."""
    earned = np.zeros(table.n_states + 2 if with_variance else 0)
    outcomes = table.offsets, table.next_state, table.probability, table.terminated
    counted = np.zeros(table.n_states, np.bool_) if goals is None else goals
    chance, size, sums = start.copy(), table.n_states + 1, np.zeros(4)
    (starts,), reached = chance.nonzero(), np.empty(size, np.uint32)
    step, count, reached[: len(starts)] = 0, len(starts), starts
    by_step = rows[None] if rows.ndim == 2 else rows
    before: Any = *outcomes, table.expected_reward, counted, by_step, chance, reached
    after: Any = limit, table.negligible_chance, OUTCOMES_AT_ONCE, gamma, table.reward, earned
    room = np.empty(size, np.uint32), np.empty(size), np.empty(size)
    with progress_bar("Scoring", limit, progress) as report:
        while count and step < limit:
            step, count, *parts = _push_forward(*before, count, step, *after, *room)  # type: ignore[call-arg]
            sums += parts
            reached[:count].sort()  # in order, states lie side by side in memory
            report(step)
    total, successes, length, variance = sums.tolist()
    success_rate = None if goals is None else min(successes, 1.0)
    variance = variance + _variance_at_the_end(chance, earned) if with_variance else math.nan
    return Expectation(total, success_rate, length, float(chance.sum()), variance)


def _variance_at_the_end(chance: Floats, earned: Floats) -> float:
    """That among the mean returns of the finished episodes and of those still in each state."""
    weights = np.append(chance, earned[-1])
    means, weights = earned[:-1][weights > 0], weights[weights > 0]
    gaps = means - means[0]
    return float(weights @ (gaps - np.average(gaps, weights=weights)) ** 2)


@cached_jit
def _push_forward(
    offsets: Indices,
    next_state: Indices,
    probability: Floats,
    terminated: Flags,
    expected_reward: Floats,
    goals: Flags,
    policy: Floats,
    chance: Floats,
    reached: Indices,
    n_reached: int,
    step: int,
    last_step: int,
    negligible: float,
    most_work: int,
    gamma: float,
    rewards: Floats,
    earned: Floats,
    occupied: Indices,
    held: Floats,
    had: Floats,
) -> tuple[int, int, float, float, float, float]:
    """Advance `chance`, the probability of being in each state, from `step` towards `last_step`.

    `policy` has rows of probabilities for each step; the last ones serve from then on.
    Only the first `n_reached` states in `reached` have a chance, so one path through a huge maze
    costs no more than its length. A chance of `negligible` or less is dropped. It pauses for Ctrl-C
    after a while, and returns the new `step` and `n_reached`, and the expected reward, successes
    and steps taken meanwhile.

    Unless it is empty, `earned` holds the mean return so far in each state, and then the mean and
    the chance of all finished episodes. Whenever two shares of episodes meet, the gap between their
    means adds to the variance of the return, which is returned last.

    The last three arrays are room to work in, each one longer than `chance`. Numba would take most
    of a second to compile the making of them.
    """
    n_policies, n_states, n_actions = policy.shape
    discount, work = gamma**step, 0
    reward = successes = length = variance = 0.0
    spreads = len(earned) > 0
    while step < last_step and n_reached > 0 and work < most_work:
        n_occupied, n_reached, now = n_reached, 0, step if step < n_policies else n_policies - 1
        for i in range(n_occupied):
            occupied[i], held[i], chance[reached[i]] = reached[i], chance[reached[i]], 0.0
            if spreads:
                had[i] = earned[occupied[i]]
        for i in range(n_occupied):
            length += held[i]
            for action in range(n_actions):
                weight = held[i] * policy[now, occupied[i], action]
                if weight == 0:
                    continue
                pair = np.uint64(occupied[i] * n_actions + action)
                reward += discount * weight * expected_reward[pair]
                for outcome in range(offsets[pair], offsets[pair + np.uint64(1)]):
                    share, target = weight * probability[outcome], next_state[outcome]
                    if spreads and share > negligible:
                        place = n_states if terminated[outcome] else np.int64(target)
                        before = earned[n_states + 1] if terminated[outcome] else chance[target]
                        total, part = had[i] + discount * rewards[outcome], share / (before + share)
                        gap = total - earned[place]
                        variance += before * part * gap * gap
                        earned[place] = earned[place] + part * gap if before else total
                        earned[n_states + 1] += share if terminated[outcome] else 0.0
                    if terminated[outcome]:
                        successes += share if goals[target] else 0.0
                    elif share > negligible:
                        reached[n_reached] = target
                        n_reached += chance[target] == 0
                        chance[target] += share
        discount, step = discount * gamma, step + 1
        work += n_occupied * len(next_state) // n_states
    return step, n_reached, reward, successes, length, variance
