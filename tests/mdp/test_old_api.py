import random

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec

import squirrel_gym as sg
from squirrel_gym.mdp.old_api import explain_failure

pytestmark = pytest.mark.filterwarnings("ignore:.*WARN")


class Corridor(gym.Env):
    observation_space, action_space = spaces.Discrete(16), spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        self.cell = 0
        return 0, {}

    def step(self, action):
        self.cell += 1
        return self.cell, 1.0, self.cell == 5, False, {}


def corridor(**changes):
    return type("Corridor", (Corridor,), changes)


def resetting_to(result, space=Corridor.observation_space):
    return corridor(reset=lambda self, seed=None, options=None: result, observation_space=space)


def stepping_to(result, at=0):
    return corridor(step=lambda self, a: result if self.cell == at else Corridor.step(self, a))


@pytest.fixture(params=["bare", "limited", "made"])
def train(request):
    def train(kind):
        env = kind()
        if request.param == "limited":
            env = gym.wrappers.TimeLimit(env, 9)
        if request.param == "made":
            env = gym.make(EnvSpec("Corridor-v0", kind, max_episode_steps=9))
        return sg.train("q-learning", env, episodes=2)

    return train


@pytest.mark.parametrize("at", [0, 1, 3])
@pytest.mark.parametrize(
    "result, fault",
    [
        ((1, 0.0, True, {}), "four values, as in the old gym API"),
        ((1, 0.0, True), "3 values, not five"),
        ((1, 0.0, True, False, {}, 0), "(6|more than five) values"),
        (1, "one value"),
        (None, "None"),
    ],
)
def test_step_returns_the_wrong_number_of_values(train, result, fault, at):
    cure = "return observation, reward, terminated, truncated"
    with pytest.raises(TypeError, match=f"step of Corridor.* returned {fault}.*{cure}"):
        train(stepping_to(result, at))


@pytest.mark.parametrize(
    "observation, space",
    [
        (3, spaces.Discrete(16)),
        (np.int64(3), spaces.Discrete(16)),
        (np.array(3), spaces.Box(0, 3, (), int)),
        ((1, 2), spaces.Discrete(16)),
        ((1, 2), spaces.Tuple([spaces.Discrete(4)] * 2)),
        ((1, 2, 3), spaces.Tuple([spaces.Discrete(4)] * 3)),
        (np.array([1, 2]), spaces.MultiDiscrete([4, 4])),
        (np.array([1]), spaces.MultiDiscrete([4])),
        ({"a": 0, "b": 1}, spaces.Dict(a=spaces.Discrete(2), b=spaces.Discrete(2))),
        ((1, {"a": 0}), spaces.Tuple([spaces.Discrete(2), spaces.Dict(a=spaces.Discrete(2))])),
    ],
)
def test_reset_returns_only_the_observation(train, observation, space):
    with pytest.raises(TypeError, match="reset of Corridor.*old gym API.*return observation, {}"):
        train(resetting_to(observation, space))


def test_reset_returns_nothing(train):
    with pytest.raises(TypeError, match="reset of Corridor.* returned None.*return observation"):
        train(resetting_to(None))


def test_reset_takes_no_seed(train):
    with pytest.raises(TypeError, match=r"Corridor takes no seed.*old gym API.*seed=None"):
        train(corridor(reset=lambda self: 0))


def test_reset_needs_options_only_under_a_wrapper():
    env = corridor(reset=lambda self, seed=None: Corridor.reset(self))()
    assert sg.train("random", env, episodes=1).returns.tolist() == [5]
    with pytest.raises(TypeError, match="reset of Corridor takes no options"):
        sg.train("random", gym.wrappers.TimeLimit(env, 9))


def test_an_old_wrapper_is_named():
    class Seedless(gym.Wrapper):
        def reset(self):
            return self.env.reset()

    class Doubling(gym.Wrapper):
        def step(self, action):
            observation, reward, done, info = self.env.step(action)
            return observation, 2 * reward, done, info

    with pytest.raises(TypeError, match="reset of Seedless takes no seed"):
        sg.train("random", gym.wrappers.TimeLimit(Seedless(Corridor()), 9))
    with pytest.raises(TypeError, match="in Doubling unpacks four values, as in the old gym API"):
        sg.train("random", Doubling(Corridor()))


