from typing import Any

import numpy as np

import squirrel_gym as sg

from .sarsa import Sarsa


@sg.compiled(boundscheck=False)
class NStepSarsa(Sarsa):
    """SARSA that waits for n rewards before it falls back on an estimate.

    Sutton and Barto (2018), section 7.2. The last steps of an episode have fewer rewards to wait
    for, and if it was truncated they too end on an estimate.

    Args:
        n_states, n_actions: The numbers of states and actions.
        rng: The agent's own random generator.
        n: rewards in each target, from 1 (plain SARSA) to 1,000,000
        **settings: Those of `sg.ValueAgent`: alpha, gamma, epsilon, temperature and initial_q.

    Example:
        >>> agent = sg.make_agent("n-step-sarsa", 3, 2, seed=0, n=2, alpha=1, gamma=0.5)
        >>> agent.start_episode(0, 1)
        >>> agent.learn(0, 1, 0.0, 1, terminated=False, truncated=False)  # from state 0 to 1
        >>> agent.learn(1, 1, 8.0, 2, terminated=True, truncated=False)  # and on, for 8
        >>> agent.q[:, 1].tolist()  # the reward has reached both steps
        [4.0, 8.0, 0.0]
    """

    def __init__(
        self,
        n_states: int,
        n_actions: int,
        rng: np.random.Generator,
        *,
        n: int = 2,
        **settings: Any,
    ) -> None:
        super().__init__(n_states, n_actions, rng, **settings)
        n = sg.check_integer("n", n, 1, 1_000_000)
        # A ring of the steps that wait for their update.
        self.pairs, self.rewards = np.zeros((n, 2), np.int64), np.zeros(n)
        self.oldest = self.waiting = 0

    def start_episode(self, episode: int, episodes: int) -> None:
        super().start_episode(episode, episodes)
        self.waiting = 0  # a loop of the user's own may have left an episode unfinished

    def learn(
        self,
        state: int,
        action: int,
        reward: float,
        next_state: int,
        terminated: bool,
        truncated: bool,
    ) -> None:
        newest = self.place(self.waiting)
        self.pairs[newest, 0], self.pairs[newest, 1], self.rewards[newest] = state, action, reward
        self.waiting += 1
        future = self.plan_next_action(next_state, terminated, truncated)
        may_wait = 0 if terminated or truncated else len(self.rewards) - 1
        while self.waiting > may_wait:
            self.update_oldest(future)

    def update_oldest(self, future: float) -> None:
        target = future
        for later in range(self.waiting - 1, -1, -1):
            target = self.rewards[self.place(later)] + self.gamma * target
        state, action = self.pairs[self.oldest, 0], self.pairs[self.oldest, 1]
        self.q[state, action] += self.alpha * (target - self.q[state, action])
        self.oldest, self.waiting = self.place(1), self.waiting - 1

    def place(self, steps_after_oldest: int) -> int:
        return (self.oldest + steps_after_oldest) % len(self.rewards)
