import dataclasses
import itertools
import warnings
from collections import defaultdict

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.envs.toy_text import FrozenLakeEnv, frozen_lake
from support import MAZE_IDS, ROOT

import squirrel_gym as sg
from squirrel_gym.reports.sources import problem_of

pytestmark = pytest.mark.filterwarnings("error:.*trained on")
PLOTS = ["policy_map", "q_table", "test_returns", "greedy_returns"]


class Corridor(gym.Env):
    """Has no table, and starts life in a different place each time."""

    observation_space, action_space = gym.spaces.Discrete(9), gym.spaces.Discrete(2)
    toll, made = 1, itertools.count(100)

    def __init__(self, goal=(4,)):
        self.goal, self.prize, self.place = goal, 10, next(self.made)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = 0
        return 0, {}

    def step(self, action):
        self.place = min(self.place + action, 8)
        home = (self.place,) == self.goal
        return self.place, self.prize * home - self.toll, home, False, {}


@pytest.fixture
def register(monkeypatch):
    def add(kind):
        monkeypatch.setitem(gym.registry, "Mine-v0", EnvSpec("Mine-v0", kind, max_episode_steps=9))
        return "Mine-v0"

    return add


@pytest.fixture
def saved(tmp_path):
    def train(env, **options):
        sg.train("q-learning", env, episodes=5, **options).save(tmp_path / "run.npz")
        return sg.load(tmp_path / "run.npz")

    return train


def edited_lake():
    env = gym.make("FrozenLake-v1")
    env.unwrapped.P[0][0] = [(1.0, 15, 1.0, True)]
    return env


@pytest.mark.parametrize(
    "edit, reason",
    [
        (lambda env: env.P[0].update({0: [(1.0, 15, 1.0, True)]}), "transitions"),
        (lambda env: env.P[0].update({0: [(0.9, 15, 1.0, True)]}), "transitions"),
        (lambda env: setattr(env, "initial_state_distrib", np.eye(16)[2]), "start"),
        (lambda env: env.desc.put(1, b"G"), "goals"),
        (lambda env: setattr(env, "step", lambda _: (0, 1.0, True, False, {})), "step had been"),
    ],
)
@pytest.mark.parametrize("wrapper", [lambda env: env, gym.wrappers.RecordEpisodeStatistics])
def test_an_edited_env_is_not_made_again(saved, edit, reason, wrapper):
    env = wrapper(gym.make("FrozenLake-v1"))
    edit(env.unwrapped)
    run = saved(env)
    for use in (sg.Run.make_env, sg.plots.policy_map):
        with pytest.raises(ValueError, match=f"not the env it was trained on: .*{reason}"):
            use(run)
    sg.plots.q_table(run, env)


def test_an_id_that_has_changed_its_meaning(saved, register, monkeypatch):
    lake, mine = saved("FrozenLake-v1"), saved(register(Corridor))
    register(type("Hall", (Corridor,), {}))
    with pytest.warns(UserWarning, match="its class is Hall, not Corridor"):
        mine.make_env()
    with monkeypatch.context() as patch, pytest.warns(UserWarning, match="step has since been"):
        patch.setattr(FrozenLakeEnv, "step", lambda self, action: None)
        lake.make_env()
    monkeypatch.setitem(frozen_lake.MAPS, "4x4", ["SFFF"] * 3 + ["FFFG"])
    with pytest.raises(ValueError, match="transitions"):
        lake.make_env()


def test_an_option_that_was_set_afterwards(saved):
    env = gym.make("Taxi-v4", fickle_passenger=False)
    env.unwrapped.fickle_passenger = True
    with pytest.raises(ValueError, match="fickle_passenger"):
        saved(env).make_env()
    saved(gym.make("Taxi-v4", fickle_passenger=True)).make_env()


@pytest.mark.parametrize("name, value", [("goal", (2,)), ("prize", 5), ("toll", 0)])
def test_an_attribute_that_was_set_afterwards(saved, register, name, value):
    env = gym.make(register(Corridor))
    setattr(env.unwrapped, name, value)
    with pytest.warns(UserWarning, match=f"attribute {name} differs") as caught:
        saved(env).make_env()
    assert caught[-1].filename == __file__


