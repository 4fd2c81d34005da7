"""Policies as arrays: checking one, and what a policy is once it has been read."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .table import PROBABILITY_TOLERANCE, Flags, Floats

FOR_ACTION_VALUES = "For action values, pass sg.greedy_policy(q)"


def as_probabilities(policy: ArrayLike, n_states: int, n_actions: int) -> Floats:
    """Check a policy that is an action, or a row of probabilities, per state. Return the rows."""
    array = np.asarray(policy)
    if array.dtype.kind not in "iufb" or array.shape not in ((n_states,), (n_states, n_actions)):
        given = f"an array of shape {array.shape}" if array.ndim else type(policy).__name__
        raise ValueError(
            f"a policy here is {n_states} actions, or {n_states} rows of {n_actions} "
            f"probabilities, not {given}"
        )
    if array.ndim == 1:
        rows: Floats = (array[:, None] == np.arange(n_actions)).astype(np.float64)
        if np.count_nonzero(rows) < n_states:
            state = rows.sum(axis=1).argmin()
            raise ValueError(
                f"the policy's action in state {state} is {array[state]}; "
                f"actions are the integers 0 to {n_actions - 1}"
            )
        return rows
    rows = np.array(array, np.float64, order="C")
    totals = rows.sum(axis=1)
    valid = (rows >= 0).all(axis=1) & (np.abs(totals - 1) <= PROBABILITY_TOLERANCE)
    if not valid.all():
        raise ValueError(
            f"the policy's row for state {valid.argmin()} must be probabilities that sum to 1, "
            f"not {rows[valid.argmin()]}. {FOR_ACTION_VALUES}"
        )
    return np.asarray(rows / totals[:, None])


def uniform_policy(n_states: int, n_actions: int) -> Floats:
    return np.full((n_states, n_actions), 1 / n_actions)


class NotATable(ValueError):
    """What the policy does depends on more than the observation."""


@dataclass(frozen=True, eq=False)
class Answers:
    """What a policy does in each state. Where it is not `known`, the row is a placeholder."""

    rows: Floats
    known: Flags


@dataclass(frozen=True, eq=False)
class Policy:
    """Any policy, in the numbers of one env. What is not known of it is None."""

    name: str
    #: Works out its answers, which for a function takes a while.
    find_answers: Callable[[], Answers]
    #: Gives the row for one state, as the policy stands at that moment.
    ask: Callable[[int], Floats]
    q: Floats | None = None
    gamma: float | None = None
    visits: NDArray[Any] | None = None

    @classmethod
    def of_rows(cls, name: str, rows: Floats, **facts: Any) -> "Policy":
        answers = Answers(rows, np.ones(len(rows), np.bool_))
        return cls(name, lambda: answers, rows.__getitem__, **facts)

    @cached_property
    def _answers(self) -> Answers:
        return self.find_answers()

    @property
    def rows(self) -> Floats:
        """The probability of each action in each state. Raises NotATable if there is none."""
        return self._answers.rows

    @property
    def known(self) -> Flags:
        return self._answers.known

    def follower(self, seed: int) -> Callable[[int], int]:
        """A function that chooses actions, with a random stream apart from the env's."""
        rng = np.random.default_rng(seed).spawn(1)[0]

        def act(state: int) -> int:
            bounds = self.ask(state).cumsum()
            return int(bounds.searchsorted(rng.random() * bounds[-1], "right"))

        return act
