from typing import Any

import numpy as np

import squirrel_gym as sg

from .sarsa import Sarsa

# Dropping faint traces keeps a step's cost apart from the number of states.
FAINTEST_TRACE = 1e-4


@sg.compiled(boundscheck=False)
class SarsaLambda(Sarsa):
    """SARSA that also credits the actions that led here, through replacing traces.

    Sutton and Barto (2018), section 12.7.

    Args:
        n_states, n_actions: The numbers of states and actions.
        rng: The agent's own random generator.
        trace_decay: lambda, from 0 (plain SARSA) to 1 (like Monte Carlo)
        **settings: Those of `sg.ValueAgent`: alpha, gamma, epsilon, temperature and initial_q.

    Example:
        >>> agent = sg.make_agent("sarsa-lambda", 3, 2, seed=0, trace_decay=0.25, alpha=1, gamma=1)
        >>> agent.start_episode(0, 1)
        >>> agent.learn(0, 1, 0.0, 1, terminated=False, truncated=False)  # from state 0 to 1
        >>> agent.learn(1, 1, 8.0, 2, terminated=True, truncated=False)  # and on, for 8
        >>> agent.q[:, 1].tolist()  # the earlier step gets a quarter of the credit
        [2.0, 8.0, 0.0]
    """

    def __init__(
        self,
        n_states: int,
        n_actions: int,
        rng: np.random.Generator,
        *,
        trace_decay: float = 0.5,
        **settings: Any,
    ) -> None:
        super().__init__(n_states, n_actions, rng, **settings)
        self.trace_decay = sg.check_number("trace_decay", trace_decay, 0, 1)
        self.trace = np.zeros((n_states, n_actions))
        # The states and actions whose trace is not zero.
        self.traced = np.zeros((n_states * n_actions, 2), np.int32)
        self.n_traced = 0

    def learn(
        self,
        state: int,
        action: int,
        reward: float,
        next_state: int,
        terminated: bool,
        truncated: bool,
    ) -> None:
        future = self.plan_next_action(next_state, terminated, truncated)
        error = reward + self.gamma * future - self.q[state, action]
        if self.trace[state, action] == 0:
            self.traced[self.n_traced, 0], self.traced[self.n_traced, 1] = state, action
            self.n_traced += 1
        self.trace[state, action] = 1.0

        decay = 0.0 if terminated or truncated else self.gamma * self.trace_decay
        kept = 0
        for i in range(self.n_traced):
            pair = self.traced[i, 0], self.traced[i, 1]
            self.q[pair] += self.alpha * error * self.trace[pair]
            self.trace[pair] *= decay
            if self.trace[pair] < FAINTEST_TRACE:
                self.trace[pair] = 0.0
            else:
                self.traced[kept, 0], self.traced[kept, 1] = pair
                kept += 1
        self.n_traced = kept
