import itertools
import re

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

import squirrel_gym as sg
from squirrel_gym.mdp.spaces import action_numbering

CELL = spaces.Box(0, 3, (2,), int)
PAIR = spaces.Tuple([spaces.Discrete(4), spaces.Discrete(10)])
NAMED = spaces.Dict(me=CELL, tired=spaces.Discrete(2))


@pytest.mark.parametrize(
    "space, size",
    [
        (spaces.Discrete(3, start=-1), 3),
        (spaces.Tuple([spaces.Discrete(2, start=5), spaces.Tuple([spaces.Discrete(3)])]), 6),
        (spaces.MultiDiscrete([[2, 3]], start=[[1, -1]]), 6),
        (spaces.Dict(a=spaces.MultiBinary(3), b=spaces.Discrete(2)), 16),
        (spaces.Box(2, 5, (), int), 4),
        (spaces.Box(0, 255, (1,), np.uint8), 256),
        (spaces.Box(-128, 127, (1,), np.int8), 256),
        (spaces.Box(2**62, 2**62 + 2, (2,), np.int64), 9),
        (spaces.Box(0, 1, (2, 2), np.bool_), 16),
        (spaces.Box(np.array([-1, 7, 0]), np.array([1, 7, 4]), dtype=int), 15),
        (spaces.MultiDiscrete([100, 3], np.int8, start=[28, 0]), 300),
        (spaces.Tuple([NAMED, spaces.Box(0, 2, (), np.uint8)]), 96),
    ],
)
def test_every_element_has_one_number(space, size):
    numbering = sg.numbering(space)
    elements = [numbering.element(number) for number in range(size)]
    assert numbering.size == size and all(element in space for element in elements)
    assert [numbering.index(element) for element in elements] == list(range(size))


def test_the_last_part_counts_fastest():
    numbering = sg.numbering(spaces.Tuple([spaces.Discrete(4), spaces.Discrete(10)]))
    assert numbering.index((3, 7)) == 37
    with pytest.raises(ValueError, match="outside"):
        numbering.index((0, 10))


def test_a_box_is_numbered_in_reading_order():
    box = spaces.Box(np.array([[-1, 0], [5, 0]]), np.array([[1, 1], [6, 2]]), dtype=int)
    values = itertools.product((-1, 0, 1), (0, 1), (5, 6), (0, 1, 2))
    index = sg.numbering(box).index
    assert [index(np.reshape(each, (2, 2))) for each in values] == list(range(36))
    assert index(np.array([[0, 5], [1, 2]]).T) == 12 + 6 + 2


def test_small_dtypes_do_not_overflow():
    numbering = sg.numbering(spaces.Box(0, 255, (4,), np.uint8))
    assert numbering.size == 2**32
    assert numbering.index(np.array([255, 254, 1, 2], np.uint8)) == 0xFFFE0102
    assert sg.numbering(spaces.Discrete(400, start=-200)).index(np.int8(100)) == 300


@pytest.mark.parametrize(
    "space, elements, number",
    [
        (spaces.Discrete(4), [1, 1.0, True, np.True_, np.uint8(1), np.array(1), np.array(1.0)], 1),
        (PAIR, [(3, 7), [3, 7.0], np.array([3, 7])], 37),
        (CELL, [(2, 1), [2, True], np.array([2.0, 1.0]), np.array([[2, 1]])], 9),
        (spaces.Box(0, 3, (1,), int), [2, [2]], 2),
        (NAMED, [{"tired": 1, "me": (2, 1)}], 19),
    ],
)
def test_each_way_of_writing_an_element(space, elements, number):
    numbers = list(map(sg.numbering(space).index, elements))
    assert set(numbers) == {number} and set(map(type, numbers)) == {int}


@pytest.mark.parametrize(
    "space, strangers",
    [
        (spaces.Discrete(4), [2.5, -0.5, 4, -1, np.nan, np.inf, None, "2", (1, 2), 1j]),
        (spaces.Discrete(4), [np.array([1]), np.array([1, 2]), np.array(1.5), np.zeros((99, 99))]),
        (PAIR, [(1,), (1, 2, 3), (1, 2.5), 7, "12", {1, 2}, {1: 0, 2: 0}, None, np.array(1)]),
        (CELL, [(0, 4), (-1, 0), (0, 0.5), (0, np.nan), (0, np.inf), 1, (1, 1, 1), (1, (2, 3))]),
        (CELL, [("1", "2"), (None, 1), {"a": 1, "b": 2}, ()]),
        (spaces.MultiDiscrete([[2, 2, 2]] * 2), [np.zeros((3, 2), int), np.zeros(6, int)]),
        (spaces.MultiBinary(2), [(0, 2), (0, 0.5)]),
        (NAMED, [{"me": (0, 0)}, {"me": (0, 4), "tired": 0}, ((0, 0), 0), np.zeros(2), 3]),
    ],
)
def test_nothing_else_gets_a_number(space, strangers):
    shown = " ".join(str(space).split())
    for stranger in strangers:
        with pytest.raises(ValueError, match=re.escape(f"outside the space {shown}")) as raised:
            sg.numbering(space).index(stranger)
        assert str(raised.value).startswith(repr(stranger)[:8]) and len(str(raised.value)) < 300


