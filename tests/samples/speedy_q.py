import numpy as np

import squirrel_gym as sg


@sg.compiled
class SpeedyQ:
    """Speedy Q-learning (Azar et al. 2011), drawing from the global np.random."""

    def __init__(self, n_states, n_actions, rng, *, gamma=0.95, epsilon=0.2):
        self.q = np.zeros((n_states, n_actions))
        self.q_old = self.q.copy()
        self.n = np.zeros((n_states, n_actions))
        self.n_actions, self.gamma, self.epsilon = n_actions, gamma, epsilon

    def act(self, state):
        if np.random.rand() < self.epsilon:
            return np.random.randint(self.n_actions)
        return np.random.choice(np.where(self.q[state] == self.q[state].max())[0])

    def learn(self, state, action, reward, next_state, terminated, truncated):
        self.n[state, action] += 1
        alpha = 1 / self.n[state, action]
        old = reward + (0 if terminated else self.gamma * max(self.q_old[next_state]))
        new = reward + (0 if terminated else self.gamma * max(self.q[next_state]))
        self.q_old[state, action] = self.q[state, action]
        self.q[state, action] += alpha * (old - self.q[state, action]) + (1 - alpha) * (new - old)

    def policy(self):
        return self.q.argmax(axis=1)
