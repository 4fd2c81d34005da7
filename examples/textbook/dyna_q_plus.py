"""A plugin: Dyna-Q+, from Sutton and Barto (2018), section 8.3."""

import math

import numpy as np

import squirrel_gym as sg
from squirrel_agents import QLearning


@sg.compiled
class DynaQPlus(QLearning):
    """Dyna-Q that plans with a bonus for actions that it has not tried for a long time.

    planning_steps: imagined steps after each real one
    kappa: the bonus is kappa * sqrt(steps since the last try); 0 gives plain Dyna-Q
    """

    def __init__(self, n_states, n_actions, rng, *, planning_steps=10, kappa=1e-3, **settings):
        super().__init__(n_states, n_actions, rng, **settings)
        self.planning_steps = sg.check_integer("planning_steps", planning_steps, 0)
        self.kappa = sg.check_number("kappa", kappa, 0)
        # The last outcome of each action. One that was never tried stays put, and pays nothing.
        self.next_state = np.indices(self.q.shape)[0]
        self.reward, self.ends = np.zeros(self.q.shape), np.zeros(self.q.shape, bool)
        self.last_try, self.time = np.zeros(self.q.shape, int), 0
        self.seen = []

    def learn(self, state, action, reward, next_state, terminated, truncated):
        super().learn(state, action, reward, next_state, terminated, truncated)
        if not self.last_try[state].any():
            self.seen.append(state)
        self.time += 1
        pair = state, action
        self.next_state[pair], self.reward[pair], self.ends[pair] = next_state, reward, terminated
        self.last_try[pair] = self.time
        for _ in range(self.planning_steps):
            self.plan()

    def plan(self):
        state = self.seen[self.rng.integers(len(self.seen))]
        action = self.rng.integers(self.q.shape[1])
        pair = state, action
        reward = self.reward[pair] + self.kappa * math.sqrt(self.time - self.last_try[pair])
        super().learn(state, action, reward, self.next_state[pair], self.ends[pair], False)
