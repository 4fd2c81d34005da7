import numpy as np

import squirrel_gym as sg


@sg.compiled
class Watkins:
    """Watkins's Q(lambda), dense traces, epsilon decayed from an int 1."""

    def __init__(
        self, n_states, n_actions, rng, *, alpha=0.1, gamma=0.99, lam=0.8, epsilon=1, decay=0.995
    ):
        self.q = np.zeros((n_states, n_actions))
        self.e = np.zeros_like(self.q)
        self.n_actions, self.rng = n_actions, rng
        self.alpha, self.gamma, self.lam = alpha, gamma, lam
        self.epsilon, self.decay = epsilon, decay

    def start_episode(self, episode, episodes):
        self.e.fill(0)
        self.epsilon *= self.decay
        self.epsilon = max(self.epsilon, 0.05)

    def act(self, state):
        if self.rng.uniform() < self.epsilon:
            return self.rng.choice(self.n_actions)
        return int(np.argmax(self.q[state]))

    def learn(self, state, action, reward, next_state, terminated, truncated):
        if self.q[state, action] < np.max(self.q[state]):
            self.e[:] = 0
        delta = (
            reward
            + self.gamma * np.max(self.q[next_state]) * (not terminated)
            - self.q[state, action]
        )
        self.e[state, action] = 1
        self.q += self.alpha * delta * self.e
        self.e *= self.gamma * self.lam

    def policy(self):
        return np.argmax(self.q, axis=1)
