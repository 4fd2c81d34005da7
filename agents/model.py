"""A model learned from experience, which grows only with the transitions seen."""

import numpy as np

from .arrays import doubled

NONE = -1  # ends a list; as a next state, it means that the episode ended
# Each outcome is in two linked lists: those of one state and action, and those into one state.
STATE, ACTION, NEXT_STATE, COUNT, NEXT_FROM, NEXT_INTO = range(6)


class Model:
    def __init__(self, n_states: int, n_actions: int) -> None:
        self.tries = np.zeros((n_states, n_actions), np.int64)
        self.mean_reward = np.zeros((n_states, n_actions))
        self.first_from = np.full((n_states, n_actions), NONE)
        self.first_into = np.full(n_states, NONE)
        self.outcomes = np.zeros((64, 6), np.int64)
        self.n_outcomes = 0
        self.largest_reward = 0.0

    @property
    def reward_unit(self) -> float:
        """The size of the largest reward seen, or 1 until there is one."""
        return self.largest_reward or 1.0

    def record(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        self.tries[state, action] += 1
        surprise = reward - self.mean_reward[state, action]
        self.mean_reward[state, action] += surprise / self.tries[state, action]
        self.largest_reward = max(self.largest_reward, abs(reward))
        target = NONE if terminated else next_state
        outcome = self.first_from[state, action]
        while outcome != NONE and self.outcomes[outcome, NEXT_STATE] != target:
            outcome = self.outcomes[outcome, NEXT_FROM]
        if outcome == NONE:
            outcome = self.add_outcome(state, action, target)
        self.outcomes[outcome, COUNT] += 1

    def add_outcome(self, state: int, action: int, target: int) -> int:
        outcome = self.n_outcomes
        self.n_outcomes += 1
        if outcome == len(self.outcomes):
            self.outcomes = doubled(self.outcomes)
        row = self.outcomes[outcome]
        row[STATE], row[ACTION], row[NEXT_STATE], row[COUNT] = state, action, target, 0
        row[NEXT_FROM], self.first_from[state, action] = self.first_from[state, action], outcome
        if target != NONE:
            row[NEXT_INTO], self.first_into[target] = self.first_into[target], outcome
        return outcome

    def sample_next_state(self, state: int, action: int, rng: np.random.Generator) -> int:
        """A next state, or NONE, as often as it has followed this state and action."""
        remaining = rng.random() * self.tries[state, action]
        outcome = self.first_from[state, action]
        while remaining >= self.outcomes[outcome, COUNT]:
            remaining -= self.outcomes[outcome, COUNT]
            outcome = self.outcomes[outcome, NEXT_FROM]
        return int(self.outcomes[outcome, NEXT_STATE])
