"""An env sampled from its table, draw for draw as the env itself would."""

import copy

import numpy as np

from ..mdp.memo import remembered
from ..mdp.problem import Problem
from ..mdp.stepping import action_number
from ..mdp.table import Floats, Integers, Table

_OUTCOME = np.dtype([("reward", "f8"), ("next_state", "u4"), ("terminated", "u4")])
_MAX_SHARED_OUTCOMES = 4


def table_world(problem: Problem, seed: int) -> "TableWorld":
    def make() -> TableWorld:
        odds = _shared_odds(problem.table)
        return TableWorld(problem) if odds is None else SharedOddsWorld(problem, odds)

    world = copy.copy(remembered("world", problem.table, problem.start, problem.step_limit, make))
    world.rng = np.random.Generator(np.random.PCG64(seed))
    return world


class TableWorld:
    """Picks the first outcome whose cumulative probability exceeds a draw, or else outcome 0."""

    rng: np.random.Generator

    def __init__(self, problem: Problem) -> None:
        table = problem.table
        self.n_actions, self.step_limit = table.n_actions, problem.step_limit
        starts = np.flatnonzero(problem.start)
        self.start_bounds = problem.start[starts].cumsum()
        self.starts = np.append(starts, 0).astype(np.uint32)
        self.offsets, self.probability = table.offsets, table.probability
        order = self._outcome_order(table)
        outcomes = np.zeros(len(table.reward[order]), _OUTCOME)
        for name in ("reward", "next_state", "terminated"):
            outcomes[name] = getattr(table, name)[order]
        # Two views of the same records, so that one outcome lies in one line of the cache.
        self.rewards, self.words = outcomes.view(np.float64), outcomes.view(np.uint32)

    def _outcome_order(self, table: Table) -> Integers | slice:
        return slice(None)

    def reset(self) -> int:
        draw, low, count = self.rng.random(), 0, len(self.start_bounds)
        while count > 1:  # a binary search without branches, which a processor could not guess
            half = count >> 1
            low += half * int(self.start_bounds[low + half - 1] <= draw)
            count -= half
        low += int(self.start_bounds[low] <= draw)
        return int(self.starts[low])

    def step(self, state: int, action: int) -> tuple[int, float, bool, bool]:
        index = self.pick(state * self.n_actions + action_number(action), self.rng.random())
        next_state, terminated = self.words[4 * index + 2], self.words[4 * index + 3]
        return int(next_state), float(self.rewards[2 * index]), bool(terminated), False

    def pick(self, pair: int, draw: float) -> int:
        first, last = int(self.offsets[pair]), int(self.offsets[pair + 1])
        bound, passed = 0.0, 0
        for outcome in range(first, last):
            bound += self.probability[outcome]
            passed += bound <= draw
        return first + passed if first + passed < last else first


class SharedOddsWorld(TableWorld):
    """For tables in which every action has the same odds, as in the mazes and on the lakes.

    The draw then picks the outcome's number without waiting for the agent to choose.
    """

    def __init__(self, problem: Problem, odds: Floats) -> None:
        self.n_outcomes = len(odds)
        nth = np.arange(_MAX_SHARED_OUTCOMES + 1)
        #: Where the outcomes lie that a draw picks by passing so many bounds.
        self.firsts = np.where(nth < len(odds), nth, 0) * (len(problem.table.offsets) - 1)
        self.bounds = np.append(odds.cumsum(), [np.inf] * (_MAX_SHARED_OUTCOMES - len(odds)))
        super().__init__(problem)

    def _outcome_order(self, table: Table) -> Integers:
        """Outcome 0 of every pair, then outcome 1 of every pair, and so on."""
        nth = table.offsets[:-1] + np.arange(self.n_outcomes)[:, None]
        return np.ravel(np.minimum(nth, table.offsets[1:] - 1))

    def pick(self, pair: int, draw: float) -> int:
        passed = 0
        for outcome in range(_MAX_SHARED_OUTCOMES):
            passed += self.bounds[outcome] <= draw
        return pair + int(self.firsts[passed])


def _shared_odds(table: Table) -> Floats | None:
    """The probabilities of every pair that has more than one outcome, if they are all alike."""
    counts = np.diff(table.offsets)
    width = int(counts.max())
    if width == 1:
        return np.ones(1)
    if width > _MAX_SHARED_OUTCOMES or ((counts > 1) & (counts < width)).any():
        return None
    rows = table.probability[(counts == width).repeat(counts)].reshape(-1, width)
    return rows[0] if (rows == rows[0]).all() else None
