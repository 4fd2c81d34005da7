"""The table of a finite Markov decision process."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.uint32]
Integers = NDArray[np.int64]

MAX_PAIRS = 2**26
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
    #: For each state and action, the legal action whose outcomes it has. None if all are legal.
    acts_as: Integers | None = None

    @cached_property
    def legal(self) -> Flags:
        """For each state and action, whether it is one of that state's own."""
        if self.acts_as is None:
            return np.broadcast_to(True, (self.n_states, self.n_actions))
        return np.asarray(self.acts_as == np.arange(self.n_actions))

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
    def negligible_chance(self) -> float:
        """One that even the largest reward cannot make count. Following it would only cost time."""
        return float(
            1e-24 * self.smallest_reward / self.reward_size.max(initial=self.smallest_reward)
        )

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

    def outcome(self, pair: int, draw: float) -> tuple[int, float, bool]:
        """The next state, reward and ending that a draw picks, as in Gymnasium's toy-text envs."""
        first, bound = self.offsets.item(pair), 0.0
        for chosen in range(first, self.offsets.item(pair + 1)):
            bound += self.probability.item(chosen)
            if bound > draw:
                break
        else:
            chosen = first
        return self.next_state.item(chosen), self.reward.item(chosen), self.terminated.item(chosen)

    def under(self, policy: Integers) -> "Table":
        """The table in which each state has only the action that `policy` takes."""
        taken = (policy[:, None] == np.arange(self.n_actions)).ravel()
        counts = np.diff(self.offsets)
        kept, offsets = taken.repeat(counts), offsets_of(counts[taken])
        outcomes = self.probability[kept], self.next_state[kept], self.reward[kept]
        return Table(self.n_states, 1, offsets, *outcomes, self.terminated[kept])

    def following(self, policy: Floats) -> "Table":
        """The table in which each state's only action is to act by its row of probabilities."""
        chances = self.probability * policy.ravel()[self.pair]
        kept = chances > 0
        offsets = offsets_of(np.bincount(self.state[kept], minlength=self.n_states))
        outcomes = chances[kept], self.next_state[kept], self.reward[kept], self.terminated[kept]
        return Table(self.n_states, 1, offsets, *outcomes)

    def leading_to(self, targets: Flags) -> Flags:
        """The `targets`, and all states from which some actions can go on to one of them."""
        found, going = targets.copy(), self.onward > 0
        sources, successors = self.state[going], self.next_state[going]
        while len(more := sources[found[successors] & ~found[sources]]):
            found[more] = True
        return found

    def paying(self, rewards: Floats) -> "Table":
        """The table in which every step from a state pays that state's entry in `rewards`."""
        return replace(self, reward=rewards[self.state])

    def check(self, place: Callable[[int, int], str]) -> "Table":
        """Return the table, or refuse its first fault. `place` words a state and an action."""

        def refuse(fault: str, pairs: NDArray[np.intp]) -> None:
            if len(pairs):
                state, action = divmod(int(pairs[0]), self.n_actions)
                action = action if self.acts_as is None else int(self.acts_as[state, action])
                raise ValueError(f"{place(state, action)} has {fault}")

        refuse("no outcomes", np.flatnonzero(np.diff(self.offsets) == 0))
        for fault, valid in {
            "a negative probability, or one that is not a number": self.probability >= 0,
            "a next state outside the observation space": self.next_state < self.n_states,
            "a reward that is not finite": np.isfinite(self.reward),
        }.items():
            refuse(fault, np.searchsorted(self.offsets, np.flatnonzero(~valid)[:1], "right") - 1)
        sums = self.sum_by_pair(self.probability)
        if len(wrong := np.flatnonzero(np.abs(sums - 1) > PROBABILITY_TOLERANCE)):
            refuse(f"probabilities that do not sum to 1, but to {sums[wrong[0]]:.7g}", wrong)
        return self

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}  # not the caches


def offsets_of(counts: NDArray[Any]) -> Indices:
    """Where each pair's outcomes begin, from how many each has."""
    return np.append(0, np.cumsum(counts)).astype(np.uint32)


def check_size(name: str, n_states: int, n_actions: int) -> None:
    if n_states * n_actions > MAX_PAIRS:
        raise ValueError(
            f"{name} has {n_states:,} states and {n_actions:,} actions; "
            f"a table holds at most {MAX_PAIRS:,} pairs of them. If it reaches only a few of those "
            "states, sg.tabulate(env) numbers just them"
        )
