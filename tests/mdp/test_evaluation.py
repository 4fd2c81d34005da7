import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.toy_text import FrozenLakeEnv
from support import custom, table_env

import squirrel_gym as sg


def test_a_random_policy_on_the_lake():
    score = sg.evaluate(np.full((16, 4), 0.25), "FrozenLake-v1")
    assert score.success_rate == pytest.approx(0.013940, abs=1e-6)


def test_a_coin_that_ends_the_episode():
    env = table_env([[[(0.5, 0, 1.0, False), (0.5, 0, 3.0, True)]]], step_limit=3)
    score = sg.evaluate([0], env)
    assert (score.mean_length, score.mean_return, score.ceiling) == (1.75, 3.5, 3.5)
    assert score.success_rate is None


def test_a_tiny_chance_of_a_huge_reward_counts():
    gamble = [(1.0, 0, 1.0, True), (1e-30, 1, 0.0, False)]
    score = sg.evaluate([0, 0], table_env([[gamble], [[(1.0, 1, -1e32, True)]]]))
    assert (score.mean_return, score.ceiling) == pytest.approx((-99, -99))


def test_a_looping_policy_ends_at_a_stated_limit():
    score = sg.evaluate(np.zeros(48, int), "CliffWalking-v1")
    assert (score.step_limit, score.mean_return, score.success_rate) == (1000, -1000, 0)


def test_a_sampled_episode_ends_at_that_limit_too():
    env = gym.wrappers.TransformReward(gym.make("CliffWalking-v1"), abs)
    assert sg.evaluate(np.zeros(48, int), env, episodes=2).mean_return == 1000


def test_working_in_batches_changes_nothing(monkeypatch):
    policy = sg.solve("FrozenLake-v1").policy
    for module in ("expectation", "backups"):
        monkeypatch.setattr(f"squirrel_gym.mdp.{module}.OUTCOMES_AT_ONCE", 1000)
    score = sg.evaluate(policy, gym.make("FrozenLake-v1"))
    found = score.mean_return, score.success_rate, score.ceiling
    assert found == pytest.approx((0.740165, 0.740165, 0.744190), abs=1e-6)
    assert score.mean_length == pytest.approx(sg.evaluate(policy, "FrozenLake-v1").mean_length)


def test_a_long_maze_asks_for_a_longer_limit():
    score = sg.evaluate(np.zeros(151, int), custom("S" + "." * 149 + "G"))
    assert (score.step_limit, score.mean_length, score.mean_return) == (1500, 150, 1500)


def test_the_smallest_limit_in_the_chain_counts():
    env = gym.wrappers.TimeLimit(gym.make("CliffWalking-v1", max_episode_steps=7), 50)
    assert sg.evaluate(np.zeros(48, int), env).mean_length == 7


@pytest.mark.parametrize("limit, ceiling", [(10, 450), (12, 540), (20, 900)])
def test_the_ceiling_follows_the_limit(limit, ceiling):
    env = gym.make("SquirrelMaze-classic-v0", max_episode_steps=limit)
    assert sg.evaluate(np.zeros(16, int), env).ceiling == ceiling


def test_a_large_ceiling_equals_plain_backward_induction():
    env = custom(sg.generate_maze(36, 36, seed=1), slip=0.2, max_episode_steps=400)
    table = env.unwrapped.table
    values = np.zeros(table.n_states)
    for _ in range(400):
        values = table.action_values(values, 1.0).max(axis=1)
    ceiling = sg.evaluate(np.zeros(table.n_states, int), env).ceiling
    assert ceiling == pytest.approx(values[env.reset()[0]], abs=1e-8)


@pytest.mark.parametrize("env_id", ["FrozenLake-v1", "SquirrelMaze-stoch-v0", "Taxi-v4"])
def test_sampling_agrees_with_the_table(env_id):
    policy = sg.solve(env_id).policy
    exact = sg.evaluate(policy, env_id)
    doubled = gym.wrappers.TransformReward(gym.make(env_id), lambda reward: 2 * reward)
    sampled = sg.evaluate(policy, doubled)
    low, high = sampled.interval
    assert (
        not sampled.exact and sampled.ceiling is None and "TransformReward" in sampled.why_sampled
    )
    assert abs(sampled.mean_return - 2 * exact.mean_return) < high - low
    assert sampled.success_rate == pytest.approx(exact.success_rate, abs=0.06)
    assert sampled.mean_length == pytest.approx(exact.mean_length, rel=0.1)
    assert sampled == sg.evaluate(policy, doubled)


def test_the_interval_of_a_coin_toss_and_success_from_info():
    class Coin(gym.Env):
        observation_space, action_space = gym.spaces.Discrete(1), gym.spaces.Discrete(2)

        def reset(self, *, seed=None, options=None):
            return 0, {}

        def step(self, action):
            return 0, float(action), True, False, {"is_success": action == 1}

    score = sg.evaluate([[0.5, 0.5]], Coin(), episodes=10_000)
    assert score.success_rate == score.mean_return == pytest.approx(0.5, abs=0.02)
    assert score.interval[1] - score.mean_return == pytest.approx(1.96 * 0.5 / 100, rel=0.01)


def test_subclasses_and_patches_are_not_trusted(monkeypatch):
    class Subclass(FrozenLakeEnv):
        pass

    policy = np.zeros(16, int)
    assert not sg.evaluate(policy, Subclass(), episodes=2).exact
    assert sg.evaluate(policy, "FrozenLake-v1").exact
    monkeypatch.setattr(FrozenLakeEnv, "step", lambda self, action: (0, 5.0, True, False, {}))
    assert sg.evaluate(policy, "FrozenLake-v1", episodes=2).mean_return == 5


def test_an_id_registered_anew_is_read_anew(monkeypatch):
    policy = sg.solve("FrozenLake-v1").policy
    monkeypatch.setattr(gym.spec("FrozenLake-v1"), "max_episode_steps", 3)
    assert sg.evaluate(policy, "FrozenLake-v1").ceiling == 0


@pytest.mark.parametrize(
    "policy, fault",
    [
        (np.zeros(15, int), "16 actions"),
        (np.full(16, 4), "integers 0 to 3"),
        (np.full(16, -1), "integers 0 to 3"),
        (np.full(16, 1.5), "integers 0 to 3"),
        (np.ones((16, 4)), "sum to 1"),
        (np.full((16, 4), np.nan), "sum to 1"),
        ("left", "not str"),
    ],
)
def test_a_bad_policy_is_refused(policy, fault):
    with pytest.raises(ValueError, match=fault):
        sg.evaluate(policy, "FrozenLake-v1")
