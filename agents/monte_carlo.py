from typing import Any

import numpy as np

import squirrel_gym as sg

from .arrays import doubled


@sg.compiled(boundscheck=False)
class MonteCarlo(sg.ValueAgent):
    """Waits for the episode's end, then moves each value towards the return that followed.

    First-visit, constant-alpha control: Sutton and Barto (2018), sections 5.4 and 6.1. The tail
    of a truncated episode is estimated from `q`.

    Args:
        n_states, n_actions: The numbers of states and actions.
        rng: The agent's own random generator.
        alpha, epsilon: As for `sg.ValueAgent`, with other defaults.
        **settings: Its other settings: gamma, temperature and initial_q.

    Example:
        >>> agent = sg.make_agent("monte-carlo", 3, 2, seed=0, alpha=1, gamma=0.5)
        >>> agent.start_episode(0, 1)
        >>> agent.learn(0, 1, 0.0, 1, terminated=False, truncated=False)  # from state 0 to 1
        >>> agent.learn(1, 1, 8.0, 2, terminated=True, truncated=False)  # and on, for 8
        >>> agent.q[:, 1].tolist()  # the discounted return that followed each step
        [4.0, 8.0, 0.0]
    """

    def __init__(
        self,
        n_states: int,
        n_actions: int,
        rng: np.random.Generator,
        *,
        alpha: sg.ScheduleLike = "geometric:0.2,0.01,100%",
        epsilon: sg.ScheduleLike = "linear:1,0.03,50%",
        **settings: Any,
    ) -> None:
        super().__init__(n_states, n_actions, rng, alpha=alpha, epsilon=epsilon, **settings)
        self.visits = np.zeros((n_states, n_actions), np.int64)  # in this episode
        self.steps = np.zeros((64, 3))  # rows of state, action and reward
        self.length = 0

    def learn(
        self,
        state: int,
        action: int,
        reward: float,
        next_state: int,
        terminated: bool,
        truncated: bool,
    ) -> None:
        if self.length == len(self.steps):
            self.steps = doubled(self.steps)
        step = self.steps[self.length]
        step[0], step[1], step[2] = state, action, reward
        self.visits[state, action] += 1
        self.length += 1
        if terminated or truncated:
            self.update(0.0 if terminated else self.exploration.expected_value(self.q[next_state]))

    def update(self, tail: float) -> None:
        following = tail
        for time in range(self.length - 1, -1, -1):
            state, action = int(self.steps[time, 0]), int(self.steps[time, 1])
            following = self.steps[time, 2] + self.gamma * following
            self.visits[state, action] -= 1
            if self.visits[state, action] == 0:
                self.q[state, action] += self.alpha * (following - self.q[state, action])
        self.length = 0
