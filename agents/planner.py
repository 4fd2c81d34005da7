"""Value iteration on a learned model, a little at a time and only where values have moved."""

import numpy as np

import squirrel_gym as sg

from .model import ACTION, COUNT, NEXT_FROM, NEXT_INTO, NEXT_STATE, NONE, STATE, Model

# Changes below this share of a value are not passed on.
PRECISION = 1e-4


class Planner:
    """Keeps `q` near the model's optimum, with `bonus / tries` added to every reward.

    Rewards are counted in `reward_unit`s, and `untried` is the value of an action never taken.
    """

    def __init__(self, model: Model, gamma: float, bonus: float, untried: float) -> None:
        n_states, n_actions = model.tries.shape
        self.model, self.gamma = model, gamma
        self.bonus, self.reward_unit = bonus, 1.0
        self.q = np.full((n_states, n_actions), untried)
        self.values = np.full(n_states, max(untried, 0.0))
        # A ring of the states whose predecessors have yet to hear of their new value.
        self.queue = np.zeros(n_states, np.int64)
        self.queued = np.zeros(n_states, np.bool_)
        self.head = self.waiting = 0

    def plan(self, state: int, action: int, backups: int) -> None:
        """Take in new experience of one state and action, and spend about `backups` on it."""
        self.back_up(state, action)
        outcomes = self.model.outcomes
        while self.waiting > 0 and backups > 0:
            changed = self.queue[self.head]
            self.head = self.head + 1 if self.head + 1 < len(self.queue) else 0
            self.waiting -= 1
            self.queued[changed] = False
            outcome = self.model.first_into[changed]
            while outcome != NONE:
                self.back_up(outcomes[outcome, STATE], outcomes[outcome, ACTION])
                outcome = outcomes[outcome, NEXT_INTO]
                backups -= 1

    def back_up(self, state: int, action: int) -> None:
        model, future = self.model, 0.0
        outcome = model.first_from[state, action]
        while outcome != NONE:
            next_state = model.outcomes[outcome, NEXT_STATE]
            if next_state != NONE:
                future += model.outcomes[outcome, COUNT] * self.values[next_state]
            outcome = model.outcomes[outcome, NEXT_FROM]
        tries = model.tries[state, action]
        reward = model.mean_reward[state, action] / self.reward_unit + self.bonus / tries
        self.q[state, action] = reward + self.gamma * future / tries

        value = sg.best_value(self.q[state])
        if abs(value - self.values[state]) > PRECISION * abs(value):
            self.values[state] = value
            if not self.queued[state]:
                self.queue[(self.head + self.waiting) % len(self.queue)] = state
                self.queued[state] = True
                self.waiting += 1
