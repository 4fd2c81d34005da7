from typing import Any

import numpy as np

import squirrel_gym as sg

from .sarsa import ALPHA, EPSILON


@sg.compiled(boundscheck=False)
class ExpectedSarsa(sg.ValueAgent):
    """SARSA that averages over its next action instead of sampling it.

    Sutton and Barto (2018), equation 6.9.
    """

    def __init__(
        self,
        n_states: int,
        n_actions: int,
        rng: np.random.Generator,
        *,
        alpha: sg.ScheduleLike = ALPHA,
        epsilon: sg.ScheduleLike = EPSILON,
        **settings: Any,
    ) -> None:
        super().__init__(n_states, n_actions, rng, alpha=alpha, epsilon=epsilon, **settings)

    def learn(
        self,
        state: int,
        action: int,
        reward: float,
        next_state: int,
        terminated: bool,
        truncated: bool,
    ) -> None:
        future = 0.0 if terminated else self.exploration.expected_value(self.q[next_state])
        target = reward + self.gamma * future
        self.q[state, action] += self.alpha * (target - self.q[state, action])
