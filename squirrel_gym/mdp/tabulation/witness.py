"""Holding a table against real episodes, with real random numbers."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np

from ..spaces import numbering
from ..table import Flags, Floats, Integers, Table
from .bench import Bench
from .texts import text_of

_LONGEST_EPISODE = 20_000
# If the table is right, a count is this unlikely once in 10^13 times (Chernoff's bound).
_SURPRISE = 30
_RESET = -1


class Witness:
    """Sees only what an agent would. Of states that look alike, it keeps all in mind."""

    def __init__(
        self,
        bench: Bench,
        table: Table,
        number: Callable[[Any], int | None],
        looks: Integers | None = None,
        start: Floats | None = None,
        step_limit: int | None = None,
        rests: Flags | None = None,
    ) -> None:
        """`number` numbers an observation, and `looks` gives that number for each state.

        Given the states in which it `rests`, the table is the env's own `P`. That says nothing of
        truncation, and need not end the episode on the way to such a state.
        """
        self._bench, self._table, self._number = bench, table, number
        self._looks = np.arange(table.n_states) if looks is None else looks
        self._start, self._limit, self._rests = start, step_limit, rests
        self._starts: dict[int, list[int]] = defaultdict(list)
        for state in range(table.n_states) if start is None else np.flatnonzero(start).tolist():
            self._starts[self._looks.item(state)].append(state)
        self._actions = numbering(bench.env.action_space)
        self._chooser = np.random.default_rng(0).spawn(1)[0]  # apart from the env's stream
        #: For each pair, or a reset: how often each set of outcomes came up.
        self._tallies: dict[int, Counter[tuple[int, ...]]] = defaultdict(Counter)

    def objection(self, steps: int) -> str | None:
        """What happened within about so many `steps` that the table does not allow."""
        seed = {"seed": 0}
        with self._bench.borrowed():
            while steps > 0:
                observation, _ = self._bench.reset(**seed)
                if not (states := self._starts.get(self._number(observation))):  # type: ignore[arg-type]
                    return f"reset gave {text_of(observation)}, which is no start in the table"
                if self._start is not None:
                    self._tallies[_RESET][tuple(states)] += 1
                length, objection = self._episode(states, self._limit or min(steps, 1000))
                if objection:
                    return objection
                steps, seed = steps - length, {}
        return self._unlikely_count()

    def _episode(self, states: list[int], most_steps: int) -> tuple[int, str | None]:
        table = self._table
        for length in range(1, min(most_steps, _LONGEST_EPISODE) + 1):
            legal = np.flatnonzero(table.legal[states[0]])
            action = legal.item(self._chooser.integers(len(legal)))
            step = self._bench.env.step(self._actions.element(action))
            observation, reward, terminated, truncated, _ = step
            ends, is_last = bool(terminated or truncated), length == self._limit
            pairs = [state * table.n_actions + action for state in states]
            fitting = self._fitting(pairs, self._number(observation), float(reward))
            if not (is_last or (truncated and self._rests is not None)):
                fitting = [outcome for outcome in fitting if self._may_end(outcome, ends)]
                if len(pairs) == 1:
                    self._tallies[pairs[0]][tuple(fitting)] += 1
            is_late = is_last and not ends and length != self._bench.step_limit
            if is_late or not fitting:
                return length, (
                    f"in step {length}, action {self._actions.element(action)} in state "
                    f"{states[0]} led to {text_of(observation)}, paid {float(reward):g} and "
                    f"{'ended' if ends else 'did not end'} the episode, which the table rules out"
                )
            if ends:
                break
            states = sorted({table.next_state.item(outcome) for outcome in fitting})
        return length, None

    def _fitting(self, pairs: list[int], look: int | None, reward: float) -> list[int]:
        table = self._table
        return [
            outcome
            for pair in pairs
            for outcome in range(table.offsets.item(pair), table.offsets.item(pair + 1))
            if self._looks.item(table.next_state.item(outcome)) == look
            and math.isclose(table.reward.item(outcome), reward, rel_tol=1e-9, abs_tol=1e-15)
        ]

    def _may_end(self, outcome: int, ends: bool) -> bool:
        rests = self._rests is not None and self._rests[self._table.next_state[outcome]]
        return bool(rests or self._table.terminated[outcome] == ends)

    def _unlikely_count(self) -> str | None:
        for pair, tally in self._tallies.items():
            chances: Any = self._start if pair == _RESET else self._table.probability
            total = tally.total()
            for outcomes, count in tally.items():
                if _surprise(count, total, chance := chances[list(outcomes)].sum()) > _SURPRISE:
                    state, action = divmod(pair, self._table.n_actions)
                    what = "reset" if pair == _RESET else f"action {action} in state {state}"
                    return (
                        f"an outcome of {what} came up {count} times in {total}, but has the "
                        f"chance {chance:.4g} in the table"
                    )
        return None


def _surprise(count: int, total: int, chance: float) -> float:
    sides = (count, chance), (total - count, 1 - chance)
    return sum(n * math.log(n / total / max(p, 1e-300)) for n, p in sides if n)
