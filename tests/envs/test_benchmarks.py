import itertools

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from support import python

import squirrel_gym as sg

RIVER, SEA = "squirrel/RiverSwim-v0", "squirrel/DeepSea-v0"


def test_the_river_has_its_known_returns():
    score = sg.evaluate([0] * 6, RIVER)
    assert score.exact and score.mean_return == pytest.approx(20 * 0.005)
    assert score.ceiling == pytest.approx(3.397264, abs=1e-6)
    longer = gym.make(RIVER, max_episode_steps=50)
    assert sg.evaluate([0] * 6, longer).mean_return == pytest.approx(50 * 0.005)


@pytest.mark.parametrize("size", [1, 2, 5])
def test_one_way_down_finds_the_treasure(size):
    env, returns = gym.make(SEA, size=size, map_seed=3), []
    for actions in itertools.product(range(2), repeat=size):
        env.reset()
        _, rewards, terminated, *_ = zip(*map(env.step, actions), strict=True)
        assert terminated == (False,) * (size - 1) + (True,)
        returns.append(sum(rewards))
    assert sorted(returns)[-2:] == pytest.approx([0, 0.99])
    assert sg.evaluate([0] * size**2, env).ceiling == pytest.approx(0.99)
    assert sg.train("random", env, episodes=1).step_limit == size


def test_the_map_seed_decides_the_map():
    first, again, other = (gym.make(SEA, map_seed=seed).unwrapped.P for seed in (0, 0, 1))
    assert first == again != other


@pytest.mark.parametrize(
    "option", [{"size": 0}, {"size": 2.5}, {"size": 501}, {"map_seed": -1}, {"map_seed": None}]
)
def test_a_bad_option_is_named(option):
    with pytest.raises(ValueError, match=f"{next(iter(option))} must be a whole number"):
        gym.make(SEA, **option)


@pytest.mark.parametrize("env_id", [RIVER, SEA])
def test_gymnasiums_tools_take_it(env_id):
    check_env(gym.make(env_id, render_mode=None).unwrapped)
    envs = gym.make_vec(env_id, 3)
    envs.reset(seed=0)
    assert envs.step(np.ones(3, int))[0].shape == (3,)
    with pytest.raises(TypeError, match="draws nothing"), pytest.warns(UserWarning):
        gym.make(env_id, render_mode="rgb_array")


def test_stepping_loads_nothing_heavy():
    code = f"""
import sys, gymnasium as gym, squirrel_gym
for env in gym.make("{RIVER}"), gym.make("{SEA}"):
    env.reset(), env.step(0)
assert not {{"numba", "pygame", "matplotlib", "scipy"}} & sys.modules.keys()"""
    python("-c", code)


def test_a_saved_run_makes_its_env_again(tmp_path):
    env = gym.make(SEA, size=4, map_seed=7)
    run = sg.train("q-learning", env, episodes=5)
    assert run.engine == "compiled"
    run.save(tmp_path / "run.npz")
    assert sg.load(tmp_path / "run.npz").make_env().unwrapped.P == env.unwrapped.P


def test_studies_and_commands_take_the_ids(command):
    envs = [RIVER, {"id": SEA, "args": {"size": 4}}]
    results = sg.compare("q-learning", envs, seeds=1, episodes=5, checkpoints=0, workers=1)
    assert [row["ceiling"] for row in results.rows] == pytest.approx([3.397264, 0.99])
    assert RIVER in (listed := command("list")[1]) and SEA in listed
    assert "0.99" in command("solve", SEA, "--env-arg", "size=4")[1]
