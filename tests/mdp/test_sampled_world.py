from types import SimpleNamespace

import numpy as np

import squirrel_gym as sg
from squirrel_gym.mdp.problem import Problem
from squirrel_gym.mdp.sampled_world import SampledWorld


def test_a_draw_picks_the_first_bound_above_it_or_else_the_first_outcome():
    outcomes = [(0.25, 0, 1, False), (0, 0, 2, False), (0.7499999, 0, 3, False)]
    draws = SimpleNamespace(random=lambda size: np.array([0, 0.2499, 0.25, 0.9, 0.99999999]))
    world = SampledWorld(Problem(sg.TableEnv([[outcomes]], 0)), draws)
    assert [world.step(0, 0)[1] for _ in range(5)] == [1, 1, 3, 3, 1]
