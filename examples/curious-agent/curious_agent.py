import math

import numpy as np

import squirrel_gym as sg


@sg.compiled
class Curious:
    """Q-learning that explores by preferring the actions it has tried least.

    curiosity: how much an action tried once is worth on top of its value
    gamma: discount, from 0 to 1
    """

    def __init__(self, n_states, n_actions, rng, *, curiosity=100.0, gamma=0.99):
        self.q = np.zeros((n_states, n_actions))
        self.tries = np.zeros((n_states, n_actions))
        self.rng, self.curiosity, self.gamma = rng, curiosity, gamma

    def act(self, state):
        appeal = self.q[state] + self.curiosity / np.sqrt(self.tries[state] + 0.01)
        return sg.greedy_action(appeal, self.rng)

    def learn(self, state, action, reward, next_state, terminated, truncated):
        self.tries[state, action] += 1
        alpha = 1 / math.sqrt(self.tries[state, action])
        future = 0.0 if terminated else sg.best_value(self.q[next_state])
        self.q[state, action] += alpha * (reward + self.gamma * future - self.q[state, action])

    def policy(self):
        return self.q.argmax(axis=1)
