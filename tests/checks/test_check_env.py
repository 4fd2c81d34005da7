import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.toy_text import FrozenLakeEnv
from own_envs import Chase, Corridor, Orchard, corridor, timed_corridor
from support import MAZE_IDS

import squirrel_gym as sg


@pytest.mark.parametrize(
    "env", [*MAZE_IDS, "FrozenLake-v1", "Taxi-v4", Chase(), Corridor()], ids=str
)
def test_sound_envs_pass(env):
    assert {"Gymnasium's API", "the seed decides", "no hidden state"} <= set(sg.check_env(env))


def test_an_env_with_no_table_is_checked_as_far_as_it_can_be():
    with pytest.warns(UserWarning, match=r"hidden state was not looked for.*uniform\(\)"):
        kept = sg.check_env("CartPole-v1")
    assert "the seed decides" in kept and "no hidden state" not in kept


class CostlyLake(FrozenLakeEnv):
    def step(self, action):
        state, reward, *rest = super().step(action)
        return state, reward - 1, *rest


def forgetful_reset(self, *, seed=None, options=None):
    self.x = 0
    return 0, {}


def slipping(self, direction):
    return direction * (self.np_random.random() < 0.8)


def far_stray(self, action):
    self.x += 1 if action == self.x % 2 else -self.x
    return self.x, 0.0, self.x == 40, False, {}


def levelling(self):
    self.level += 1
    self.x = int(self.level > 9000)


def noisy_timeout(steps, reward, done):
    return reward + 0 * np.random.normal(), done or steps == 9, False


API, SPACE, SEED = "Gymnasium's API", "observations lie in the space", "the seed decides"
LIMIT = "a time limit truncates"
BROKEN = [
    (corridor(step=lambda self, action: (0, 0.0, False, {})), API, "four values.*old gym API"),
    (corridor(reset=lambda self: 0), API, "takes no seed"),
    (corridor(reset=lambda self, seed=None, options=None: 0), API, "only the observation"),
    (corridor(finish=lambda *_: (None, False, False)), API, "reward None"),
    (corridor(finish=lambda *_: (0, None, False)), API, "True or False"),
    (corridor(step=lambda self, action: (np.zeros(2), 0, False, False, {})), SPACE, "Discrete.5"),
    (corridor(length=40, step=far_stray), SPACE, "40"),
    (corridor(move=lambda self, direction: np.random.choice([0, direction])), SEED, "np.random"),
    (corridor(reset=forgetful_reset, move=slipping), SEED, r"super\(\).reset\(seed=seed\)"),
    (corridor(begin=lambda self: gym.Env.reset(self, seed=42), move=slipping), SEED, "always"),
    (corridor(level=0, begin=levelling), "episodes start afresh", "level"),
    (CostlyLake(), "P agrees with step", "pays -1 on average, where P says 0"),
    (timed_corridor(lambda steps, r, done: (r, done or steps >= 5000, False)), LIMIT, "after 5000"),
    (timed_corridor(noisy_timeout), LIMIT, "after 9 steps.*truncated=True"),
    (corridor(finish=lambda *_: (0, False, True)), LIMIT, "every step"),
    (corridor(step=lambda self, action: (0, 0, False, False, None)), API, "None as its info"),
    (Orchard(), "no hidden state", "hides apples"),
]


@pytest.mark.filterwarnings("ignore:hidden state was not looked for")
@pytest.mark.parametrize("env, promise, words", BROKEN)
def test_each_mistake_is_named_and_nothing_else(env, promise, words):
    with pytest.raises(sg.EnvCheckError, match=words) as caught:
        sg.check_env(env)
    assert list(caught.value.failures) == [promise]
    if promise != API:
        assert promise not in sg.check_env(env, skip=promise)


def test_a_class_is_a_wrong_argument_and_a_promise_must_exist():
    with pytest.raises(TypeError, match=r"Corridor\(\)"):
        sg.check_env(Corridor)
    with pytest.raises(ValueError, match="Did you mean 'no hidden state'"):
        sg.check_env(Corridor(), skip=["hidden state"])


def test_a_chance_ending_is_no_time_limit():
    def begin(self):
        self.steps = 0

    def finish(self, reward, done):
        self.steps += 1
        return reward, done or self.np_random.random() < 0.05, self.steps >= 20

    assert LIMIT in sg.check_env(corridor(begin=begin, finish=finish))
