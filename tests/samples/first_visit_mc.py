import squirrel_gym as sg


@sg.compiled
class FirstVisitMC:
    """First-visit Monte Carlo control, with nested lists and loops."""

    def __init__(self, n_states, n_actions, rng, *, gamma=0.97):
        self.n_states = n_states
        self.n_actions = n_actions
        self.rng = rng
        self.gamma = gamma
        self.epsilon = 1
        self.values = []
        self.counts = []
        for _s in range(n_states):
            self.values.append([0] * n_actions)
            self.counts.append([0] * n_actions)
        self.visited = []
        self.rewards = []

    def start_episode(self, episode, episodes):
        self.epsilon = max(0.1, 1 - 1.5 * episode / episodes)
        self.visited = []
        self.rewards = []

    def act(self, state):
        if self.rng.random() < self.epsilon:
            return self.rng.integers(0, self.n_actions)
        best = []
        for a in range(self.n_actions):
            if self.values[state][a] == max(self.values[state]):
                best.append(a)
        return self.rng.choice(best)

    def learn(self, state, action, reward, next_state, terminated, truncated):
        self.visited.append((state, action))
        self.rewards.append(reward)
        if terminated or truncated:
            # go backwards to add up the return
            G = 0
            for t in reversed(range(len(self.visited))):
                G = self.rewards[t] + self.gamma * G
                s, a = self.visited[t]
                if (s, a) not in self.visited[:t]:
                    self.counts[s][a] += 1
                    self.values[s][a] += (G - self.values[s][a]) / self.counts[s][a]

    def policy(self):
        answer = []
        for row in self.values:
            answer.append(row.index(max(row)))
        return answer
