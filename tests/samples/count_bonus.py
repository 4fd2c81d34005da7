import math
from collections import Counter, defaultdict

import squirrel_gym as sg


@sg.compiled
class CountBonus:
    """Q-learning with a count-based bonus, with Counter and defaultdict."""

    def __init__(self, n_states, n_actions, rng, *, beta=0.05, gamma=0.97):
        self.n_states = n_states
        self.actions = list(range(n_actions))
        self.rng = rng
        self.beta = beta
        self.gamma = gamma
        self.values = defaultdict(float)
        self.visits = Counter()

    def score(self, state, action):
        bonus = self.beta / math.sqrt(1 + self.visits[state, action])
        return self.values[state, action] + bonus

    def act(self, state):
        options = self.actions.copy()
        self.rng.shuffle(options)  # so that ties fall at random
        return max(options, key=lambda a: self.score(state, a))

    def learn(self, state, action, reward, next_state, terminated, truncated):
        key = (state, action)
        self.visits.update([key])
        target = reward
        if not terminated:
            target += self.gamma * max(self.score(next_state, a) for a in self.actions)
        self.values[key] += (target - self.values[key]) / self.visits[key] ** 0.5

    def policy(self):
        return [
            max(self.actions, key=lambda a: self.values.get((s, a), 0.0))
            for s in range(self.n_states)
        ]
