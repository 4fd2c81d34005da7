import numpy as np

import squirrel_gym as sg


@sg.compiled
class NStepSarsa:
    """n-step SARSA with lists as the trajectory buffer."""

    def __init__(self, n_states, n_actions, rng, *, n=4, alpha=0.1, gamma=0.99, epsilon=0.1):
        self.q = np.zeros((n_states, n_actions))
        self.n_actions, self.rng = n_actions, rng
        self.n, self.alpha, self.gamma, self.epsilon = n, alpha, gamma, epsilon
        self.buffer = []
        self.next_action = None

    def start_episode(self, episode, episodes):
        self.buffer = []
        self.next_action = None

    def choose(self, state):
        if self.rng.random() < self.epsilon:
            return self.rng.integers(self.n_actions)
        return self.rng.choice(np.flatnonzero(self.q[state] == self.q[state].max()))

    def act(self, state):
        return self.choose(state) if self.next_action is None else self.next_action

    def update(self, tail):
        g = tail
        for _, _, r in reversed(self.buffer):
            g = r + self.gamma * g
        s, a, _ = self.buffer.pop(0)
        self.q[s, a] += self.alpha * (g - self.q[s, a])

    def learn(self, state, action, reward, next_state, terminated, truncated):
        self.buffer.append((state, action, reward))
        self.next_action = self.choose(next_state)
        tail = 0.0 if terminated else self.q[next_state, self.next_action]
        if terminated or truncated:
            while self.buffer:
                self.update(tail)
        elif len(self.buffer) == self.n:
            self.update(tail)

    def policy(self):
        return np.argmax(self.q, axis=1)
