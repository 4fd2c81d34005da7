from typing import Any

import numpy as np

import squirrel_gym as sg

from .model import ACTION, NONE, STATE, Model
from .q_learning import QLearning


@sg.compiled(boundscheck=False)
class DynaQ(QLearning):
    """Q-learning that also practises on steps imagined from a learned model.

    Sutton and Barto (2018), section 8.2. The model keeps every outcome, not just the last one,
    so that it suits slippery envs too.

    planning_steps: imagined steps after each real one
    """

    def __init__(
        self,
        n_states: int,
        n_actions: int,
        rng: np.random.Generator,
        *,
        planning_steps: int = 10,
        **settings: Any,
    ) -> None:
        super().__init__(n_states, n_actions, rng, **settings)
        self.planning_steps = sg.check_integer("planning_steps", planning_steps, 0)
        self.model = Model(n_states, n_actions)

    def learn(
        self,
        state: int,
        action: int,
        reward: float,
        next_state: int,
        terminated: bool,
        truncated: bool,
    ) -> None:
        super().learn(state, action, reward, next_state, terminated, truncated)
        model = self.model
        model.record(state, action, reward, next_state, terminated)
        for _ in range(self.planning_steps):
            seen = int(self.rng.random() * model.n_outcomes)
            state, action = model.outcomes[seen, STATE], model.outcomes[seen, ACTION]
            reward = model.mean_reward[state, action]
            next_state = model.sample_next_state(state, action, self.rng)
            super().learn(state, action, reward, next_state, next_state == NONE, False)
