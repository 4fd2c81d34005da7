"""Tables that are known from elsewhere come out of the env's code alone."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from own_envs import Chase, Orchard
from support import assert_engines_agree, assert_same_table, ceiling_of

import squirrel_gym as sg


class Veiled(gym.Env):
    """Steps another env, and has no P."""

    def __init__(self, inner):
        self.inner = inner
        self.observation_space, self.action_space = inner.observation_space, inner.action_space

    def reset(self, *, seed=None, options=None):
        return self.inner.reset(seed=seed)

    def step(self, action):
        return self.inner.step(action)


@pytest.mark.parametrize(
    "env_id, options, limit",
    [
        ("FrozenLake-v1", {}, 100),
        ("CliffWalking-v1", {"is_slippery": True}, None),
        ("Taxi-v4", {"is_rainy": True}, 200),
        ("SquirrelMaze-stoch-v0", {}, 20),
    ],
)
def test_a_hidden_P_is_found_again(env_id, options, limit):
    source = gym.make(env_id, **options)
    table = sg.tabulate(Veiled(source))
    assert_same_table(table, source.unwrapped.P, source.unwrapped.initial_state_distrib)
    assert (table.step_limit, table.keeps_numbering) == (limit, True)


def test_a_reward_wrapper_changes_the_rewards_and_keeps_the_goal():
    lake = gym.make("FrozenLake-v1")
    table = sg.tabulate(gym.wrappers.TransformReward(lake, lambda reward: 10 * reward - 1))
    P = {
        state: {a: [(p, s, 10 * r - 1, end) for p, s, r, end in row] for a, row in rows.items()}
        for state, rows in lake.unwrapped.P.items()
    }
    assert_same_table(table, P, lake.unwrapped.initial_state_distrib)
    assert (table.step_limit, table.goal_states) == (100, [15])


def test_a_wrapper_that_takes_two_steps_halves_the_limit():
    class Twice(gym.Wrapper):
        def step(self, action):
            first = self.env.step(action)
            return first if first[2] or first[3] else self.env.step(action)

    assert sg.tabulate(Twice(gym.make("FrozenLake-v1", is_slippery=False))).step_limit == 50


def test_the_orchard_hides_its_apples_until_they_are_revealed():
    with pytest.raises(sg.TabulateError, match=r"hides apples\. Two .* apples = \[.*reveal=True"):
        sg.tabulate(Orchard())
    table = sg.tabulate(Orchard(), reveal=True)
    assert (ceiling_of(table), table.step_limit) == (pytest.approx(6.407180, abs=1e-6), 12)
    # 15 cells for each set of apples, less those with an apple still on them, and one ending.
    assert table.observation_space.n == 15 * 4 - 4 + 1
    with pytest.raises(ValueError, match="4 states look like 0"):
        table.state_of(0)
    assert_engines_agree("q-learning", table)


def test_the_chase_keeps_its_numbering_so_a_policy_carries_over():
    source = gym.wrappers.TimeLimit(Chase(), 20)
    table = sg.tabulate(source)
    assert ceiling_of(table) == pytest.approx(7.613674, abs=1e-6)
    policy = sg.solve(table).policy
    low, high = sg.evaluate(policy, source).interval
    assert 2 * low - high < sg.evaluate(policy, table).mean_return < 2 * high - low
    observation, _ = source.reset(seed=0)
    assert table.state_of(observation) == sg.numbering(source.observation_space).index(observation)


def test_float_images_are_numbered_as_they_are_found():
    source = sg.GridObservation(gym.make("SquirrelMaze-v0"))
    table = sg.tabulate(source)
    policy, total, is_over = sg.solve(table).policy, 0, False
    observation, _ = source.reset()
    while not is_over:
        observation, reward, *flags, _ = source.step(policy[table.state_of(observation)])
        total, is_over = total + reward, any(flags)
    assert (total, ceiling_of(table), table.keeps_numbering) == (210, 210, False)


def test_the_env_is_left_as_it_was_in_mid_episode():
    env = gym.wrappers.RecordEpisodeStatistics(gym.wrappers.TimeLimit(Orchard(), 9))
    env.reset(seed=3)
    env.step(0)
    twin, apples, generator = copy.deepcopy(env), env.unwrapped.apples, env.np_random
    numpy_state = pickle.dumps(np.random.get_state())
    sg.tabulate(env, reveal=True)
    assert env.unwrapped.apples is apples and env.np_random is generator
    assert pickle.dumps(np.random.get_state()) == numpy_state
    assert [env.step(a)[:4] for a in (2, 0, 2, 0)] == [twin.step(a)[:4] for a in (2, 0, 2, 0)]
    assert env.episode_count == twin.episode_count


def test_it_draws_through_its_source_and_a_copy_is_only_a_table():
    lake = gym.make("FrozenLake-v1", is_slippery=False, render_mode="ansi")
    table = sg.tabulate(lake)
    for env in (table, lake):
        env.reset()
        env.step(2)
    assert table.render() == lake.render()
    assert b"frozen_lake" not in pickle.dumps(table)


def test_a_fickle_passenger_is_hidden_state():
    taxi = gym.make("Taxi-v4", fickle_passenger=True)
    with pytest.raises(sg.TabulateError, match=r"hides fickle_step\."):
        sg.tabulate(taxi)
    # From backward induction over Taxi's P and its rule for changing the destination.
    assert ceiling_of(sg.tabulate(taxi, reveal=True)) == pytest.approx(8.38)
