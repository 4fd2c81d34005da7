import squirrel_gym as sg


@sg.compiled
class DoubleQ:
    """Double Q-learning, dict-of-dicts style."""

    def __init__(self, n_states, n_actions, rng, *, alpha=0.2, gamma=0.97):
        self.rng = rng
        self.n_states = n_states
        self.config = {"alpha": alpha, "gamma": gamma}
        self.epsilon = 1.0
        self.tables = {
            "A": {s: dict.fromkeys(range(n_actions), 0.0) for s in range(n_states)},
            "B": {s: dict.fromkeys(range(n_actions), 0.0) for s in range(n_states)},
        }

    def start_episode(self, episode, episodes):
        self.epsilon = max(0.05, 1 - episode / (0.8 * episodes))

    def combined(self, state):
        return {a: v + self.tables["B"][state][a] for a, v in self.tables["A"][state].items()}

    def act(self, state):
        row = self.combined(state)
        if self.rng.random() < self.epsilon:
            return int(self.rng.choice(list(row.keys())))
        top = max(row.values())
        return int(self.rng.choice([a for a, v in row.items() if v == top]))

    def learn(self, state, action, reward, next_state, terminated, truncated):
        first, second = ("A", "B") if self.rng.random() < 0.5 else ("B", "A")
        mine, other = self.tables[first], self.tables[second]
        best = max(mine[next_state], key=mine[next_state].get)
        future = 0 if terminated else other[next_state][best]
        target = reward + self.config["gamma"] * future
        mine[state][action] += self.config["alpha"] * (target - mine[state][action])

    def policy(self):
        choices = {}
        for state in self.tables["A"]:
            row = self.combined(state)
            choices[state] = max(row, key=row.get)
        return list(choices.values())
