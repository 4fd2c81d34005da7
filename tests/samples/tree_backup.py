from collections import deque, namedtuple

import numpy as np

import squirrel_gym as sg

Step = namedtuple("Step", "state action reward")


@sg.compiled
class TreeBackup(sg.ValueAgent):
    """N-step tree backup, with small methods and a deque of named tuples."""

    def __init__(self, n_states, n_actions, rng, *, n=3, **settings):
        super().__init__(n_states, n_actions, rng, **settings)
        assert n >= 1, "need at least one step"
        self.n = n
        self.window = deque()

    @property
    def full(self):
        return len(self.window) == self.n

    @staticmethod
    def greedy_probabilities(values):
        is_best = values == np.max(values)
        return is_best / is_best.sum()

    def update_oldest(self, tail_value):
        oldest, *later = self.window
        value = tail_value
        for step in reversed(later):
            # The branch taken uses the sampled return; the others keep their estimates.
            leaves = self.q[step.state].copy()
            pi = self.greedy_probabilities(leaves)
            leaves[step.action] = step.reward + self.gamma * value
            value = np.dot(pi, leaves)
        error = oldest.reward + self.gamma * value - self.q[oldest.state, oldest.action]
        self.q[oldest.state, oldest.action] += self.alpha * error
        self.window.popleft()

    def learn(self, state, action, reward, next_state, terminated, truncated):
        self.window.append(Step(state, action, reward))
        tail_value = (1 - float(terminated)) * self.q[next_state].max()
        if terminated or truncated:
            while self.window:
                self.update_oldest(tail_value)
        elif self.full:
            self.update_oldest(tail_value)
