from typing import Any

import numpy as np

import squirrel_gym as sg

from .sarsa import ALPHA, EPSILON


@sg.compiled(boundscheck=False)
class ExpectedSarsa(sg.ValueAgent):
    """SARSA that averages over its next action instead of sampling it.

    Sutton and Barto (2018), equation 6.9.

    Args:
        n_states, n_actions: The numbers of states and actions.
        rng: The agent's own random generator.
        alpha, epsilon: As for `sg.ValueAgent`, with other defaults.
        **settings: Its other settings: gamma, temperature and initial_q.

    Example:
        >>> agent = sg.make_agent("expected-sarsa", 3, 2, seed=0, alpha=1, gamma=1, epsilon=0.5)
        >>> agent.start_episode(0, 1)
        >>> agent.q[1] = [0.0, 8.0]
        >>> agent.learn(0, 1, 0.0, 1, terminated=False, truncated=False)  # from state 0 to 1
        >>> float(agent.q[0, 1])  # it would take the action worth 8 three times in four
        6.0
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
