import copy
import json
import pickle
from collections import Counter, defaultdict

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from support import assert_engines_agree

import squirrel_gym as sg

LAKE = gym.make("FrozenLake-v1").unwrapped
# In state 0, action 2 is listed first, so action 0 does what it does.
PARTIAL = {
    0: {2: [(1.0, 1, 3.0, False)], 1: [(1.0, 2, 1.0, True)]},
    1: {1: [(0.5, 2, 2.0, True), (0.5, 2, 0.0, True)]},
    2: {},
}


def gambler(heads, goal):
    return {
        money: {
            stake: [
                (heads, money + stake, float(money + stake == goal), money + stake == goal),
                (1 - heads, money - stake, 0.0, money == stake),
            ]
            for stake in range(1, min(money, goal - money) + 1)
        }
        for money in range(1, goal)
    }


def play(env, seed, steps=300):
    seen = [env.reset(seed=seed)[0]]
    for action in np.random.default_rng(seed).integers(env.action_space.n, size=steps):
        seen.append(env.step(action)[:4])
        if any(seen[-1][2:]):
            seen.append(env.reset()[0])
    return seen


ENVS = {
    "lake": lambda: sg.TableEnv(LAKE.P, goal_states=[15], step_limit=9),
    "partial": lambda: sg.TableEnv(PARTIAL, [0.5, 0.5, 0]),
    "gambler": lambda: gym.wrappers.TimeLimit(sg.TableEnv(gambler(0.4, 8), 3, step_limit=5), 3),
}


@pytest.mark.parametrize("name", ENVS)
def test_gymnasium_accepts_it(name):
    check_env(ENVS[name]().unwrapped, skip_render_check=True)


@pytest.mark.parametrize("name", ENVS)
def test_the_engines_agree(name):
    assert_engines_agree("q-learning", ENVS[name](), episodes=100)


@pytest.mark.parametrize("env_id", ["FrozenLake-v1", "Taxi-v4"])
def test_it_steps_as_the_env_that_p_came_from(env_id):
    real = gym.make(env_id, max_episode_steps=12)
    env = sg.TableEnv(real.unwrapped.P, real.unwrapped.initial_state_distrib, step_limit=12)
    assert all(play(env, seed) == play(real, seed) for seed in range(3))
    assert env.P == real.unwrapped.P


def test_an_unlisted_action_does_what_the_first_listed_does():
    env = sg.TableEnv(PARTIAL)
    assert env.reset(seed=0)[1]["action_mask"].tolist() == [0, 1, 1]
    *outcome, info = env.step(0)
    assert outcome == [1, 3.0, False, False]
    assert env.action_space.sample(info["action_mask"]) == 1


@pytest.mark.parametrize("gamma", [1, 0.5])
def test_solve_names_only_legal_actions(gamma):
    for given in PARTIAL, sg.TableEnv(PARTIAL):
        best = sg.solve(given, gamma)
        assert best.values == pytest.approx([3 + gamma, 1, 0])
        assert best.policy[:2].tolist() == [2, 1]
        assert best.optimal_actions[:2].tolist() == [[False, False, True], [False, True, False]]


def test_a_partial_p_comes_back():
    env = sg.TableEnv(PARTIAL)
    assert [list(env.P[state].items()) for state in (0, 1)] == [
        list(PARTIAL[state].items()) for state in (0, 1)
    ]
    assert play(sg.TableEnv(env.P), 0) == play(env, 0)


def test_the_gamblers_problem():
    bold = sg.solve(gambler(0.4, 100), 1)
    assert bold.values[[25, 50, 75]] == pytest.approx([0.16, 0.4, 0.64])
    assert all(1 <= bold.policy[money] <= min(money, 100 - money) for money in range(1, 100))
    timid, odds = sg.solve(gambler(0.55, 20), 1), 0.45 / 0.55
    assert timid.policy[1:20].tolist() == [1] * 19
    assert timid.values[1:20] == pytest.approx((1 - odds ** np.arange(1, 20)) / (1 - odds**20))


def test_p_in_other_containers():
    lists = [list(choices.values()) for choices in LAKE.P.values()]
    lazy = defaultdict(dict, {state: defaultdict(list, row) for state, row in LAKE.P.items()})
    for P in lists, tuple(lists), lazy, json.loads(json.dumps(LAKE.P)):
        assert sg.TableEnv(P).P == LAKE.P
        assert sg.solve(P, 1).values[0] == pytest.approx(14 / 17)


def test_an_action_with_no_outcomes_in_a_list_may_be_none():
    env = sg.TableEnv([[None, [(1.0, 0, 2.0, True)]]])
    assert env.reset()[1]["action_mask"].tolist() == [0, 1] and env.step(0)[1] == 2


