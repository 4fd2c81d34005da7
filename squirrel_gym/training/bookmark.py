"""A point to which a run can be put back."""

import random

import numpy as np

from ..compiler.backup import Backup
from ..global_random import GlobalRandom
from ..plugins.fingerprint import Scope
from ..plugins.loop import Loop


class Bookmark:
    """Holds all of the agent, the loop's counts, and the generators. A stepped env is not held."""

    def __init__(self, loop: Loop, generators: GlobalRandom) -> None:
        self._loop, self._generators, self._counts = loop, generators, dict(vars(loop))
        parts = loop.agent, loop.visits, getattr(loop.world, "rng", None)
        self._backup = Backup(Scope(type(loop.agent)), parts)
        self._sets = [(each, list(each)) for each in self._backup.sets]
        with generators:
            self._global_states = np.random.get_state(legacy=False), random.getstate()

    @property
    def reorders_sets(self) -> bool:
        return any(items for _, items in self._sets)

    def rebuild_sets(self) -> None:
        """A set's order comes from its history, which no copy keeps. This gives it a known one."""
        for each, items in self._sets:
            each.clear()
            each.add(0)
            each.pop()  # `pop` goes on from where it last took an item, even after `clear`
            each.clear()
            each.update(items)

    def restore(self) -> Loop:
        loop = self._loop
        self._backup.restore()
        self.rebuild_sets()
        vars(loop).update(self._counts)
        loop.returns[loop.episode :] = loop.lengths[loop.episode :] = 0
        with self._generators:
            np.random.set_state(self._global_states[0])
            random.setstate(self._global_states[1])
        return loop
