import numpy as np

import squirrel_gym as sg


@sg.compiled
class PSRL:
    """Posterior sampling (Osband et al. 2013); the last column of counts is termination."""

    def __init__(self, n_states, n_actions, rng, *, gamma=0.95, prior=1.0, sweeps=30):
        self.S, self.A, self.rng = n_states, n_actions, rng
        self.gamma, self.sweeps = gamma, sweeps
        self.counts = np.full((n_states, n_actions, n_states + 1), prior / n_states)
        self.n = np.zeros((n_states, n_actions))
        self.r_sum = np.zeros((n_states, n_actions))
        self.q = np.zeros((n_states, n_actions))

    def plan(self, P, R):
        V = np.zeros(self.S)
        for _ in range(self.sweeps):
            Q = R + self.gamma * np.einsum("sat,t->sa", P[:, :, :-1], V)
            V = np.max(Q, axis=1)
        return Q

    def start_episode(self, episode, episodes):
        P = np.zeros_like(self.counts)
        for s in range(self.S):
            for a in range(self.A):
                P[s, a] = self.rng.dirichlet(self.counts[s, a])
        R = self.rng.normal(self.r_sum / (self.n + 1), 1 / np.sqrt(self.n + 1))
        self.q = self.plan(P, R)

    def act(self, state):
        return np.argmax(self.q[state])

    def learn(self, state, action, reward, next_state, terminated, truncated):
        self.counts[state, action, -1 if terminated else next_state] += 1
        self.n[state, action] += 1
        self.r_sum[state, action] += reward

    def policy(self):
        P = self.counts / self.counts.sum(axis=2, keepdims=True)
        return self.plan(P, self.r_sum / (self.n + 1)).argmax(axis=1)
