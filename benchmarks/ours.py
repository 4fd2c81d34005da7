"""squirrel-gym's side of each comparison."""

import itertools

import gymnasium as gym
import numpy as np
import textbook
import timing
from timing import LAKE_RECIPE, rendering, seconds_per_unit, stepping  # noqa: F401

import squirrel_gym as sg


class StrangersQLearner:
    """Written as a third party might: NumPy calls, none of our helpers, bounds checks on."""

    def __init__(self, n_states, n_actions, rng):
        self.q, self.rng, self.epsilon = np.zeros((n_states, n_actions)), rng, 1.0

    def start_episode(self, episode, episodes):
        self.epsilon = max(0.01, 1 - 0.99 * episode / 5000)

    def act(self, state):
        if self.rng.random() < self.epsilon:
            return self.rng.integers(0, self.q.shape[1])
        return np.argmax(self.q[state])

    def learn(self, state, action, reward, next_state, terminated, truncated):
        future = 0.0 if terminated else self.q[next_state].max()
        self.q[state, action] += 0.1 * (reward + 0.99 * future - self.q[state, action])

    def policy(self):
        return self.q.argmax(axis=1)


@sg.compiled
class CompiledStranger(StrangersQLearner):
    pass


def textbook_loop():
    return seconds_per_unit(textbook.learn, repeats=3)


def train(engine):
    seeds = itertools.count()
    return seconds_per_unit(
        lambda: (
            sg.train(
                "q-learning", "FrozenLake-v1", seed=next(seeds), engine=engine, **LAKE_RECIPE
            ).steps
        ),
        repeats=3,
    )


def train_stranger(decorated):
    seeds, agent = itertools.count(), CompiledStranger if decorated else StrangersQLearner
    return seconds_per_unit(lambda: sg.train(agent, "FrozenLake-v1", seed=next(seeds)).steps)


def compare(seeds):
    def work():
        results = sg.compare("q-learning", "FrozenLake-v1", seeds=seeds, workers=2, **LAKE_RECIPE)
        return sum(row["steps"] for row in results.rows)

    return seconds_per_unit(work, repeats=3)


def solve(size):
    env = timing.random_lake(size)
    return seconds_per_unit(lambda: sg.solve(env, 0.99, tolerance=1e-8).residual <= 1e-8, repeats=3)


def vector_stepping(size):
    envs, batches = gym.make_vec("SquirrelMaze-stoch-v0", size), timing.action_batches(size)
    envs.reset(seed=0)

    def work():
        for actions in batches:
            envs.step(actions)
        return batches.size

    return seconds_per_unit(work)


if __name__ == "__main__":
    timing.serve(globals())
