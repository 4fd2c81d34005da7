"""On the patrol ids, timing matters."""

import gymnasium as gym
import numpy as np
import pytest
from support import ceiling_of, scores

import squirrel_gym as sg


@pytest.mark.parametrize("env_id", ["SquirrelMaze-patrol-v0", "SquirrelMaze-patrol-stoch-v0"])
def test_q_learning_reaches_the_ceiling_only_if_it_sees_the_phase(env_id):
    env = gym.make(env_id)
    assert scores("q-learning", env, 20).mean() >= 0.95 * ceiling_of(env)

    period = env.unwrapped.dynamics.states.period
    size = int(env.observation_space.n) // period
    blind = gym.wrappers.TransformObservation(env, lambda s: s % size, gym.spaces.Discrete(size))
    policy = np.tile(sg.train("q-learning", blind).policy, period)
    assert sg.evaluate(policy, env).mean_return < 0.8 * ceiling_of(env)
