"""The compiled inner loops of solving and scoring."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..jit import cached_jit
from .table import ROUNDING, Flags, Floats, Indices, Integers, Table

# States are backed up in blocks, and a block is skipped while nothing that it leads to has changed.
BLOCK = 32
# Below this many states, finding the reachable ones costs more than backing up the others.
_FEW_STATES = 4096


def passes_at_once(table: Table) -> int:
    """Compiled code does not see Ctrl-C, so it gets a fraction of a second's work at a time."""
    return max(1, 50_000_000 // len(table.next_state))


class Backups:
    """Repeats the Bellman backup over all states, starting from values of zero."""

    def __init__(
        self, table: Table, gamma: float, *, in_place: bool, start: Floats | None = None
    ) -> None:
        """In place, values converge sooner. Otherwise n passes give the best n-step return.

        Given the chances of each `start`, states that can never be reached may be left out.
        """
        self.table, self.gamma = table, gamma
        self.wanted = np.ones(table.n_states, np.bool_)
        if start is not None and table.n_states > _FEW_STATES:
            by_state = table.offsets[:: table.n_actions].copy()
            self.wanted[:] = start > 0
            _mark_reachable(by_state, table.next_state, table.onward, self.wanted)
        self.values = np.zeros(table.n_states)
        self._updated = self.values if in_place else self.values.copy()
        firsts = table.offsets[: -1 : BLOCK * table.n_actions]
        self._lowest = np.minimum.reduceat(table.next_state, firsts) // BLOCK
        self._highest = np.maximum.reduceat(table.next_state, firsts) // BLOCK
        self._stale = np.ones(len(firsts), np.bool_)
        self.batch = passes_at_once(table)

    def repeat(
        self, times: int, tolerance: float, report: Callable[[int], None] | None = None
    ) -> bool:
        """Make `times` passes. Stop early, and return True, once no value moves by `tolerance`."""
        table = self.table
        arguments: tuple[Any, ...] = (
            *(table.offsets, table.next_state, table.onward, table.expected_reward),
            self.values,
            self._updated,
            self.wanted,
            self._stale,
            self._lowest,
            self._highest,
            np.empty(len(self._stale) + 1, np.int64),
            self._updated is self.values,
            self.gamma,
        )
        for done in range(0, times, self.batch):
            if report:
                report(done)
            # A pass's direction goes by its number, so that it changes even in batches of one.
            if _back_up(*arguments, done, min(done + self.batch, times), tolerance):  # type: ignore[call-arg]
                return True
        return False

    def refresh(self) -> None:
        """Make the next pass visit every block."""
        self._stale[:] = True


@cached_jit
def _back_up(
    offsets: Indices,
    next_state: Indices,
    onward: Floats,
    expected_reward: Floats,
    values: Floats,
    updated: Floats,
    wanted: Flags,
    stale: Flags,
    lowest: Indices,
    highest: Indices,
    moved: Integers,
    in_place: bool,
    gamma: float,
    first_pass: int,
    last_pass: int,
    tolerance: float,
) -> bool:
    n_states, n_blocks = len(values), len(stale)
    n_actions, one = np.uint64(len(expected_reward) // n_states), np.uint64(1)
    for count in range(first_pass, last_pass):
        # Changing direction carries news across the table both ways.
        first, last, step = (n_blocks - 1, -1, -1) if count % 2 else (0, n_blocks, 1)
        for block in range(first, last, step):
            moved[block + 1] = 0
            if not stale[block]:
                continue
            size = BLOCK if block < n_blocks - 1 else n_states - block * BLOCK
            for index in range(size):
                # Unsigned indices spare numba its check for negative ones.
                state = np.uint64(block * BLOCK + (index if step > 0 else size - 1 - index))
                if not wanted[state]:
                    continue
                best, pair = -np.inf, state * n_actions
                outcome = np.uint64(offsets[pair])
                for _ in range(n_actions):
                    future, stop = 0.0, offsets[pair + one]
                    while True:  # every pair has at least one outcome
                        future += onward[outcome] * values[next_state[outcome]]
                        outcome += one
                        if outcome == stop:
                            break
                    value = expected_reward[pair] + gamma * future
                    best, pair = value if value > best else best, pair + one
                change = abs(best - values[state])
                moved[block + 1] |= change > tolerance and change > ROUNDING / 4 * abs(best)
                updated[state] = best
        moved[0] = 0
        for block in range(n_blocks):
            moved[block + 1] += moved[block]
            if stale[block] and not in_place:
                end = (block + 1) * BLOCK if block < n_blocks - 1 else n_states
                for each in range(np.uint64(block * BLOCK), np.uint64(end)):
                    values[each] = updated[each]
        if moved[n_blocks] == 0:
            return True
        for block in range(n_blocks):
            stale[block] = moved[highest[block] + 1] > moved[lowest[block]]
    return False


@cached_jit
def _mark_reachable(offsets: Indices, next_state: Indices, onward: Floats, seen: Flags) -> None:
    """Extend `seen` to all the states that it leads to. `offsets` has an entry a state."""
    pending = [state for state in range(len(seen)) if seen[state]]
    while pending:
        state = pending.pop()
        for outcome in range(offsets[state], offsets[state + 1]):
            if onward[outcome] > 0 and not seen[next_state[outcome]]:
                seen[next_state[outcome]] = True
                pending.append(next_state[outcome])


@cached_jit
def push_forward(
    offsets: Indices,
    next_state: Indices,
    probability: Floats,
    terminated: Flags,
    expected_reward: Floats,
    goals: Flags,
    policy: Floats,
    chance: Floats,
    steps: int,
    negligible: float,
    discount: float,
    gamma: float,
    rewards: Floats,
    earned: Floats,
    occupied: Indices,
    reached: Indices,
    held: Floats,
    had: Floats,
) -> tuple[float, float, float, float]:
    """Advance `chance`, the probability of being in each state, by `steps` steps of `policy`.

    `policy` has rows of probabilities for each step; the last ones serve from then on.
    Returns the expected reward (worth `discount` in the first step), successes and steps taken
    meanwhile. Only states that can be occupied are visited, so one path through a huge maze costs
    no more than its length. A chance of `negligible` or less is dropped.

    Unless it is empty, `earned` holds the mean return so far in each state, and then the mean and
    the chance of all finished episodes. Whenever two shares of episodes meet, the gap between their
    means adds to the variance of the return, which is returned last.

    The last four arrays are room to work in, each one longer than `chance`. Numba would take most
    of a second to compile the making of them.
    """
    n_policies, n_states, n_actions = policy.shape
    n_occupied = n_reached = 0
    for state in range(n_states):
        reached[n_reached] = state
        n_reached += chance[state] > 0
    reward = successes = length = variance = 0.0
    spreads = len(earned) > 0
    for step in range(steps):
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
        discount *= gamma
        if n_reached == 0:
            break
    return reward, successes, length, variance
