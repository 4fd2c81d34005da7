from collections import defaultdict

import numpy as np

import squirrel_gym as sg


@sg.compiled
class DictQ:
    """Q-learning with a defaultdict table, in the style of Gymnasium's Blackjack tutorial."""

    def __init__(self, n_states, n_actions, rng, *, lr=0.1, gamma=0.95, epsilon=0.2):
        self.q = defaultdict(lambda: np.zeros(n_actions))
        self.n_states, self.n_actions, self.rng = n_states, n_actions, rng
        self.lr, self.gamma, self.epsilon = lr, gamma, epsilon
        self.training_error = []

    def act(self, state):
        if self.rng.random() < self.epsilon:
            return int(self.rng.integers(self.n_actions))
        return int(np.argmax(self.q[state]))

    def learn(self, state, action, reward, next_state, terminated, truncated):
        td = (
            reward
            + self.gamma * (not terminated) * np.max(self.q[next_state])
            - self.q[state][action]
        )
        self.q[state][action] += self.lr * td
        self.training_error.append(td)

    def policy(self):
        return [int(np.argmax(self.q[s])) for s in range(self.n_states)]
