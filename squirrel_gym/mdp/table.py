"""The table of a finite Markov decision process."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.uint32]
Integers = NDArray[np.int64]
ToyTextP = dict[int, dict[int, list[tuple[float, int, float, bool]]]]

PROBABILITY_TOLERANCE = 1e-6
# A sum cannot be resolved more finely than this share of its terms.
ROUNDING = 16 * float(np.finfo(np.float64).eps)


@dataclass(frozen=True, eq=False)
class Table:
    """Every outcome of every action in every state, in flat arrays.

    The outcomes of `pair = state * n_actions + action` are those from `offsets[pair]` up to
    `offsets[pair + 1]`. They keep the env's order, so that one random draw picks the same one.
    """

    n_states: int
    n_actions: int
    offsets: Indices
    probability: Floats
    next_state: Indices
    reward: Floats
    terminated: Flags

    @cached_property
    def expected_reward(self) -> Floats:
        """The mean reward of each pair."""
        return self.sum_by_pair(self.probability * self.reward)

    @cached_property
    def reward_size(self) -> Floats:
        """The mean absolute reward of each pair, to which its rounding error is proportional."""
        return self.sum_by_pair(self.probability * np.abs(self.reward))

    @cached_property
    def smallest_reward(self) -> float:
        """The least `reward_size` above 0, or 1 if nothing pays. Tolerances are shares of this.

        A share of the largest reward would hide all the others behind one huge penalty.
        """
        sizes = self.reward_size[self.reward_size > 0]
        return float(sizes.min()) if len(sizes) else 1.0

    @cached_property
    def onward(self) -> Floats:
        """Each outcome's probability, or 0 where the episode ends and nothing follows."""
        return np.where(self.terminated, 0.0, self.probability)

    @cached_property
    def pair(self) -> Integers:
        """The pair that each outcome belongs to."""
        return np.repeat(np.arange(self.n_states * self.n_actions), np.diff(self.offsets))

    @cached_property
    def state(self) -> Integers:
        """The state that each outcome starts from."""
        return self.pair // self.n_actions

    def sum_by_pair(self, per_outcome: Floats) -> Floats:
        if len(per_outcome) == len(self.offsets) - 1:  # one outcome each
            return per_outcome
        return np.add.reduceat(per_outcome, self.offsets[:-1])

    def action_values(self, values: Floats, gamma: float) -> Floats:
        """One Bellman backup of `values`, for every action."""
        future = self.sum_by_pair(self.onward * values[self.next_state])
        return (self.expected_reward + gamma * future).reshape(self.n_states, self.n_actions)

    def under(self, policy: Integers) -> "Table":
        """The table in which each state has only the action that `policy` takes."""
        taken = (policy[:, None] == np.arange(self.n_actions)).ravel()
        counts = np.diff(self.offsets)
        kept, offsets = taken.repeat(counts), np.append(0, counts[taken].cumsum()).astype(np.uint32)
        outcomes = self.probability[kept], self.next_state[kept], self.reward[kept]
        return Table(self.n_states, 1, offsets, *outcomes, self.terminated[kept])

    def paying(self, rewards: Floats) -> "Table":
        """The table in which every step from a state pays that state's entry in `rewards`."""
        return replace(self, reward=rewards[self.state])

    def to_toy_text(self) -> ToyTextP:
        """The table as Gymnasium's toy-text envs publish it."""
        columns = self.probability, self.next_state, self.reward, self.terminated
        outcomes = list(zip(*(column.tolist() for column in columns), strict=True))
        rows = (outcomes[first:last] for first, last in pairwise(self.offsets.tolist()))
        actions = range(self.n_actions)
        return {state: {action: next(rows) for action in actions} for state in range(self.n_states)}

    @classmethod
    def from_toy_text(cls, P: Any, states: range, actions: range) -> "Table":
        """Read and check `P[state][action] = [(probability, next_state, reward, terminated)]`."""
        try:
            rows: list[Any] = [P[state][action] for state in states for action in actions]
            outcomes = list(chain.from_iterable(rows))
            if set(map(len, outcomes)) != {4}:
                raise ValueError("an outcome does not have four parts")
            flat = np.fromiter(chain.from_iterable(outcomes), np.float64, 4 * len(outcomes))
        except (LookupError, TypeError, ValueError) as error:
            raise ValueError(
                "P must list (probability, next_state, reward, terminated) for every state "
                f"and action ({type(error).__name__}: {error})"
            ) from None
        probability, next_state, reward, terminated = flat.reshape(-1, 4).T.copy()
        next_state -= states.start
        counts = np.fromiter(map(len, rows), np.int64, len(rows))
        offsets = np.concatenate([[0], counts.cumsum()]).astype(np.uint32)

        def refuse(fault: str, pairs: NDArray[np.intp]) -> None:
            if len(pairs):
                state, action = divmod(int(pairs[0]), len(actions))
                raise ValueError(f"P[{states[state]}][{actions[action]}] has {fault}")

        refuse("no outcomes", np.flatnonzero(counts == 0))
        known = (next_state >= 0) & (next_state < len(states)) & (next_state == next_state.round())
        for fault, valid in {
            "a negative probability": probability >= 0,
            "a next state outside the observation space": known,
            "a reward that is not finite": np.isfinite(reward),
        }.items():
            refuse(fault, np.searchsorted(offsets, np.flatnonzero(~valid)[:1], "right") - 1)
        excess = np.abs(np.add.reduceat(probability, offsets[:-1]) - 1)
        refuse("probabilities that do not sum to 1", np.flatnonzero(excess > PROBABILITY_TOLERANCE))
        successors, ends = next_state.astype(np.uint32), terminated != 0
        return cls(len(states), len(actions), offsets, probability, successors, reward, ends)
