"""A Gymnasium env that is nothing but a table."""

import operator
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, Self

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from ..display import Overview, ShownEnv, show_through_wrappers
from ..validation import check_flag, check_integer, check_names
from .table import PROBABILITY_TOLERANCE, Floats, Table
from .toy_text import ToyTextP, read_toy_text, write_toy_text

Start = int | ArrayLike | Mapping[int, float]


class TableEnv(ShownEnv, gym.Env[Any, Any]):
    """An env from a table of transitions. It trains compiled, and its scores are exact.

    Observations and actions are `Discrete`, counted from 0. `info["action_mask"]` has a 1 for each
    legal action and, if there are `goal_states`, `info["is_success"]` says whether one was reached.

    Args:
        P: `P[state][action]` lists outcomes `(probability, next_state, reward, terminated)`. A
            state may list only its legal actions: any other then does what the first listed one
            does. Entering a state that lists none ends the episode.
        start: The first state, or the chance of each as a list or a dict.
        goal_states: The states in which an ending is a success.
        step_limit: The number of steps after which an episode is truncated.

    Example:
        >>> coin = {0: {0: [(1.0, 0, 1.0, True)], 1: [(0.5, 0, 3.0, True), (0.5, 0, 0.0, True)]}}
        >>> sg.solve(sg.TableEnv(coin)).q
        array([[1. , 1.5]])
    """

    def __init__(
        self,
        P: Any,
        start: Start = 0,
        *,
        goal_states: Iterable[int] | None = None,
        step_limit: int | None = None,
    ) -> None:
        self._table = table = P if isinstance(P, Table) else read_toy_text(P)
        #: What messages and reports call it.
        self.name = type(self).__name__
        self.observation_space = gym.spaces.Discrete(table.n_states)
        self.action_space = gym.spaces.Discrete(table.n_actions)
        self._start = _start_chances(start, table.n_states)
        self._starts = np.flatnonzero(self._start)
        self._start_bounds = self._start[self._starts].cumsum()
        self.goal_states = goal_states
        self.step_limit = None if step_limit is None else check_integer("step_limit", step_limit, 1)
        self._state, self._steps, self._running = 0, 0, False
        show_through_wrappers()

    @classmethod
    def from_arrays(
        cls,
        T: Any,
        R: Any,
        start: Start = 0,
        terminal: Iterable[int] = (),
        *,
        actions_first: bool = False,
        goal_states: Iterable[int] | None = None,
        step_limit: int | None = None,
    ) -> Self:
        """Make the env from arrays, dense or sparse.

        Args:
            T: The probabilities `T[state, action, next]`. It may also be a list of sparse
                matrices, or one matrix whose rows are those of the first two axes joined.
            R: The rewards `R[state, action]`, or shaped like `T`, or one for each row of a
                joined `T`, or one for leaving each state.
            start: The first state, or the chance of each.
            terminal: The states that end the episode on entry. Their rows are not read.
            actions_first: Whether the order is `T[action, state, next]`, as in pymdptoolbox.
                `R[state, action]` keeps its order.
            goal_states: The states in which an ending is a success.
            step_limit: The number of steps after which an episode is truncated.

        Returns:
            The env.

        Example:
            >>> T = [[[1, 0], [0, 1]], [[0, 1], [0, 1]]]  # in state 0, stay or go to state 1
            >>> R = [[0, 5], [0, 0]]
            >>> env = sg.TableEnv.from_arrays(T, R, terminal=[1])
            >>> sg.solve(env, gamma=0.5).q[0].round(6).tolist()
            [2.5, 5.0]
        """
        from .arrays import read_arrays  # stepping an env needs no SciPy

        table = read_arrays(T, R, terminal, check_flag("actions_first", actions_first))
        return cls(table, start, goal_states=goal_states, step_limit=step_limit)

    @property
    def table(self) -> Table:
        """The transitions, in the form that the solvers read. `P` is easier to look through."""
        return self._table

    @cached_property
    def P(self) -> ToyTextP:
        """The table as toy-text envs publish it. Editing this does not change the env."""
        return write_toy_text(self._table)

    @property
    def initial_state_distrib(self) -> Floats:
        """The chance of starting in each state."""
        return self._start.copy()

    @property
    def goal_states(self) -> Iterable[int] | None:
        """The states in which an ending is a success, or None if not given. It can be set."""
        return None if self._goals is None else sorted(self._goals)

    @goal_states.setter
    def goal_states(self, states: Iterable[int] | None) -> None:
        last = self._table.n_states - 1
        self._goals: frozenset[int] | None = None
        if states is not None:
            self._goals = frozenset(check_integer("a goal state", s, 0, last) for s in states)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        """Start an episode.

        Args:
            seed: Seeds the env's random numbers. With None, their stream goes on.
            options: `{"start": state}` chooses where this episode starts.

        Returns:
            `(state, info)`.
        """
        if options:
            check_names("reset option", options, ["start"])
        super().reset(seed=None if seed is None else operator.index(seed))
        passed = self._start_bounds.searchsorted(self.np_random.random(), "right")
        state = self._starts[passed] if passed < len(self._starts) else 0
        if options:
            state = _check_index("start", options["start"], self._table.n_states)
        self._state, self._steps, self._running = int(state), 0, True
        return self._state, self._info(False)

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        """Take an action, and draw one of its outcomes from the table.

        Args:
            action: Its number, from 0.

        Returns:
            `(next_state, reward, terminated, truncated, info)`.
        """
        table = self._table
        if not self._running:
            raise gym.error.ResetNeeded("call reset() before the first step and after an ending")
        if type(action) is not int or not 0 <= action < table.n_actions:
            action = _check_index("an action", action, table.n_actions)
        pair = self._state * table.n_actions + action
        self._state, reward, terminated = table.outcome(pair, self.np_random.random())
        self._steps, self._running = self._steps + 1, not terminated
        truncated = self.step_limit is not None and self._steps >= self.step_limit
        return self._state, reward, terminated, truncated, self._info(terminated)

    def _info(self, terminated: bool) -> dict[str, Any]:
        info: dict[str, Any] = {"action_mask": self._table.legal[self._state].astype(np.int8)}
        if self._goals is not None:
            info["is_success"] = terminated and self._state in self._goals
        return info

    def _overview(self) -> Overview:
        table = self._table
        facts = {
            "size": f"{table.n_states:,} states, {table.n_actions:,} actions",
            "rewards": f"from {table.reward.min():g} to {table.reward.max():g}",
        }
        limit = {"step limit": f"{self.step_limit:,}"} if self.step_limit else {}
        return Overview(self.name, facts | limit)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "P"}


def _check_index(name: str, value: Any, size: int) -> int:
    """A state or an action as a plain int. A 0-d array is welcome."""
    return check_integer(name, value[()] if isinstance(value, np.ndarray) else value, 0, size - 1)


def _start_chances(start: Any, n_states: int) -> Floats:
    chances = np.zeros(n_states)
    if isinstance(start, Mapping) or np.ndim(start) == 0:
        for state, chance in start.items() if isinstance(start, Mapping) else [(start, 1.0)]:
            chances[_check_index("start", state, n_states)] = chance
    elif np.asarray(start).dtype.kind not in "SU":
        chances = np.array(start, np.float64)
    is_valid = chances.shape == (n_states,) and chances.min() >= 0
    if not (is_valid and abs(chances.sum() - 1) <= PROBABILITY_TOLERANCE):
        raise ValueError(
            f"start must be a state, or a chance for each of the {n_states:,} states that sum to "
            f"1, not {start!r:.100}"
        )
    return chances
