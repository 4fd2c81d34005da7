"""Every form of a policy is read as the same policy."""

import itertools
import math
import random
import secrets
from collections import defaultdict

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from own_envs import Chase, Corridor, Orchard

import squirrel_gym as sg

LAKE = "FrozenLake-v1"
BEST = sg.solve(LAKE)
Q, ACTIONS = BEST.q, BEST.policy
ICE = [state for state in range(16) if state not in (5, 7, 11, 12, 15)]


def trained_agent():
    agent = sg.make_agent("q-learning", 16, 4)
    agent.q[:] = Q
    return agent


def lazy_table():
    q = defaultdict(lambda: np.zeros(4), {state: Q[state] for state in ICE})
    return lambda observation: np.argmax(q[observation])


FORMS = {
    "solution": BEST,
    "agent": trained_agent(),
    "grid of actions": ACTIONS.reshape(4, 4),
    "dict": {state: ACTIONS[state] for state in ICE},
    "dict of probabilities": {state: {ACTIONS[state]: 1.0} for state in ICE},
    "series": pd.Series(ACTIONS)[::-1],
    "function": lambda state: ACTIONS[state],
    "function that gives probabilities": lambda state: np.eye(4)[ACTIONS[state]],
    "function that lacks the holes": {state: ACTIONS[state] for state in ICE}.__getitem__,
    "function of a defaultdict": lazy_table(),
    "array q": sg.greedy_policy(Q),
    "grid q": sg.greedy_policy(Q.reshape(4, 4, 4)),
    "frame q": sg.greedy_policy(pd.DataFrame(Q)[::-1]),
    "frame q with shuffled columns": sg.greedy_policy(pd.DataFrame(Q)[[3, 1, 2, 0]]),
    "frame q with named columns": sg.greedy_policy(
        pd.DataFrame(Q, columns=["Q_west", "Q_south", "Q_east", "Q_north"]).sort_index(axis=1)
    ),
    "frame of probabilities": pd.DataFrame(np.eye(4)[ACTIONS], columns=[*"←↓→↑"]).iloc[::-1, ::-1],
    "frame of actions": pd.DataFrame(ACTIONS)[::-1],
    "q whose best actions are still at the default": sg.greedy_policy(
        defaultdict(float, {(s, a): -1 for s in ICE for a in range(4) if a != ACTIONS[s]})
    ),
    "q by state": sg.greedy_policy({state: list(Q[state]) for state in ICE}),
    "q by state and action": sg.greedy_policy({(s, a): Q[s, a] for s in ICE for a in (3, 2, 1, 0)}),
    "q of dicts": sg.greedy_policy({s: {ACTIONS[s]: 1.0} for s in ICE}),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_scores_as_the_array_does(form):
    assert sg.evaluate(FORMS[form], LAKE) == sg.evaluate(ACTIONS, LAKE)
    assert sg.policy_values(FORMS[form], LAKE) == pytest.approx(BEST.values, abs=1e-8)
    wrapped = gym.wrappers.TransformReward(gym.make(LAKE), float)
    sampled = sg.evaluate(FORMS[form], wrapped, episodes=10)
    assert sampled == sg.evaluate(ACTIONS, wrapped, episodes=10)


def test_a_run_knows_its_env():
    run = sg.train("q-learning", LAKE, episodes=300)
    assert sg.evaluate(run) == sg.evaluate(run.policy, LAKE)


def test_a_greedy_policy_is_a_copy_that_indexes_and_calls():
    q = Q.copy()
    policy = sg.greedy_policy(q)
    q[:] = 0
    assert np.array_equal(policy, ACTIONS) and policy[1] == policy(1) == ACTIONS[1]


def test_a_function_that_draws_is_scored_exactly():
    env = gym.make(LAKE)

    def explore(state):
        return env.action_space.sample() if random.random() < 0.2 else ACTIONS[state]

    score, rows = sg.evaluate(explore, env), 0.8 * np.eye(4)[ACTIONS] + 0.05
    assert score.exact and score.mean_return == pytest.approx(sg.evaluate(rows, env).mean_return)


def counting():
    calls = []
    return lambda state: calls.append(state) or len(calls) % 4


def peeking():
    env = gym.make(LAKE)
    env.reset(seed=0)
    return lambda state: ACTIONS[env.unwrapped.s], env


@pytest.mark.parametrize(
    "policy, env",
    [
        (counting(), LAKE),
        (lambda state, turns=itertools.cycle([1, 2]): next(turns), LAKE),  # noqa: B008
        (lambda state: secrets.randbelow(4), LAKE),
        (lambda state: np.argmax(np.random.normal(size=4)), LAKE),
        peeking(),
    ],
)
def test_a_function_that_is_no_table_is_sampled(policy, env):
    score = sg.evaluate(policy, env, episodes=20)
    assert not score.exact and score.why_sampled.startswith("the policy")
    assert score.ceiling == pytest.approx(0.744190, abs=1e-6)


def test_a_function_gets_the_envs_own_observations():
    def chase(observation):
        down, right = observation["target"] - observation["me"]
        return int(down < 0) if down else 2 + int(right < 0)

    assert sg.evaluate(chase, gym.wrappers.TimeLimit(Chase(), 20)).mean_return > 7


@pytest.mark.parametrize(
    "space, show",
    [
        (gym.spaces.Discrete(5, start=1), lambda x: x + 1),
        (gym.spaces.Tuple([gym.spaces.Discrete(3)] * 2), lambda x: divmod(x, 3)),
        (gym.spaces.Box(0, 1, ()), lambda x: 1 - x / 4),
    ],
)
def test_a_dict_or_a_function_means_the_same_on_a_tabulated_env(space, show):
    table = sg.tabulate(gym.wrappers.TransformObservation(Corridor(), show, space))
    right = defaultdict(int, {show(x): 1 for x in range(4)})
    q = sg.greedy_policy({observation: [0, 1] for observation in right})
    for policy in (dict(right), right.__getitem__, q):
        assert sg.evaluate(policy, table).mean_return == 7


def test_a_revealed_env_takes_only_arrays():
    table = sg.tabulate(Orchard(), reveal=True)
    with pytest.raises(ValueError, match="observation_of"):
        sg.evaluate(lambda observation: 0, table)
    assert {table.observation_of(state) for state in range(57)} == set(range(16))


def test_values_that_rest_on_a_missing_action_are_nan():
    values = sg.policy_values(
        {14: 2, 13: 2}, gym.make(LAKE, is_slippery=False, desc=["FFFF", "FHFH", "FFFH", "HFSG"])
    )
    assert (values[13], values[14], values[15]) == (pytest.approx(0.99), pytest.approx(1), 0)
    assert np.isnan(values[0])


@pytest.mark.parametrize(
    "policy, words",
    [
        (Q, "sg.greedy_policy"),
        (dict(enumerate(Q)), "sg.greedy_policy"),
        (sg.greedy_policy(Q.T), r"Pass q\.T"),
        (sg.greedy_policy({0: [1, 2, 3]}), "4 actions, but the Q-table has 16 and 3"),
        (sg.greedy_policy({(0, 0): -1.0}), "no value for action 1 in 0, and 0 would beat"),
        (defaultdict(lambda: random.randrange(4)), "default is drawn at random"),
        ({0: 1}, "reaches 1, but has no action"),
        ({(0, 0): 1}, "keys must be observations"),
        (lambda state: "left", "for 0, the policy gives no action"),
        ("q-learning", "sg.train"),
    ],
)
def test_a_wrong_policy_is_told_what_would_do(policy, words):
    with pytest.raises(ValueError, match=words):
        sg.evaluate(policy, LAKE)


def test_other_wrong_arguments():
    with pytest.raises(TypeError, match="policy comes first"):
        sg.evaluate(LAKE, ACTIONS)
    with pytest.raises(TypeError, match="only a Run knows"):
        sg.evaluate(ACTIONS)
    with pytest.raises(ValueError, match="NaN"):
        sg.greedy_policy([[0, np.nan]])
    with pytest.raises(ValueError, match=r"take \(32, 11, 2\) values"):
        sg.evaluate(sg.greedy_policy(np.zeros((11, 32, 2, 2))), "Blackjack-v1")


def every_return(P, state, steps, gamma):
    """The chance and the return of each episode of the random policy."""
    for chance, after, reward, ends in (each for row in P[state] for each in row):
        later = [(1, 0)] if ends or steps == 1 else every_return(P, after, steps - 1, gamma)
        yield from ((chance / 2 * p, reward + gamma * total) for p, total in later)


outcomes = st.tuples(st.integers(0, 2), st.integers(-3, 3), st.booleans())
rows = st.tuples(outcomes, outcomes).map(lambda two: [(0.3, *two[0]), (0.7, *two[1])])


@given(st.lists(st.tuples(rows, rows), min_size=3, max_size=3), st.sampled_from([0, 0.5, 1]))
def test_the_spread_is_that_of_all_episodes(P, gamma):
    chances, returns = np.array(list(every_return(P, 0, 4, gamma))).T
    score = sg.evaluate(np.full((3, 2), 0.5), sg.TableEnv(P, step_limit=4), gamma=gamma)
    assert score.mean_return == pytest.approx(mean := chances @ returns, abs=1e-12)
    assert score.std_return == pytest.approx(math.sqrt(chances @ (returns - mean) ** 2), abs=1e-9)


def test_spread_and_discount_in_closed_form():
    score = sg.evaluate(BEST, LAKE)
    assert score.std_return == pytest.approx(math.sqrt(score.mean_return * (1 - score.mean_return)))
    firm = gym.make(LAKE, is_slippery=False)
    for env in (firm, gym.wrappers.TransformReward(firm, float)):
        score = sg.evaluate(sg.solve(firm), env, gamma=0.9, episodes=4)
        assert (score.mean_return, score.std_return) == (pytest.approx(0.9**5), 0)
    assert sg.evaluate(ACTIONS, firm, gamma=0.9).ceiling == pytest.approx(0.9**5)
