"""Where actions can lead, whatever their chances and rewards."""

import numpy as np

from ..jit import cached_jit
from .table import Flags, Integers, Table


class Graph:
    """A table's possible steps. Sets of actions are given as a flag for each state and action."""

    def __init__(self, table: Table) -> None:
        chances = table.sum_by_pair(table.probability - table.onward)
        #: The actions that can end the episode.
        self.ending: Flags = chances.reshape(table.n_states, -1) > 0
        # The pairs that can lead to a state are `_sources[_offsets[state] : _offsets[state + 1]]`.
        possible = table.onward > 0
        arrivals = table.next_state[possible]
        self._sources = table.pair[possible][arrivals.argsort(kind="stable")]
        self._offsets = np.append(0, np.bincount(arrivals, minlength=table.n_states).cumsum())

    def first_steps(self, allowed: Flags, targets: Flags) -> Integers:
        """For each state, an `allowed` action on a shortest way to take one of `targets`, or -1."""
        needed = np.ones(len(allowed), np.int64)
        return _search_back(self._offsets, self._sources, allowed.copy(), targets & allowed, needed)

    def lasting(self, allowed: Flags) -> Flags:
        """The `allowed` actions after which, whatever happens, there is always another."""
        # Strike out each action that can lead to a state with none left.
        left, needed = allowed.copy(), allowed.sum(axis=1)
        stuck = np.zeros_like(allowed)
        stuck[needed == 0, 0] = True
        _search_back(self._offsets, self._sources, left, stuck, np.maximum(needed, 1))
        return left


@cached_jit
def _search_back(
    offsets: Integers, sources: Integers, unvisited: Flags, targets: Flags, needed: Integers
) -> Integers:
    """Search breadth first from `targets`, against the direction of the steps.

    A state is reached once `needed[state]` of its actions have been visited. Returns the last of
    them for each state, or -1, and clears the visited actions in `unvisited`.
    """
    n_states, n_actions = unvisited.shape
    found, flags = np.full(n_states, -1), unvisited.reshape(-1)
    queue, done, queued = np.empty(len(flags), np.int64), 0, 0
    for pair in np.flatnonzero(targets):
        flags[pair], queue[queued], queued = False, pair, queued + 1
    while done < queued:
        state, action = divmod(queue[done], n_actions)
        done += 1
        needed[state] -= 1
        if needed[state] == 0:
            found[state] = action
            for index in range(offsets[state], offsets[state + 1]):
                if flags[sources[index]]:
                    flags[sources[index]], queue[queued], queued = False, sources[index], queued + 1
    return found
