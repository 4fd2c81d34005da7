"""Sampled scores draw from streams of their own."""

import random

import gymnasium as gym
import numpy as np
import pytest

import squirrel_gym as sg


class Lottery(gym.Env):
    observation_space = action_space = gym.spaces.Discrete(1)

    def __init__(self, source):
        self.source, self.paid = source, []

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        generators = {"own": self.np_random, "numpy": np.random, "python": random}
        self.paid.append(generators[self.source].random())
        return 0, self.paid[-1], True, False, {}


@pytest.mark.parametrize("source", ["own", "numpy", "python"])
@pytest.mark.parametrize("seed", [0, 1])
def test_a_score_repeats_and_shares_no_draw_with_training(source, seed):
    trained = {x for n in range(3) for x in sg.train("random", Lottery(source), seed=n).returns}
    first, second = Lottery(source), Lottery(source)
    score = sg.evaluate([0], first, seed=seed)
    assert sg.evaluate([0], second, seed=seed) == score and not trained & set(first.paid)
    rows = sg.compare("random", Lottery(source), seeds=[seed], episodes=5).rows
    assert rows[0]["mean_return"] == score.mean_return
