"""Policies as arrays: checking one, and what a policy is once it has been read."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .table import PROBABILITY_TOLERANCE, Flags, Floats

FOR_ACTION_VALUES = "For action values, pass sg.greedy_policy(q)"


def counts_steps(shape: tuple[int, ...], n_states: int, n_actions: int) -> bool:
    """Whether a policy of this shape has a first axis for the step. In doubt, it has none."""
    return shape != (n_states, n_actions) and shape[1:] in ((n_states,), (n_states, n_actions))


def within_limit(policy: ArrayLike, n_states: int, n_actions: int, step_limit: int) -> NDArray[Any]:
    """An agent's policy, without the steps that it has planned beyond the limit."""
    array = np.asarray(policy)
    if not counts_steps(array.shape, n_states, n_actions) or len(array) <= step_limit:
        return array
    return unmistakable(array[:step_limit], n_actions)


def unmistakable(by_step: NDArray[Any], n_actions: int) -> NDArray[Any]:
    """A policy that counts steps, as probabilities if its actions could be taken for them."""
    is_ambiguous = by_step.shape == (n_actions, n_actions)
    return _certainties(by_step, n_actions) if is_ambiguous else by_step


def as_probabilities(
    policy: ArrayLike, n_states: int, n_actions: int, step_limit: int | None = None
) -> Floats:
    """Check a policy that is an action, or a row of probabilities, per state. Return the rows.

    Given a `step_limit`, it may also have one such policy per step. So then has the result.
    """
    array = np.asarray(policy)
    by_step = counts_steps(array.shape, n_states, n_actions) and len(array) == step_limit
    per_step = array.shape[by_step:]
    if array.dtype.kind not in "iufb" or per_step not in ((n_states,), (n_states, n_actions)):
        raise ValueError(_misfit(policy, n_states, n_actions, step_limit))
    if len(per_step) == 1:
        return _certainties(array, n_actions)
    rows = np.array(array, np.float64, order="C")
    totals = rows.sum(axis=-1)
    valid = (rows >= 0).all(axis=-1) & (np.abs(totals - 1) <= PROBABILITY_TOLERANCE)
    if not valid.all():
        place, words = _first(~valid)
        is_ambiguous = rows.ndim == 2 and step_limit == n_states == n_actions
        raise ValueError(
            f"the policy's row for {words} must be probabilities that sum to 1, not {rows[place]}. "
            + FOR_ACTION_VALUES
            + f". For actions by step, pass np.eye({n_actions})[policy]" * is_ambiguous
        )
    return np.asarray(rows / totals[..., None])


def _certainties(actions: NDArray[Any], n_actions: int) -> Floats:
    rows: Floats = (actions[..., None] == np.arange(n_actions)).astype(np.float64)
    if np.count_nonzero(rows) < actions.size:
        place, words = _first(rows.sum(axis=-1) == 0)
        raise ValueError(
            f"the policy's action in {words} is {actions[place]}; "
            f"actions are the integers 0 to {n_actions - 1}"
        )
    return rows


def _first(faults: Flags) -> tuple[tuple[int, ...], str]:
    *step, state = place = tuple(np.argwhere(faults)[0].tolist())
    return place, f"state {state}" + (f" at step {step[0]}" if step else "")


def _misfit(policy: ArrayLike, n_states: int, n_actions: int, step_limit: int | None) -> str:
    shape = np.shape(policy)
    given = f"an array of shape {shape}" if shape else type(policy).__name__
    text = f"a policy here is {n_states} actions, or {n_states} rows of {n_actions} probabilities"
    if step_limit is None or not counts_steps(shape, n_states, n_actions):
        return f"{text}, not {given}"
    return f"{text}, or one such policy for each of the env's {step_limit:,} steps; not {given}"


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
    #: Gives the row for one state at one step of an episode, as the policy stands at that moment.
    ask: Callable[[int, int], Floats]
    #: Of the same shape as `rows`.
    q: Floats | None = None
    gamma: float | None = None
    visits: NDArray[Any] | None = None
    #: Whether `rows` and `q` have a first axis for the step within the episode.
    counts_steps: bool = False

    @classmethod
    def of_rows(cls, name: str, rows: Floats, **facts: Any) -> "Policy":
        answers, by_step = Answers(rows, np.ones(rows.shape[-2], np.bool_)), rows.ndim == 3

        def ask(state: int, step: int) -> Floats:
            return rows[step, state] if by_step else rows[state]  # type: ignore[no-any-return]

        return cls(name, lambda: answers, ask, counts_steps=by_step, **facts)

    def at(self, step: int) -> "Policy":
        """What it does, in every state, once `step` steps of an episode have been taken."""
        if not self.counts_steps:
            return self
        q = None if self.q is None else self.q[step]
        return self.of_rows(self.name, self.rows[step], q=q, gamma=self.gamma, visits=self.visits)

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

    def follower(self, seed: int) -> Callable[[int, int], int]:
        """A function from state and step to action, with a random stream apart from the env's."""
        rng = np.random.default_rng(seed).spawn(1)[0]

        def act(state: int, step: int) -> int:
            bounds = self.ask(state, step).cumsum()
            return int(bounds.searchsorted(rng.random() * bounds[-1], "right"))

        return act
