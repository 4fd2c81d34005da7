import heapq
from collections import defaultdict

import squirrel_gym as sg


@sg.compiled
class PriorityDyna(sg.ValueAgent):
    """Dyna with prioritised sweeping, with heapq and sets."""

    def __init__(self, n_states, n_actions, rng, *, k=5, tol=1e-3, **kw):
        super().__init__(n_states, n_actions, rng, **kw)
        self.k, self.tol = k, tol
        self.adj = {}  # (s, a) -> {(r, t, done): count}
        self.pred = defaultdict(set)
        self.pq, self.inq = [], set()

    def backup(self, s, a):
        tot = cnt = 0
        for (r, t, done), c in self.adj[s, a].items():
            tot += c * (r if done else r + self.gamma * max(self.q[t]))
            cnt += c
        return tot / cnt

    def push(self, s, a):
        if (s, a) not in self.inq and (p := abs(self.backup(s, a) - self.q[s][a])) > self.tol:
            heapq.heappush(self.pq, (-p, s, a))
            self.inq.add((s, a))

    def learn(self, state, action, reward, next_state, terminated, truncated):
        out = self.adj.setdefault((state, action), {})
        e = reward, next_state, terminated
        out[e] = out.get(e, 0) + 1
        self.pred[next_state].add((state, action))
        self.push(state, action)
        left = self.k
        while self.pq and left:
            left -= 1
            _, s, a = heapq.heappop(self.pq)
            self.inq.discard((s, a))
            self.q[s][a] = self.backup(s, a)
            for u in sorted(self.pred[s]):
                self.push(*u)
