"""The causes that docs/agents.md gives for on-policy learners' shortfalls."""

import gymnasium as gym
import numpy as np
import pytest
from support import scores

import squirrel_gym as sg
from squirrel_gym.mdp.problem import Problem

MAZE, CLASSIC, CLIFF = "SquirrelMaze-v0", "SquirrelMaze-classic-v0", "CliffWalking-v1"


def epsilon_greedy_optimum(env_id, epsilon):
    table = Problem(gym.make(env_id)).table
    values = np.zeros(table.n_states)
    for _ in range(2000):
        q = table.action_values(values, 0.99)
        values = (1 - epsilon) * q.max(axis=1) + epsilon * q.mean(axis=1)
    return q


@pytest.mark.parametrize(
    "env_id, returns",
    [
        (MAZE, {0.05: 210, 0.28: 210, 0.29: 190, 0.7: 190}),
        (CLASSIC, {0.05: 450, 0.3: 450, 0.4: 370, 0.7: 370}),
        (CLIFF, {0.05: -15, 0.2: -17, 0.7: -17}),
    ],
)
def test_what_caution_costs_at_each_epsilon(env_id, returns):
    for epsilon, expected in returns.items():
        policy = epsilon_greedy_optimum(env_id, epsilon).argmax(axis=1)
        assert sg.evaluate(policy, env_id).mean_return == expected


@pytest.mark.parametrize(
    "settings, expected",
    [
        ({}, 190),
        ({"initial_q": 300}, 210),
        ({"alpha": 1}, 210),
        ({"episodes": 100_000}, 210),
        ({"initial_q": 300, "epsilon": 0.5}, 190),
    ],
)
def test_expected_sarsa_leaves_its_early_route_once_values_catch_up(settings, expected):
    assert set(scores("expected-sarsa", MAZE, 5, **settings)) == {expected}


@pytest.mark.parametrize("epsilon, expected", [(0.7, 190), (0.05, 210)])
def test_sarsa_keeps_the_route_that_it_starts_with(epsilon, expected):
    start = epsilon_greedy_optimum(MAZE, epsilon)

    @sg.compiled
    class Primed(type(sg.make_agent("sarsa", 1, 1))):
        def __init__(self, n_states, n_actions, rng):
            super().__init__(n_states, n_actions, rng, epsilon=0.05, alpha=0.02)
            self.q[:] = start

    assert np.median(scores(Primed, MAZE, 20)) == expected
