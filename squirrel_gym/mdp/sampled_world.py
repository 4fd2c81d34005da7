"""An env sampled from its table by Python, draw for draw as the env itself would."""

import itertools
from bisect import bisect_right
from functools import lru_cache

import numpy as np

from .problem import Problem
from .stepping import action_number

Step = tuple[int, float, bool, bool]

_DRAWS_AT_ONCE, _PAIRS_KEPT = 512, 2**16


class SampledWorld:
    """Python is quickest with its own numbers, so each pair's outcomes become a list when needed.

    A draw picks the first outcome whose cumulative probability exceeds it, or else the first.
    """

    def __init__(self, problem: Problem, rng: np.random.Generator) -> None:
        table, starts = problem.table, np.flatnonzero(problem.start)
        self.n_actions, self.step_limit = table.n_actions, problem.step_limit
        self._start_bounds = problem.start[starts].cumsum().tolist()
        self._starts: list[int] = [*starts.tolist(), 0]
        batches = (rng.random(_DRAWS_AT_ONCE).tolist() for _ in itertools.count())
        self._draws = itertools.chain.from_iterable(batches)

        @lru_cache(_PAIRS_KEPT)
        def choices(pair: int) -> tuple[list[float], list[Step]]:
            span = slice(*table.offsets[pair : pair + 2].tolist())
            columns = (
                each[span].tolist() for each in (table.next_state, table.reward, table.terminated)
            )
            steps = list(zip(*columns, itertools.repeat(False)))
            return table.probability[span].cumsum().tolist(), [*steps, steps[0]]

        self._choices = choices

    def reset(self) -> int:
        return self._starts[bisect_right(self._start_bounds, next(self._draws))]

    def step(self, state: int, action: int) -> Step:
        bounds, steps = self._choices(state * self.n_actions + action_number(action))
        return steps[bisect_right(bounds, next(self._draws))]
