"""Where each env of a vector begins, in a maze that has several starts."""

from collections.abc import Sequence

import numpy as np

from ..maze.rules import Dynamics
from ..mdp.table import Flags, Floats, Integers


class RandomStarts:
    """Picks each start as the single env of that seed would, unless there is slip.

    That takes a stream for each env. With slip the steps differ from a single env's anyway, so the
    generator that all share serves, which is much faster.
    """

    def __init__(self, dynamics: Dynamics, num_envs: int) -> None:
        self._dynamics = dynamics
        self._source: np.random.Generator | None = None
        self._seeds: dict[int, int] = {}
        self._streams: dict[int, np.random.PCG64] = {}
        # A single env spends a number on every step. A stream skips those only when it is needed.
        self._caught_up_at = np.zeros(num_envs, np.int64)

    def seed(
        self, seeds: Sequence[int | None], mask: Flags, clock: int, shared: np.random.Generator
    ) -> None:
        """Seed the envs in `mask`. The others keep their streams, though `shared` is new."""
        self._source = shared
        for env in np.flatnonzero(mask).tolist():
            if (seed := seeds[env]) is not None:
                self._seeds[env], self._caught_up_at[env] = seed, clock
                self._streams.pop(env, None)

    def pick(
        self, mask: Flags, clock: int, shared: np.random.Generator, replaces_step: bool = False
    ) -> Integers:
        """A start for each env in `mask`, at the time `clock`, and 0 for the others."""
        envs, starts = np.flatnonzero(mask), np.zeros(len(mask), np.int64)
        if self._dynamics.rules.slip:
            draws = shared.random(len(envs))
        else:
            steps = clock - replaces_step - self._caught_up_at[envs]
            self._caught_up_at[envs] = clock
            draws = self._draws(envs.tolist(), steps.tolist(), shared)
        starts[envs] = self._dynamics.pick_starts(draws)
        return starts

    def _draws(self, envs: list[int], steps: list[int], shared: np.random.Generator) -> Floats:
        if shared is not self._source:  # the user has assigned a generator
            self._source, self._seeds, self._streams = shared, {}, {}
        draws = np.empty(len(envs))
        for index, (env, skipped) in enumerate(zip(envs, steps, strict=True)):
            if env not in self._streams:
                seed = self._seeds.get(env)
                self._streams[env] = np.random.PCG64(
                    shared.integers(2**63) if seed is None else seed
                )
                skipped *= seed is not None
            draws[index] = np.random.Generator(self._streams[env].advance(skipped)).random()
        return draws
