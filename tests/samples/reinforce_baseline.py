import numpy as np

import squirrel_gym as sg


def softmax(x, axis=-1):
    z = np.exp(x - x.max(axis=axis, keepdims=True))
    return z / z.sum(axis=axis, keepdims=True)


@sg.compiled
class ReinforceBaseline:
    """REINFORCE with a state-value baseline, with the paper's notation."""

    def __init__(self, n_states, n_actions, rng, *, lr_theta=0.5, lr_w=0.1, gamma=0.97):
        self.rng, self.nA = rng, n_actions
        self.lr_theta, self.lr_w, self.gamma = lr_theta, lr_w, gamma
        self.theta = np.zeros((n_states, n_actions))
        self.w = np.zeros(n_states)
        self.tau = None

    def start_episode(self, episode, episodes):
        self.tau = []

    def act(self, state):
        return self.rng.choice(self.nA, p=softmax(self.theta[state]))

    def learn(self, state, action, reward, next_state, terminated, truncated):
        self.tau.append((state, action, reward))
        if not (terminated or truncated):
            return
        S, A, R = zip(*self.tau)
        G = np.zeros(len(R) + 1)
        G[-1] = (1.0 - float(terminated)) * self.w[next_state]
        for t, r in reversed(list(enumerate(R))):
            G[t] = r + self.gamma * G[t + 1]
        for s, a, g in zip(S, A, G[:-1]):
            delta = g - self.w[s]
            grad_log_pi = np.eye(self.nA)[a] - softmax(self.theta[s])
            self.w[s] += self.lr_w * delta
            self.theta[s] += self.lr_theta * np.clip(delta, -1, 1) * grad_log_pi

    def policy(self):
        return softmax(self.theta, axis=1)
