"""The compiled inner loops of solving."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..jit import cached_jit
from .table import ROUNDING, Flags, Floats, Indices, Integers, Table

# States are backed up in blocks, and a block is skipped while nothing that it leads to has changed.
BLOCK = 32
# Below this many states, finding the reachable ones costs more than backing up the others.
_FEW_STATES = 4096
# Compiled code does not see Ctrl-C, so it gets a fraction of a second's work at a time.
OUTCOMES_AT_ONCE = 50_000_000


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
        self.batch = max(1, OUTCOMES_AT_ONCE // len(table.next_state))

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

    def follow(self, chosen: Table, times: int, tolerance: float) -> None:
        """Make passes over one policy's table, which is cheaper than weighing every action."""
        follower = Backups(chosen, self.gamma, in_place=True)
        follower.wanted[:], follower.values[:] = self.wanted, self.values
        follower.repeat(times, tolerance)
        self.values[:] = follower.values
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
