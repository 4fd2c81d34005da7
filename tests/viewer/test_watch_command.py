from pathlib import Path

import numpy as np
import pytest

import squirrel_gym as sg

SHOW = "--gif", "a.gif", "--rollouts", 1, "--speed", 50
HIDING = """
import gymnasium as gym

class Door(gym.Env):
    metadata = {"render_modes": ["ansi"]}
    observation_space, action_space = gym.spaces.Discrete(1), gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.has_key = False
        return 0, {}

    def step(self, action):
        opens = action == 1 and self.has_key
        self.has_key = action == 0
        return 0, 5 if opens else -1, opens, False, {}

    def render(self):
        return f"key: {self.has_key}"
"""


@pytest.mark.parametrize("gamma", [0.99, 0])
def test_the_optimum_is_that_of_gamma(command, gamma):
    words = "watch", "optimal", "SquirrelMaze-v0", "--gamma", gamma
    expected = sg.rollout(sg.solve("SquirrelMaze-v0", gamma), "SquirrelMaze-v0").total_reward
    assert command(*words, *SHOW)[1].endswith(f"Returns: {expected:g}\n")
    assert (expected == 210) == (gamma > 0)


def test_the_optimum_of_an_env_that_has_to_be_tabulated(command):
    Path("door.py").write_text(HIDING)
    _, out, err = command("watch", "optimal", "door.py:Door", *SHOW)
    assert out == "Wrote a.gif\nReturns: 4\n" and "has_key" in err


def test_a_q_table(command):
    np.savetxt("q.csv", sg.solve("CliffWalking-v1").q, delimiter=",")
    assert command("watch", "--q", "q.csv", "CliffWalking-v1", *SHOW)[1].endswith(": -13\n")


def test_learning(command):
    words = "watch", "q-learning", "SquirrelMaze-v0", "--episodes", 30, "--set", "alpha=0.3", *SHOW
    assert command(*words, "--learning")[1] == command(*words)[1] != ""


@pytest.mark.parametrize(
    "words, cure",
    [
        ("sarsa --gamma 0.5", "--set gamma"),
        ("optimal --learning", "are for training"),
        ("sarsa FrozenLake-v1 --q q.csv", "name only ENV"),
        ("q.npy", "--q q.npy"),
    ],
)
def test_options_that_do_not_go_together(command, words, cure):
    status, _, err = command("watch", *words.split())
    assert status == 2 and cure in err