@pytest.mark.parametrize(
    "outcomes, fault",
    [
        ([(0.5, 0, 0, False)], "do not sum to 1, but to 0.5"),
        ([(1.5, 0, 0, False), (-0.5, 1, 0, False)], "negative probability"),
        ([(1.0, 7, 0, False)], "next state"),
        ([(1.0, -1, 0, True)], "next state"),
        ([(1.0, 0.5, 0, False)], "next state"),
        ([(1.0, 0, np.nan, False)], "reward"),
        ([(1.0, 0, None, False)], "reward"),
        ([(1.0, 0, 0, None)], "terminated"),
        ([(1.0, 0, True, -5.0)], "terminated"),
        ([(1.0, 0, 0)], "four parts"),
        ([(1.0, (0, 1), 0, False)], "four parts"),
        ((1.0, 0, 0, False), "four parts"),
        ([], "no outcomes"),
    ],
)
def test_errors_name_the_state_and_the_action(outcomes, fault):
    P = {0: {0: [(1.0, 1, 0, False)]}, 1: {2: outcomes, 1: [(1.0, 0, 0, False)]}}
    for read in sg.TableEnv, sg.solve:
        with pytest.raises(ValueError, match=fault) as raised:
            read(P)
        assert "P[1][2]" in str(raised.value)


@pytest.mark.parametrize(
    "P, message",
    [
        ({}, "lists no action"),
        ({"left": {0: []}}, "whole numbers from 0, not 'left'"),
        ({0: {0: [(1.0, 1, 0, False)]}, 2: {}}, r"P\[0\]\[0\] goes on to state 1"),
        (np.ones((1, 2, 1)), "from_arrays"),
        ([[[1.0], [1.0]]], "from_arrays"),
        (None, "dict or a list"),
    ],
)
def test_what_is_no_p_is_refused(P, message):
    with pytest.raises(ValueError, match=message):
        sg.TableEnv(P)


@pytest.mark.parametrize("start", [{1: 0.25, 4: 0.75}, [0, 0.25, 0, 0, 0.75] + [0] * 11])
def test_starts_follow_their_chances(start):
    env = sg.TableEnv(LAKE.P, start)
    env.reset(seed=0)
    counts = Counter(env.reset()[0] for _ in range(2000))
    assert counts.keys() == {1, 4} and counts[1] == pytest.approx(500, abs=60)
    assert env.reset(options={"start": 9})[0] == 9


@pytest.mark.parametrize("start", [np.int64(4), np.array(4)])
def test_a_start_from_numpy(start):
    assert sg.TableEnv(LAKE.P, start).reset()[0] == 4


@pytest.mark.parametrize("start", [16, -1, 0.5, None, [1, 4], {1: 0.5}, [np.nan] * 16, ["a"] * 16])
def test_a_wrong_start_is_refused(start):
    with pytest.raises(ValueError, match="start must be"):
        sg.TableEnv(LAKE.P, start)


def test_the_step_limit_and_goals_reach_the_score():
    env = sg.TableEnv(gambler(0.4, 4), 1, goal_states=[4], step_limit=2)
    score = sg.evaluate(sg.solve(env).policy, env)
    assert score.exact and score.step_limit == 2
    assert [score.ceiling, score.success_rate] == pytest.approx([0.16, 0.16])
    sampled = sg.evaluate(sg.solve(env).policy, gym.Wrapper(env))
    assert not sampled.exact and sampled.success_rate == pytest.approx(0.16, abs=0.03)


def test_misuse_is_refused():
    env = sg.TableEnv(PARTIAL)
    with pytest.raises(gym.error.ResetNeeded):
        env.step(0)
    with pytest.raises(ValueError, match="unknown reset option 'strat'. Did you mean 'start'"):
        env.reset(options={"strat": 1})
    env.reset()
    for action in 3, -1, 0.5, [1]:
        with pytest.raises(ValueError, match="an action must be a whole number from 0 to 2"):
            env.step(action)
    assert env.step(np.array(1))[2]
    with pytest.raises(gym.error.ResetNeeded):
        env.step(0)


def test_a_copy_goes_on_as_the_original():
    env = ENVS["lake"]()
    env.reset(seed=0), env.step(1)
    env.P[0][0] = []  # neither the env nor its copies heed this
    copies = [pickle.loads(pickle.dumps(env)), copy.deepcopy(env)]
    expected = env.step(2)[:4], play(env, 1)
    for each in copies:
        assert (each.step(2)[:4], play(each, 1)) == expected and each.P == LAKE.P


class Gambler(sg.TableEnv):
    def __init__(self, heads=0.4):
        super().__init__(gambler(heads, 4), start=2)


class Taxed(Gambler):
    def step(self, action):
        state, reward, *rest = super().step(action)
        return state, reward - 1, *rest


def test_a_subclass_is_exact_unless_it_steps_in_its_own_way():
    assert sg.evaluate([2] * 5, Gambler()).mean_return == pytest.approx(0.4)
    taxed = sg.evaluate([2] * 5, Taxed())
    assert not taxed.exact and taxed.mean_return == pytest.approx(-0.6, abs=0.05)


def test_it_can_be_registered(monkeypatch, tmp_path):
    spec = gym.envs.registration.EnvSpec("Gambler-v0", Gambler, max_episode_steps=5)
    monkeypatch.setitem(gym.registry, spec.id, spec)
    run = assert_engines_agree("q-learning", gym.make(spec.id, heads=0.25))
    assert sg.evaluate(run.policy, run.make_env()).ceiling == pytest.approx(0.25)
    assert gym.make_vec(spec.id, 2).reset(seed=0)[0].tolist() == [2, 2]
