import copy
import itertools
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from support import BUSY, MAZE_IDS, custom


def assert_same(ours, theirs):
    if isinstance(theirs, dict):
        assert ours.keys() == theirs.keys()
        ours, theirs = [ours[key] for key in theirs], list(theirs.values())
    if isinstance(theirs, list | tuple):
        for first, second in zip(ours, theirs, strict=True):
            assert_same(first, second)
    else:
        np.testing.assert_array_equal(ours, theirs, strict=True)


@pytest.mark.parametrize("mode", list(AutoresetMode))
@pytest.mark.parametrize("env_id", [i for i in MAZE_IDS if "stoch" not in i])
@pytest.mark.parametrize("options", [{}, {"max_episode_steps": 1}, {"max_episode_steps": 4}])
def test_it_equals_the_sync_env_step_for_step(env_id, mode, options):
    assert_equals_sync(env_id, mode, options)


@pytest.mark.parametrize("mode", list(AutoresetMode))
@pytest.mark.parametrize("limit", [1, 6])
@pytest.mark.parametrize("seed", [3, [9, 8, 7, 7, 5]])
def test_it_equals_the_sync_env_with_several_starts(mode, limit, seed):
    resets = [{}, {"start": (1, 4)}, {"seed": 11}, {}, {"seed": [1, None, None, 2, None]}]
    options = BUSY | {"max_episode_steps": limit}
    assert_equals_sync("SquirrelMaze-custom-v0", mode, options, seed, resets)


@pytest.mark.parametrize("mode", list(AutoresetMode))
def test_a_chosen_start_lasts_for_one_episode(mode):
    assert_equals_sync("SquirrelMaze-v0", mode, {}, resets=[{"start": (1, 1)}])


@pytest.mark.parametrize("count", [60, 245, 300])
def test_every_tile_of_many_pays_its_own_reward(count):
    tiles = {chr(0x4E00 + n): {"like": ".", "reward": n} for n in range(count)}
    envs = gym.make_vec("SquirrelMaze-custom-v0", maze=["S" + "".join(tiles) + "G"], tiles=tiles)
    envs.reset()
    assert [envs.step([0])[1][0] for _ in range(count + 2)] == [*range(count), 10, 0]


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.parametrize("slip, seed", [(0.2, 0), (0, None)])
def test_starts_are_equally_likely(mode, slip, seed):
    options = BUSY | {"max_episode_steps": 1, "slip": slip}
    envs = gym.make_vec("SquirrelMaze-custom-v0", 2000, autoreset_mode=mode, **options)
    envs.np_random = np.random.default_rng(0)
    first = envs.reset(seed=seed)[0]
    later = [envs.step(np.zeros(2000, int))[0] for _ in range(2)][-1]
    expected = custom(**BUSY).unwrapped.initial_state_distrib
    for states in first, later:
        shares = np.bincount(states, minlength=len(expected)) / 2000
        assert shares == pytest.approx(expected, abs=0.04)
    assert np.mean(first == later) == pytest.approx(1 / 3, abs=0.04)


def assert_equals_sync(env_id, mode, options, seed=0, resets=({},)):
    options = options | {"render_mode": "ansi", "slip": 0}
    resets = itertools.cycle(resets)
    ours = gym.make_vec(env_id, 5, autoreset_mode=mode, **options)
    theirs = gym.make_vec(env_id, 5, "sync", {"autoreset_mode": mode}, **options)
    assert (
        type(ours).__module__.startswith("squirrel_gym") and ours.metadata["autoreset_mode"] == mode
    )
    assert (ours.observation_space, ours.action_space) == (
        theirs.observation_space,
        theirs.action_space,
    )
    rng, history = np.random.default_rng(0), [(ours.reset(seed=seed), theirs.reset(seed=seed))]
    for time in range(150):
        actions = rng.integers(4, size=5)
        history.append((ours.step(actions), theirs.step(actions)))
        assert ours.render() == theirs.render()
        mask = (rng.random(5) < 0.5) & (time % 7 == 0)
        if mode is AutoresetMode.DISABLED:
            mask |= history[-1][1][2] | history[-1][1][3]
        if mask.any():
            given = {"reset_mask": mask, **next(resets)}
            seed, kept = given.pop("seed", None), dict(given)
            mine = ours.reset(seed=seed, options=given)
            assert given.keys() == kept.keys()
            history.append((mine, theirs.reset(seed=seed, options=kept)))
    for mine, expected in history:  # compared only now, so that a reused array would show
        assert_same(mine, expected)


