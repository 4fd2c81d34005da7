"""Ceilings and values that an independent implementation of the rules gave."""

import gymnasium as gym
import pytest
from support import ceiling_of, custom

import squirrel_gym as sg

ONLY_HOME = {"home": 1, "hunter": 0, "closer": 0, "away": 0}
GUARDED = {
    "maze": ["A...G", ".....", ".#B#.", "S...."],
    "patrols": [[(1, 0), (1, 4)], [(3, 2), (3, 4)]],
}
LAKE = {
    "maze": ["S...", ".H.H", "...H", "H..G"],
    "slip": 2 / 3,
    "slip_to": "sides",
    "rewards": ONLY_HOME,
}


@pytest.mark.parametrize(
    "options, step_limit, ceiling",
    [
        (LAKE, 100, 0.744190),
        ({"maze": ["A..G", "..H.", ".B.S", "S..X"], "slip": 0.3}, 20, 120.839494),
        (GUARDED, 30, 220),
        (GUARDED | {"slip": 0.3}, 30, 135.448202),
    ],
)
def test_ceilings_of_custom_mazes(options, step_limit, ceiling):
    env = custom(**options, max_episode_steps=step_limit)
    assert ceiling_of(env) == pytest.approx(ceiling, abs=1e-6)


def test_the_textbooks_mazes():
    assert ceiling_of(gym.make("SquirrelMaze-4x3-v0")) == pytest.approx(0.745308, abs=1e-6)
    assert ceiling_of(gym.make("SquirrelMaze-windy-v0")) == -15
    free = gym.make("SquirrelMaze-4x3-v0", rewards={"closer": 0, "away": 0})
    assert sg.solve(free, 0.9).values[8] == pytest.approx(0.545204, abs=1e-6)
    assert sg.solve("SquirrelMaze-dyna-v0", 0.95).values[18] == pytest.approx(0.513342, abs=1e-6)


def test_the_default_step_limit_suits_a_chosen_start():
    env = custom("." * 150 + "SG")
    score = sg.evaluate([0] * 152, env, reset_options={"start": (0, 0)})
    assert (score.step_limit, score.success_rate) == (1510, 1)
