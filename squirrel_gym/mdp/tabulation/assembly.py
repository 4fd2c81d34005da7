"""From the situations that were found to a table of numbered states."""

from collections import defaultdict
from collections.abc import Hashable
from functools import partial
from typing import Any

import numpy as np

from ..table import Floats, Table, offsets_of
from .findings import carried_over, hidden_state
from .graph import Graph, Situation
from .likeness import behaviour, refine
from .runner import Outcome, Outcomes, Rows, Runner


class Assembly:
    """If the observation is Markov, it is the state. Else `reveal` tells look-alikes apart."""

    def __init__(self, runner: Runner, graph: Graph, reveal: bool) -> None:
        self._runner, self._graph = runner, graph
        self._classes = {situation: situation.observation for situation in graph.rows}
        self.is_revealed = self._is_hiding(reveal)
        if self.is_revealed:
            self._tell_apart()
        numbering = runner.observations.numbering
        self.keeps_numbering = numbering is not None and not self.is_revealed
        self._numbers: dict[Hashable, int] = {}
        #: One of the situations that each state stands for.
        self.examples: dict[int, Situation] = {}
        rows = {self._state(situation): situation for situation in graph.rows}
        merged = {state: self._merged(situation) for state, situation in rows.items()}
        self.n_states = numbering.size if numbering and self.keeps_numbering else len(self._numbers)
        self.table, self.start = self._table(merged), self._start()
        self.step_limit = min(filter(None, (graph.cutoff, graph.step_limit)), default=None)

    def goal_states(self) -> list[int] | None:
        """None unless the state that an episode ends in tells whether it was a success."""
        verdicts: dict[int, set[bool]] = defaultdict(set)
        is_known = False
        for situation, outcome in self._graph.steps():
            is_known |= outcome.success is not None
            if self._graph.terminates(outcome):
                verdicts[self._target(situation, outcome)].add(bool(outcome.success))
            elif outcome.success:
                return None
        is_known &= not self._graph.times_success
        if not is_known or any(len(each) > 1 for each in verdicts.values()):
            return None
        return [state for state, each in verdicts.items() if True in each]

    def _is_hiding(self, reveal: bool) -> bool:
        graph = self._graph
        alike: dict[int, dict[Situation, Rows]] = defaultdict(dict)
        for situation, rows in graph.rows.items():
            alike[situation.observation][situation] = rows

        def where(outcome: Outcome) -> Hashable:
            return outcome.observation, graph.terminates(outcome)

        for group in alike.values():
            if len(group) > 1 and (error := hidden_state(self._runner, group, where)):
                if reveal:
                    return True
                raise error
        return False

    def _tell_apart(self) -> None:
        graph, sources = self._graph, defaultdict(list)
        for situation, outcome in graph.steps():
            sources[graph.after(situation, outcome)].append(situation)

        def signature(situation: Situation) -> Hashable:
            return behaviour(graph.rows[situation], partial(self._place, situation))

        refine(self._classes, sources, signature)

    def _place(self, situation: Situation, outcome: Outcome) -> Hashable:
        """The class that an outcome leads to, or a place in which no action is ever taken."""
        if not self.is_revealed:
            return outcome.observation
        after = None if outcome.ends else self._classes.get(self._graph.after(situation, outcome))
        ending = outcome.observation, self._graph.terminates(outcome), bool(outcome.success)
        return ending if after is None else after

    def _number(self, place: Any, example: Situation) -> int:
        state: int = self._numbers.setdefault(
            place, place if self.keeps_numbering else len(self._numbers)
        )
        self.examples.setdefault(state, example)
        return state

    def _state(self, situation: Situation) -> int:
        return self._number(self._classes[situation], situation)

    def _target(self, situation: Situation, outcome: Outcome) -> int:
        return self._number(self._place(situation, outcome), self._graph.after(situation, outcome))

    def _merged(self, situation: Situation) -> list[dict[tuple[int, float, bool], float]]:
        merged = []
        for row in self._graph.rows[situation]:
            merged.append(chances := defaultdict[tuple[int, float, bool], float](float))
            for outcome, chance in (row or {}).items():
                target = self._target(situation, outcome)
                chances[target, outcome.reward, self._graph.terminates(outcome)] += chance
        return list(map(dict, merged))

    def _table(self, merged: dict[int, list[dict[tuple[int, float, bool], float]]]) -> Table:
        """A state in which no action is ever taken ends the episode, and pays nothing."""
        n_states, n_actions = self.n_states, self._runner.actions.size
        counts, acts_as = np.ones((n_states, n_actions), np.int64), None
        outcomes: list[tuple[float, int, float, bool]] = []
        for state, rows in sorted(merged.items()):
            if not all(rows):
                if acts_as is None:
                    acts_as = np.tile(np.arange(n_actions), (n_states, 1))
                acts_as[state, [not row for row in rows]] = [*map(bool, rows)].index(True)
                rows = [rows[action] for action in acts_as[state]]
            counts[state] = list(map(len, rows))
            outcomes += ((chance, *rest) for row in rows for rest, chance in row.items())
        per_state = counts.sum(axis=1)
        is_found = np.isin(np.arange(n_states), list(merged)).repeat(per_state)
        size, itself = len(is_found), np.arange(n_states, dtype=np.uint32).repeat(per_state)
        columns: Any = np.ones(size), itself, np.zeros(size), np.ones(size, np.bool_)
        for column, found in zip(columns, zip(*outcomes, strict=True), strict=True):
            column[is_found] = found
        return Table(n_states, n_actions, offsets_of(counts.ravel()), *columns, acts_as)  # type: ignore[call-arg]

    def _start(self) -> Floats:
        def chances(kind: Outcomes) -> Floats:
            states = [self._state(Situation(*outcome[:2])) for outcome in kind]
            return np.bincount(states, list(kind.values()), self.n_states).astype(np.float64)

        first, *others = kinds = self._graph.starts
        start = chances(first)
        if not all(np.allclose(chances(other), start, rtol=1e-9, atol=0) for other in others):
            raise carried_over(self._runner, [next(iter(kind)).inner for kind in kinds])
        return start
