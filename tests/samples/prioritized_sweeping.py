import heapq
from collections import defaultdict

import squirrel_gym as sg


@sg.compiled
class PrioritizedSweeping(sg.ValueAgent):
    """Prioritized sweeping (Sutton and Barto 8.4) with heapq, a dict model and sets."""

    def __init__(self, n_states, n_actions, rng, *, planning_steps=5, theta=1e-4, **settings):
        super().__init__(n_states, n_actions, rng, **settings)
        self.planning_steps, self.theta = planning_steps, theta
        self.model = {}
        self.predecessors = defaultdict(set)
        self.queue = []

    def error(self, s, a):
        r, s2, done = self.model[(s, a)]
        return r + (0 if done else self.gamma * self.q[s2].max()) - self.q[s, a]

    def push(self, s, a):
        p = abs(self.error(s, a))
        if p > self.theta:
            heapq.heappush(self.queue, (-p, s, a))

    def learn(self, state, action, reward, next_state, terminated, truncated):
        self.model[(state, action)] = (reward, next_state, terminated)
        self.predecessors[next_state].add((state, action))
        self.push(state, action)
        for _ in range(self.planning_steps):
            if not self.queue:
                break
            _, s, a = heapq.heappop(self.queue)
            self.q[s, a] += self.alpha * self.error(s, a)
            for ps, pa in self.predecessors[s]:
                self.push(ps, pa)
