import numpy as np

import squirrel_gym as sg
from squirrel_agents import QLearning


@sg.compiled
class DynaQPlus(QLearning):
    """Dyna-Q+ on top of the built-in Q-learning, using super().learn()."""

    def __init__(self, n_states, n_actions, rng, *, planning_steps=5, kappa=1e-3, **settings):
        super().__init__(n_states, n_actions, rng, **settings)
        self.rng = rng
        self.planning_steps, self.kappa = planning_steps, kappa
        self.model = {}
        self.t = 0

    def learn(self, state, action, reward, next_state, terminated, truncated):
        self.t += 1
        super().learn(state, action, reward, next_state, terminated, truncated)
        self.model[state, action] = (reward, next_state, terminated, self.t)
        keys = list(self.model)
        for _ in range(self.planning_steps):
            s, a = keys[self.rng.integers(len(keys))]
            r, s2, done, last = self.model[s, a]
            super().learn(s, a, r + self.kappa * np.sqrt(self.t - last), s2, done, False)
