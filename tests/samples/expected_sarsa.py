from functools import reduce

import squirrel_gym as sg


def argmax(xs):
    return max(enumerate(xs), key=lambda pair: pair[1])[0]


def soften(xs, eps):
    winners = {i for i, x in enumerate(xs) if x == max(xs)}
    return [eps / len(xs) + (1 - eps) * (i in winners) / len(winners) for i in range(len(xs))]


def dot(xs, ys):
    return reduce(lambda total, pair: total + pair[0] * pair[1], zip(xs, ys), 0)


@sg.compiled
class ExpectedSarsa:
    """Expected SARSA, functional style with tuples, comprehensions and lambdas."""

    def __init__(self, n_states, n_actions, rng, *, alpha=0.2, gamma=0.97):
        self.rng, self.alpha, self.gamma, self.epsilon = rng, alpha, gamma, 1.0
        self.rows = [tuple(0.0 for _ in range(n_actions)) for _ in range(n_states)]

    def start_episode(self, episode, episodes):
        self.epsilon = max(0.05, (1 - episode / episodes) ** 2)

    def act(self, state):
        probs = soften(self.rows[state], self.epsilon)
        return self.rng.choice(len(probs), p=probs)

    def learn(self, state, action, reward, next_state, terminated, truncated):
        row = self.rows[next_state]
        target = reward + self.gamma * (not terminated) * dot(soften(row, self.epsilon), row)
        self.rows[state] = tuple(
            v + self.alpha * (target - v) if a == action else v
            for a, v in enumerate(self.rows[state])
        )

    def policy(self):
        return list(map(argmax, self.rows))
