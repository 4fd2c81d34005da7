"""Measuring. A case returns seconds for each unit of its work, so less is always better."""

import json
import statistics
import sys
import time

import numpy as np

EPISODES = 10_000
LAKE_RECIPE = {"alpha": 0.1, "gamma": 0.99, "epsilon": "linear:1,0.01,5000"}


def seconds_per_unit(work, repeats=5, at_least=0.25):
    """The median over `repeats` spells, after one call to warm up. `work` returns its units."""
    work()
    costs = []
    for _ in range(repeats):
        started, units = time.perf_counter(), 0
        while not units or time.perf_counter() - started < at_least:
            units += work()
        costs.append((time.perf_counter() - started) / units)
    return statistics.median(costs)


def action_batches(size):
    return np.random.default_rng(0).integers(4, size=(max(8, 2**15 // size), size), dtype=np.int32)


def stepping(env_id):
    """Through gym.make, with random actions and resets."""
    import gymnasium as gym

    env, actions = gym.make(env_id), action_batches(1).ravel().tolist()
    env.reset(seed=0)

    def work():
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return len(actions)

    return seconds_per_unit(work)


def rendering(env_id, n_actions=4):
    """For each pixel, with a step between frames."""
    import gymnasium as gym

    env, rng = gym.make(env_id, render_mode="rgb_array"), np.random.default_rng(0)
    env.reset(seed=0)

    def work():
        pixels = 0
        for action in rng.integers(n_actions, size=100).tolist():
            if any(env.step(action)[2:4]):
                env.reset()
            pixels += env.render().size // 3
        return pixels

    return seconds_per_unit(work)


def random_lake(size):
    import gymnasium as gym
    from gymnasium.envs.toy_text.frozen_lake import generate_random_map

    return gym.make("FrozenLake-v1", desc=generate_random_map(size, 0.9, seed=0))


def serve(cases):
    """Run the case named on the command line, and print its result as the last line."""
    name, *arguments = json.loads(sys.argv[1])
    try:
        print(json.dumps(cases[name](*arguments)))
    except ModuleNotFoundError as error:
        print(json.dumps(f"{error.name} is missing"))
