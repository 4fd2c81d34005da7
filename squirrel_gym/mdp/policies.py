"""Policies: checking one, and following it through an env."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..global_random import GlobalRandom
from .problem import Problem
from .stepping import SteppedWorld
from .table import PROBABILITY_TOLERANCE, Floats

# Test episodes must not replay the luck of the training episodes.
_TEST_SEED_OFFSET = 2**40


def as_probabilities(policy: ArrayLike, n_states: int, n_actions: int) -> Floats:
    """Check a policy, given as an action or a row of probabilities a state, and return rows."""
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
            f"not {rows[valid.argmin()]}. For action values, pass q.argmax(axis=1)"
        )
    return np.asarray(rows / totals[:, None])


def uniform_policy(n_states: int, n_actions: int) -> Floats:
    return np.full((n_states, n_actions), 1 / n_actions)


class Episode(NamedTuple):
    total_reward: float
    length: int
    success: bool | None


class Follower:
    """Chooses actions by a policy, with a random stream apart from the env's."""

    def __init__(self, policy: ArrayLike, problem: Problem, seed: int) -> None:
        rows = as_probabilities(policy, problem.states.size, problem.actions.size)
        self._cumulative = rows.cumsum(axis=1)
        self._rng = np.random.default_rng(seed).spawn(1)[0]

    def act(self, state: int) -> int:
        row = self._cumulative[state]
        return int(row.searchsorted(self._rng.random() * row[-1], "right"))


def sample_episodes(policy: ArrayLike, problem: Problem, count: int, seed: int) -> list[Episode]:
    """Step the env by `policy`, on another stream than training from `seed` would use."""
    seed += _TEST_SEED_OFFSET
    follower, world = Follower(policy, problem, seed), SteppedWorld(problem, seed)
    episodes = []
    with GlobalRandom(seed):
        for _ in range(count):
            state, total, length, over = world.reset(), 0.0, 0, False
            while not over:
                state, reward, terminated, truncated = world.step(state, follower.act(state))
                total, length = total + reward, length + 1
                over = terminated or truncated or length == world.step_limit
            episodes.append(Episode(total, length, world.succeeded(state)))
    return episodes