@pytest.mark.parametrize("call", ["reset", "step"])
@pytest.mark.parametrize("value", [None, 3, (1, 2, 3, 4)])
def test_an_envs_own_mistake_is_left_as_it_is(train, call, value):
    def method(self, *arguments, **options):
        _a, _b, _c, _d, _e = value

    with pytest.raises((TypeError, ValueError), match="^(cannot unpack|not enough values)"):
        train(corridor(**{call: method}))


def test_any_caller_can_ask_for_the_explanation():
    env = stepping_to((1, 0.0, True, {}))()
    env.reset()
    with pytest.raises(ValueError) as raised:
        _, _, _, _, _ = env.step(0)
    assert "old gym API" in str(explain_failure(env, raised.value, "step"))
    assert explain_failure(env, KeyError(3), "step") is None


@pytest.mark.parametrize(
    "result, fault",
    [
        ((1, None, False, False, {}), "the reward None"),
        ((1, np.nan, False, False, {}), "the reward nan"),
        ((1, np.ones(2), False, False, {}), r"the reward array\(\[1., 1.\]\)"),
        ((1, 0, np.ones(2) == 1, False, {}), "terminated=array.*np.array_equal"),
        ((np.array([1, 2]), 0, False, False, {}), r"observation array\(\[1, 2\]\).*Discrete\(16\)"),
        ((16, 0, False, False, {}), r"observation 16 lies outside the space Discrete\(16\)"),
    ],
)
def test_a_wrong_part_of_a_step_is_named(train, result, fault):
    with pytest.raises(ValueError, match=f"step of Corridor.*{fault}"):
        train(stepping_to(result, at=2))


def test_a_wrong_first_observation_is_named(train):
    with pytest.raises(ValueError, match=r"reset of Corridor.*array\(\[0, 0\]\).*Discrete\(16\)"):
        train(resetting_to((np.array([0, 0]), {})))


def test_none_will_do_for_info():
    kind = resetting_to((0, None))
    kind.step = lambda self, action: (1, 2.0, True, False, None)
    assert sg.evaluate([0] * 16, kind(), episodes=2).mean_return == 2


OldEnv = type("Env", (), {"__module__": "gym.core"})
OldDiscrete = type("Discrete", (), {"__module__": "gym.spaces.discrete"})


@pytest.mark.parametrize(
    "env, message",
    [
        (type("Maze", (OldEnv,), {})(), "Maze is an env of the old gym.*import gymnasium as gym"),
        (corridor(action_space=OldDiscrete())(), "action_space of Corridor is from the old gym"),
        (Corridor, r"a class.*Corridor\(\)"),
        (gym.make_vec("FrozenLake-v1", 2), "vector env. Pass a single env"),
        (gym.make_vec("SquirrelMaze-v0", 2), "vector env"),
        (type("Maze", (gym.Env,), {})(), "Maze has no observation_space.*__init__"),
        (gym.Wrapper(corridor(action_space=None)()), "Corridor has no action_space"),
        (corridor(action_space=[0, 1])(), r"has \[0, 1\] for its action_space"),
        (type("Maze", (), {"step": 0, "reset": 0})(), r"class Maze\(gymnasium.Env\)"),
        (lambda: Corridor(), "not function. Pass what it returns"),
        (None, "expected an env id or a gymnasium.Env, not NoneType"),
    ],
)
def test_what_is_no_env_is_refused(env, message):
    with pytest.raises(TypeError, match=message):
        sg.train("random", env)


class Windy(Corridor):
    def step(self, action):
        cell, _, *rest = super().step(action)
        return cell, np.random.rand() + random.random() + action, *rest


def test_an_env_that_draws_from_the_global_generators_repeats():
    def outcomes(callers_seed, seed):
        np.random.seed(callers_seed), random.seed(callers_seed)
        run = sg.train("q-learning", Windy(), episodes=5, seed=seed)
        score = sg.evaluate([0] * 16, Windy(), episodes=5, seed=seed)
        assert np.random.rand() == np.random.RandomState(callers_seed).rand()
        return run.returns.sum(), score.mean_return

    assert outcomes(0, seed=0) == outcomes(1, seed=0)
    assert not set(outcomes(0, seed=0)) & set(outcomes(0, seed=1))


def test_a_study_of_such_an_env_repeats_in_any_process(tmp_path):
    def scores(workers):
        options = {"seeds": 2, "episodes": 5, "workers": workers, "out": tmp_path / str(workers)}
        return [row["mean_return"] for row in sg.compare("q-learning", Windy(), **options).rows]

    here = scores(workers=1)
    assert here == scores(workers=2) and here[0] != here[1]
