import numpy as np

import squirrel_gym as sg


@sg.compiled
class RMax:
    """R-max with value iteration, vectorised NumPy style."""

    def __init__(self, n_states, n_actions, rng, *, m=10, v_max=1.0, gamma=0.97):
        self.rng = rng
        self.m, self.v_max, self.gamma = m, v_max, gamma
        shape = (n_states, n_actions)
        self.n = np.zeros(shape, dtype=int)
        self.r_sum = np.zeros(shape)
        self.t_count = np.zeros((*shape, n_states))
        self.q = np.full(shape, v_max)

    def act(self, state):
        row = self.q[state]
        return self.rng.choice(np.flatnonzero(np.isclose(row, row.max())))

    def learn(self, state, action, reward, next_state, terminated, truncated):
        if self.n[state, action] >= self.m:
            return
        self.n[state, action] += 1
        self.r_sum[state, action] += reward
        self.t_count[state, action, next_state] += 1 - float(terminated)
        if self.n[state, action] == self.m:
            self.plan()

    def plan(self, tol=1e-4):
        known = self.n >= self.m
        n = np.maximum(self.n, 1)
        R, P = self.r_sum / n, self.t_count / n[:, :, None]
        for _ in range(300):
            q = np.where(known, R + self.gamma * P @ self.q.max(axis=1), self.v_max)
            gap, self.q = np.abs(q - self.q).max(), q
            if gap < tol:
                break

    def policy(self):
        return self.q.argmax(axis=1)
