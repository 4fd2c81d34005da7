import copy
import pickle
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import check_env
from support import BUSY, FIRST_IDS, MAZE_IDS, custom, python

import squirrel_gym as sg


@pytest.mark.parametrize("env_id", MAZE_IDS)
def test_gymnasiums_checker_has_no_complaint(env_id):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(gym.make(env_id).unwrapped)


def test_sizes_and_limits():
    ids = [*FIRST_IDS, *(f"SquirrelMaze-{name}-v0" for name in ("windy", "dyna", "4x3"))]
    found = [(gym.make(i).observation_space.n, gym.spec(i).max_episode_steps) for i in ids]
    assert found[7:] == [(70, 1000), (54, 1000), (12, 100)]
    assert found[:7] == [(64, 20)] * 2 + [(16, 10)] * 2 + [(1024, 100)] * 2 + [(64, None)]


@pytest.mark.parametrize("env_id", MAZE_IDS[:-1])
def test_the_reward_threshold_can_be_reached(env_id):
    score = sg.evaluate(sg.solve(env_id, 0.95).policy, env_id)
    assert (
        score.ceiling - 0.1 * abs(score.ceiling) < gym.spec(env_id).reward_threshold < score.ceiling
    )


@pytest.mark.parametrize("action", [-1, 4, 1.5, 1.0, "up", None, np.array([1, 2])])
def test_a_bad_action_changes_nothing(action):
    env, twin = gym.make("SquirrelMaze-stoch-v0"), gym.make("SquirrelMaze-stoch-v0")
    env.reset(seed=3), twin.reset(seed=3)
    with pytest.raises(ValueError, match=r"0 \(right\)"):
        env.step(action)
    assert [env.step(1) for _ in range(5)] == [twin.step(1) for _ in range(5)]


@pytest.mark.parametrize("action", [np.int64(2), np.array(2), np.uint8(2)])
def test_numpy_actions_give_plain_results(action):
    env = gym.make("SquirrelMaze-v0")
    env.reset(seed=np.int64(0))
    *result, info = env.step(action)
    assert result == [8, 10, False, False]
    assert [*map(type, result), *map(type, info.values())] == [
        int,
        float,
        bool,
        bool,
        int,
        int,
        bool,
    ]


def test_step_needs_a_reset():
    with pytest.raises(gym.error.ResetNeeded):
        gym.make("SquirrelMaze-v0").step(0)


@pytest.mark.parametrize(
    "options, message",
    [
        ({"slip": 1.5}, "from 0 to 1"),
        ({"slip": np.nan}, "from 0 to 1"),
        ({"slp": 0.1}, "Did you mean 'slip'"),
        ({"rewards": {"acron": 1}}, "Did you mean 'acorn'"),
        ({"rewards": {"acorn": np.inf}}, "finite"),
        ({"regrow_acorns": "false"}, "true or false"),
        ({"maze": ["SG"]}, "SquirrelMaze-custom-v0"),
        ({"maze_file": "maze.txt"}, "SquirrelMaze-custom-v0"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        gym.make("SquirrelMaze-v0", **options)


CLONES = [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))]


@pytest.mark.parametrize("clone", CLONES)
@pytest.mark.parametrize("slip", [0, 0.2])
def test_copies_draw_the_same_starts(clone, slip):
    def play(env):
        return [(env.reset(), env.step(2)) for _ in range(600)]

    def play_many(envs):
        return [envs.step([2, 2, 0])[0].tolist() for _ in range(100)]

    options = BUSY | {"slip": slip}
    env, envs = custom(**options), gym.make_vec("SquirrelMaze-custom-v0", 3, **options)
    for each, go_on in (env, play), (envs, play_many):
        each.reset(seed=0), go_on(each)
        twin = clone(each)
        assert go_on(each) == go_on(twin)


@pytest.mark.parametrize("clone", CLONES)
def test_a_copy_goes_on_as_the_original_does(clone):
    env = custom(["S....", "....."] + ["....."] * 20 + ["....G"], slip=0.5, render_mode="rgb_array")
    env.reset(seed=0), env.step(0), env.render()
    twin = clone(env)
    assert [env.step(2) for _ in range(1500)] == [twin.step(2) for _ in range(1500)]
    assert np.array_equal(env.render(), twin.render())


def test_a_generator_that_is_assigned_is_used_at_once():
    env = gym.make("SquirrelMaze-classic-stoch-v0")

    def moves():
        env.reset()
        env.np_random = np.random.default_rng(5)
        return [env.step(1)[4]["move"] for _ in range(8)]

    assert moves() == moves()


def test_a_spec_survives_json():
    env = sg.GridObservation(sg.AvoidRevisits(custom(["SA", ".G"], slip=0.2, max_episode_steps=9)))
    again = gym.make(EnvSpec.from_json(env.spec.to_json()))
    assert again.unwrapped.P == env.unwrapped.P and str(again) == str(env)


def test_gymnasiums_recorders(tmp_path):
    env = gym.make("SquirrelMaze-v0", render_mode="rgb_array")
    env = gym.wrappers.RecordEpisodeStatistics(
        gym.wrappers.RecordVideo(env, str(tmp_path / "films"))
    )
    env.reset()
    *_, info = [env.step(action) for action in (2, 2, 2, 0, 0, 0)][-1]
    env.close()
    assert (info["episode"]["r"], info["episode"]["l"]) == (100, 6)
    assert next((tmp_path / "films").glob("*.mp4")).stat().st_size > 1000


def test_making_and_stepping_loads_nothing_heavy():
    code = """if True:
        import sys, gymnasium as gym
        env = gym.make("squirrel_gym:SquirrelMaze-stoch-v0", render_mode="rgb_array")
        env.reset(), env.step(0), env.unwrapped.P
        import squirrel_gym as sg
        sg.available_agents()
        heavy = {"numba", "pygame", "matplotlib", "scipy", "click", "rich", "squirrel_agents"}
        print(sorted(heavy & sys.modules.keys()))
    """
    assert python("-c", code).stdout.strip() == "[]"


def test_an_unknown_reset_option_is_named():
    env = gym.make("SquirrelMaze-v0")
    assert env.reset(options={}) == env.reset(options=None)
    with pytest.raises(ValueError, match="unknown reset option 'strat'. Did you mean 'start'"):
        env.reset(options={"strat": (0, 0)})