def test_an_argument_that_the_file_turns_into_a_list(saved, register):
    with pytest.warns(UserWarning, match="attribute goal differs"):
        saved(gym.make(register(Corridor), goal=(2,))).make_env()


def test_the_same_env_gets_no_word(saved, register):
    for env_id in (*MAZE_IDS, "FrozenLake8x8-v1", "Taxi-v4", "Blackjack-v1", register(Corridor)):
        env = gym.wrappers.RecordEpisodeStatistics(gym.make(env_id))
        for run in (saved(env_id), saved(env), saved(env)):
            for same in (None, env_id, env):
                problem_of(run, same)
    sg.plots.policy_map(saved(gym.wrappers.TimeLimit(FrozenLakeEnv(), 100)), "FrozenLake-v1")


def test_reading_the_traits_leaves_an_env_as_it_is(saved):
    lazy, costly = Corridor(), type("Costly", (Corridor,), {"P": property(pytest.fail)})()
    lazy.P = {state: defaultdict(list) for state in range(9)}
    saved(lazy), saved(costly)
    assert not any(lazy.P.values())


def test_changes_on_purpose(saved):
    run = saved("SquirrelMaze-v0")
    assert len(run.make_env(slip=0.1).unwrapped.P[12][0]) == 4
    assert run.make_env(max_episode_steps=3, render_mode="ansi").spec.max_episode_steps == 3
    with pytest.warns(UserWarning, match="transitions"):  # since the edit is lost as well
        assert len(saved(edited_lake()).make_env(is_slippery=False).unwrapped.P[1][0]) == 1


def test_another_gymnasium_is_named_and_is_no_error(saved):
    run = dataclasses.replace(saved(edited_lake()), versions={"gymnasium": "1.0.0"})
    with pytest.warns(UserWarning, match="trained with Gymnasium 1.0.0"):
        run.make_env()


@pytest.mark.parametrize("plot", PLOTS)
def test_plots_on_another_env(saved, plot):
    run = saved(gym.make("FrozenLake-v1", map_name="8x8"), checkpoints=2)
    for each in (run, dataclasses.replace(run, env_traits={})):
        with pytest.warns(UserWarning, match="FrozenLake-v1, and this SquirrelMaze-v0 is another"):
            getattr(sg.plots, plot)(each, "SquirrelMaze-v0")
    with pytest.raises(ValueError, match="does not fit the 16 states"):
        getattr(sg.plots, plot)(run, "FrozenLake-v1")
    with pytest.warns(UserWarning, match="step limit is 200, not 100"):
        getattr(sg.plots, plot)(run, "FrozenLake8x8-v1")


def test_a_released_file_is_held_to_its_id_and_arguments():
    run = sg.load(ROOT / "tests/data/run-v1.npz")
    sg.plots.q_table(run), sg.plots.q_table(run, run.env_id)
    with pytest.warns(UserWarning, match="arguments"):
        sg.plots.q_table(run, gym.make(run.env_id, slip=0.2))


def test_watch(saved, command):
    warnings.filterwarnings("always", ".*trained on")

    def watch(*words):
        status, _, err = command("watch", "run.npz", "--gif", "a.gif", "--rollouts", 1, *words)
        return status, err

    saved(gym.make("FrozenLake-v1", map_name="8x8", max_episode_steps=20))
    status, err = watch("SquirrelMaze-v0")
    assert status == 0 and err.startswith("Note: the run was trained on FrozenLake-v1")
    assert watch("--env-arg", "is_slippery=false", "--step-limit", 3) == (0, "")
    assert watch("--env", "FrozenLake8x8-v1", "--step-limit", 3) == (0, "")
    saved(edited_lake())
    status, err = watch()
    assert status == 1 and "transitions" in err and "--env" in err
    assert watch("--env", "FrozenLake-v1", "--step-limit", 3)[0] == 0
