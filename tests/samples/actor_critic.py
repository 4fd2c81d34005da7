import numpy as np

import squirrel_gym as sg


@sg.compiled
class ActorCritic:
    """One-step softmax actor-critic."""

    def __init__(self, n_states, n_actions, rng, *, lr=0.1, lr_v=0.1, gamma=0.99):
        self.theta = np.zeros((n_states, n_actions))
        self.v = np.zeros(n_states)
        self.n_actions, self.rng = n_actions, rng
        self.lr, self.lr_v, self.gamma = lr, lr_v, gamma

    def probs(self, state):
        z = np.exp(self.theta[state] - self.theta[state].max())
        return z / z.sum()

    def act(self, state):
        return self.rng.choice(self.n_actions, p=self.probs(state))

    def learn(self, state, action, reward, next_state, terminated, truncated):
        delta = reward + (1 - terminated) * self.gamma * self.v[next_state] - self.v[state]
        self.v[state] += self.lr_v * delta
        self.theta[state] += self.lr * delta * (np.eye(self.n_actions)[action] - self.probs(state))

    def policy(self):
        return np.array([self.probs(s) for s in range(len(self.v))])
