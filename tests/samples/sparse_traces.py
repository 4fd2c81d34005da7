import squirrel_gym as sg

SMALLEST_TRACE = 0.01


@sg.compiled
class SparseTraces(sg.ValueAgent):
    """SARSA(lambda) with sparse traces, with a dict and None for "not yet"."""

    def __init__(self, n_states, n_actions, rng, *, lam=0.8, **settings):
        super().__init__(n_states, n_actions, rng, **settings)
        self.lam = lam
        self.traces = {}
        self.next_action = None

    def start_episode(self, episode, episodes):
        super().start_episode(episode, episodes)
        self.traces.clear()
        self.next_action = None

    def act(self, state):
        # If learn() already picked a move, stick with it.
        if self.next_action is not None:
            return self.next_action
        return super().act(state)

    def learn(self, state, action, reward, next_state, terminated, truncated):
        error = reward - self.q[state, action]
        if terminated:
            self.next_action = None
        else:
            self.next_action = super().act(next_state)
            error += self.gamma * self.q[next_state, self.next_action]

        self.traces[(state, action)] = 1
        for pair, trace in list(self.traces.items()):
            self.q[pair] += self.alpha * error * trace
            self.traces[pair] *= self.gamma * self.lam
            if self.traces[pair] < SMALLEST_TRACE:
                del self.traces[pair]