def test_a_number_beyond_the_last_does_not_wrap_around():
    for number in (-1, 16):
        with pytest.raises(ValueError, match="0 to 15"):
            sg.numbering(CELL).element(number)


@pytest.mark.parametrize(
    "space, fault",
    [
        (spaces.Box(0, 255, (210, 160, 3), np.uint8), "too many"),
        (spaces.MultiBinary([200, 200]), "too many"),
        (spaces.Tuple([spaces.Discrete(1000)] * 2000), "too many"),
        (spaces.Box(-(2**63), 2**63 - 1, (1,), np.int64), "too many"),
        (spaces.Box(0, 2**63 - 2, (), np.int64), "too many"),
        (spaces.Box(0, np.inf, (2,), np.int8), "no finite bounds"),
        (spaces.Dict(cell=CELL, speed=spaces.Box(0, 1)), "continuous"),
        (spaces.Box(0, np.arange(1.0, 900), dtype=float), "continuous"),
        (spaces.Text(50), "cannot be listed"),
        (spaces.Sequence(CELL), "cannot be listed"),
        (spaces.Space(), "cannot be listed"),
    ],
)
def test_refusals_are_short(space, fault):
    with pytest.raises(ValueError, match=rf"{fault}.*sg.tabulate\(env\)") as raised:
        sg.numbering(space)
    assert len(str(raised.value)) < 600


class GridWorld(gym.Env):
    observation_space = spaces.Dict(agent=CELL, target=CELL)
    action_space = spaces.Box(-1, 1, (2,), int)

    def reset(self, *, seed=None, options=None):
        self.agent, self.target = np.array([0, 0]), np.array([3, 2])
        return {"agent": self.agent, "target": self.target}, {}

    def step(self, action):
        self.agent = np.clip(self.agent + action, 0, 3)
        arrived = np.array_equal(self.agent, self.target)
        return {"agent": self.agent, "target": self.target}, -1, arrived, False, {}


def test_a_world_of_integer_boxes_is_learnt():
    run = sg.train("q-learning", GridWorld(), episodes=500)
    assert run.q.shape == (256, 9)
    assert sg.evaluate(run.policy, GridWorld(), episodes=2).mean_return == -3  # a king's moves


def following_advice(env, number, space):
    with pytest.raises(ValueError) as raised:
        number(space)
    names = {"env": env, "gym": gym, "np": np}
    exec(str(raised.value).split("`")[1], names)
    return names["env"]


def observed_as(space):
    space.seed(0)
    return gym.wrappers.TransformObservation(
        gym.make("FrozenLake-v1"), lambda _: space.sample(), space
    )


@pytest.mark.parametrize(
    "env",
    [
        gym.make("CartPole-v1"),
        gym.make("MountainCar-v0"),
        observed_as(spaces.Box(10, 20, (2, 2))),
        observed_as(spaces.Box(5, np.inf, ())),
        observed_as(spaces.Box(-np.inf, np.inf, (2,), int)),
        observed_as(spaces.Dict(cell=CELL, lit=spaces.Discrete(2), speed=spaces.Box(0, 1))),
    ],
)
def test_the_advice_on_observations_works_as_given(env):
    binned = following_advice(env, sg.numbering, env.observation_space)
    assert binned.reset(seed=0)[0] in binned.observation_space
    run = sg.train("q-learning", binned, episodes=20, initial_q=1.0)
    assert (run.q != 1).any(axis=1).sum() > 1  # the bins tell states apart


@pytest.mark.parametrize("space", [None, spaces.Box(-np.inf, np.inf, (1,))])
def test_the_advice_on_actions_works_as_given(space):
    env = gym.make("Pendulum-v1")
    env.action_space = space or env.action_space
    env = following_advice(env, sg.numbering, env.observation_space)
    env = following_advice(env, action_numbering, env.action_space)
    assert sg.train("q-learning", env, episodes=2).q.shape == (27, 5)
