"""The observations and actions in which a user's dict, function or DataFrame speaks of an env."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from .adapters import adapter_for
from .adapters.adapter import DOWN, LEFT, RIGHT, UP
from .problem import Problem
from .spaces import numbering
from .table_env import TableEnv

_DIRECTIONS = {
    word: move
    for move, words in {
        RIGHT: "right r east e →",
        LEFT: "left l west w ←",
        UP: "up u north n ↑",
        DOWN: "down d south s ↓",
    }.items()
    for word in words.split()
}


class Terms:
    """Those of a tabulated env are its source's, so that a policy means the same on both."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.states, self.actions = problem, problem.states, problem.actions
        self.shape = problem.states.size, problem.actions.size
        self._tabulated: Any = None
        if issubclass(problem.kinds[-1], TableEnv) and hasattr(problem.base, "source_spaces"):
            observations, actions = problem.base.source_spaces
            self._tabulated, self.actions = problem.base, numbering(actions)
            self.states = numbering(observations) if problem.base.keeps_numbering else None  # type: ignore[assignment]

    def refuse_revealed(self) -> None:
        if self._tabulated is not None and self._tabulated.is_revealed:
            raise ValueError(
                f"the states of {self.problem.name} tell more than its source's observations, and "
                "a dict or a function could mean either. Pass an array with an entry for each "
                "state, in which env.observation_of(state) is what the source would show"
            )

    def observation_of(self, state: int) -> Any:
        return self.states.element(state) if self.states else self._tabulated.observation_of(state)

    def state_of(self, key: Any) -> int:
        """An observation that cannot be a key, such as a dict, may go by its number."""
        if isinstance(key, int | np.integer) and not np.isscalar(self.observation_of(0)):
            return int(range(self.shape[0])[key])
        try:
            return int((self.states.index if self.states else self._tabulated.state_of)(key))
        except ValueError as error:
            name = self.problem.name
            raise ValueError(f"the keys must be observations of {name}, but {error}") from None

    def action_numbers(self, labels: Sequence[Any]) -> list[int]:
        """Labels are actions, or else one name for each. Names that tell nothing keep the order."""
        with suppress(ValueError):
            return list(map(self.actions.index, labels))
        if len(labels) != self.shape[1]:
            raise ValueError(f"{list(labels)} are not the {self.shape[1]} actions of the env")
        names, moves = [str(label).lower() for label in labels], self._moves()
        words = (re.findall(r"[a-z]+|[←-↓]", name) for name in names)
        named = [next(filter(None, map(_DIRECTIONS.get, each[::-1])), None) for each in words]
        if moves and set(named) == set(moves):
            return list(map(moves.index, named))
        digits = [re.findall(r"\d+", name) for name in names]
        if all(len(found) == 1 for found in digits):  # as in a0, a1, a2
            numbers = [int(found[0]) for found in digits]
            if sorted(numbers) in ([*range(len(names))], [*range(1, len(names) + 1)]):
                return [number - min(numbers) for number in numbers]
        return list(range(len(names)))

    def _moves(self) -> Any:
        """Each action as (down, right), if that is known."""
        source = self.problem.env if self._tabulated is None else self._tabulated.source
        base = None if source is None else source.unwrapped
        grid = (adapter := adapter_for(type(base))) and adapter.grid_map(base)
        return grid.moves if grid else getattr(base, "action_moves", None)