def test_slips_match_p():
    envs = gym.make_vec("SquirrelMaze-stoch-v0", 50_000)
    P = gym.make("SquirrelMaze-stoch-v0").unwrapped.P
    for action in range(4):
        envs.reset(seed=action)
        states = envs.step(np.full(50_000, action))[0]
        chances, successors, _, _ = zip(*P[12][action], strict=True)
        expected = np.bincount(successors, chances, 64)
        assert np.bincount(states, minlength=64) / 50_000 == pytest.approx(expected, abs=0.008)


@pytest.mark.parametrize("seed", [7, [1, 2, 3]])
def test_a_seed_repeats_and_bad_actions_change_nothing(seed):
    envs = gym.make_vec("SquirrelMaze-stoch-v0", 3)

    def play(mistakes):
        envs.reset(seed=seed)
        for actions in mistakes:
            with pytest.raises(ValueError, match="3 integer actions"):
                envs.step(actions)
        return [envs.step([0, 2, 2]) for _ in range(30)]

    assert_same(play([[0, 4, 0], [0, -1, 0], [0.0, 1.0, 2.0], [0], 1, None, ["up"] * 3]), play([]))


def test_it_asks_for_resets():
    envs = gym.make_vec("SquirrelMaze-v0", 2, autoreset_mode="Disabled", max_episode_steps=1)
    for _ in range(2):
        with pytest.raises(gym.error.ResetNeeded):
            envs.step([0, 0])
        envs.reset(), envs.step([0, 0])


def test_episode_statistics_and_frames():
    envs = gym.make_vec("SquirrelMaze-v0", 2, render_mode="rgb_array")
    envs = gym.wrappers.vector.RecordEpisodeStatistics(envs)
    envs.reset()
    *_, info = [envs.step(np.array([0, 1])) for _ in range(3)][-1]
    assert info["_episode"].tolist() == [True, False] and info["episode"]["r"][0] == -30
    first, second = envs.render()
    assert first.shape == second.shape == (432, 384, 3) and (first != second).any()


def test_async_with_spawn():
    envs = gym.make_vec("squirrel_gym:SquirrelMaze-v0", 2, "async", {"context": "spawn"})
    envs.reset(seed=0)
    assert envs.step(np.array([0, 2]))[0].tolist() == [13, 8]
    envs.close()


@pytest.mark.parametrize("env_id", [*MAZE_IDS, "squirrel_gym:SquirrelMaze-v0"])
def test_make_vec_takes_wrappers_as_it_does_for_the_lake(env_id):
    def double(env):
        return gym.wrappers.TransformReward(env, lambda reward: 2 * reward)

    envs = gym.make_vec(env_id, 3, wrappers=[double], slip=0, rewards={"away": -7})
    for each in (envs, gym.make_vec(envs.spec)):
        each.reset(seed=0)
        assert each.step(np.array([1, 1, 1]))[1].tolist() == [-14] * 3
    assert type(gym.make_vec(env_id, 3, wrappers=[])).__module__.startswith("squirrel_gym")


def test_make_vec_takes_vector_kwargs_unless_our_vector_env_is_insisted_on():
    modes = AutoresetMode.SAME_STEP, AutoresetMode.DISABLED
    made = [gym.make_vec("SquirrelMaze-v0", vector_kwargs={"autoreset_mode": m}) for m in modes]
    assert tuple(envs.metadata["autoreset_mode"] for envs in made) == modes
    with pytest.raises(gym.error.Error, match="with the wrappers argument"):
        gym.make_vec("SquirrelMaze-v0", 2, "vector_entry_point", wrappers=[gym.Wrapper])


def test_a_registered_spec_copies_like_any_other():
    spec = gym.spec("SquirrelMaze-stoch-v0")
    copies = copy.deepcopy(spec), pickle.loads(pickle.dumps(spec)), spec.from_json(spec.to_json())
    for twin in copies:
        assert twin == spec == twin and twin.kwargs is not spec.kwargs
        assert twin.vector_entry_point == "squirrel_gym.envs.vector:SmallMazeVectorEnv"


@pytest.mark.parametrize("mode", ["vector_entry_point", "sync"])
def test_reset_options_are_checked(mode):
    envs = gym.make_vec("SquirrelMaze-v0", 2, vectorization_mode=mode)
    start, mask = envs.reset(options={})[0][0], np.array([True, False])
    moved = envs.step(np.zeros(2, int))[0][1]
    assert envs.reset(options={"reset_mask": mask})[0].tolist() == [start, moved]
    with pytest.raises(ValueError, match="unknown reset option 'strat'"):
        envs.reset(options={"reset_mask": mask, "strat": 3})
    with pytest.raises(ValueError, match=r"no episode can start at \(0, 3\)"):
        envs.reset(options={"start": (0, 3)})
    assert envs.reset(options={"start": (0, 1)})[0].tolist() == [1, 1]
