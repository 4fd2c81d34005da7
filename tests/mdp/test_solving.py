import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from support import custom, layouts, rule_options, table_env

import squirrel_gym as sg

# Computed by an independent implementation: ceiling, gamma, V*(start), return and success.
REFERENCE = [
    ("SquirrelMaze-v0", {}, 210, 0.95, 169.672538, 210, 1),
    ("SquirrelMaze-stoch-v0", {}, 153.713275, 0.95, 126.859593, 153.417781, 0.701023),
    ("SquirrelMaze-classic-v0", {}, 450, 0.95, 882.051282, 450, 0),
    ("SquirrelMaze-classic-stoch-v0", {}, 280.531321, 0.95, 532.496937, 276.503091, 0.006957),
    ("FrozenLake-v1", {}, 0.744190, 0.99, 0.542026, 0.740165, 0.740165),
    ("FrozenLake-v1", {"map_name": "8x8"}, 0.640719, 0.99, 0.414640, 0.631738, 0.631738),
    ("FrozenLake8x8-v1", {}, 0.913220, 0.99, 0.414640, 0.862955, 0.862955),
    ("CliffWalking-v1", {}, -13, 1, -13, -13, 1),
    ("Taxi-v4", {}, 7.93, 1, 7.93, 7.93, 1),
]


@pytest.mark.parametrize("env_id, args, ceiling, gamma, value, mean, success", REFERENCE)
def test_reference_values(env_id, args, ceiling, gamma, value, mean, success):
    env = gym.make(env_id, **args)
    best = sg.solve(env, gamma)
    score = sg.evaluate(best.policy, env)
    start_value = best.values @ env.unwrapped.initial_state_distrib
    found = score.ceiling, start_value, score.mean_return, score.success_rate
    assert found == pytest.approx((ceiling, value, mean, success), abs=1e-6)
    assert score.exact and best.residual <= 1e-10


@given(layouts(), rule_options)
def test_values_satisfy_bellmans_equation_on_p(rows, options):
    env = custom(rows, **options)
    best = sg.solve(env, 0.9)
    for state, actions in env.unwrapped.P.items():
        q = [
            sum(p * (r + 0.9 * best.values[s] * (not end)) for p, s, r, end in actions[a])
            for a in actions
        ]
        assert best.q[state] == pytest.approx(q, abs=1e-8)
        assert best.values[state] == pytest.approx(max(q), abs=1e-8)
        assert q[best.policy[state]] == pytest.approx(max(q), abs=1e-8)


def test_a_loop_is_worth_its_geometric_series_at_any_scale():
    for reward in (3.0, -3.0, 1e12):
        env = table_env([[[(1.0, 0, reward, False)]]])
        assert sg.solve(env, 0.999).values[0] == pytest.approx(reward * 1000, rel=1e-9)


def test_without_discount_the_lake_is_crossed_14_times_in_17():
    assert sg.solve("FrozenLake-v1", 1).values[0] == pytest.approx(14 / 17)


@pytest.mark.parametrize("env", [gym.make("FrozenLake-v1", is_slippery=False), "SquirrelMaze-v0"])
def test_without_discount_the_policy_does_not_dawdle(env):
    assert sg.evaluate(sg.solve(env, 1).policy, env).success_rate == 1


def test_without_discount_resting_for_ever_is_finite():
    env = table_env(
        [[[(1.0, 0, -1.0, False)], [(1.0, 1, 2.0, False)]], [[(1.0, 1, 0.0, False)]] * 2]
    )
    best = sg.solve(env, 1)
    assert (best.values.tolist(), best.policy[0]) == ([2, 0], 1)


def test_infinite_values_are_errors():
    with pytest.raises(sg.ConvergenceError, match="collect reward for ever"):
        sg.solve("SquirrelMaze-classic-v0", 1)
    with pytest.raises(sg.ConvergenceError, match="loses reward for ever"):
        sg.solve(table_env([[[(1.0, 0, -1.0, False)]]]), 1)


def test_not_converging_is_an_error():
    with pytest.raises(sg.ConvergenceError, match="did not converge"):
        sg.solve(table_env([[[(1.0, 0, 1.0, False)]]]), 1 - 1e-12)


def test_what_p_does_not_show_is_refused_by_name():
    with pytest.raises(ValueError, match="TransformReward"):
        sg.solve(gym.wrappers.TransformReward(gym.make("FrozenLake-v1"), lambda r: -r))
    with pytest.raises(ValueError, match="GridObservation"):
        sg.solve(sg.GridObservation(gym.make("SquirrelMaze-v0")))
    with pytest.raises(ValueError, match="fickle_passenger"):
        sg.solve(gym.make("Taxi-v4", fickle_passenger=True))
    with pytest.raises(ValueError, match="no table P"):
        sg.solve("Blackjack-v1")
    counted = gym.wrappers.RecordEpisodeStatistics(gym.make("FrozenLake-v1"))
    assert sg.solve(counted).values[0] == pytest.approx(0.542026, abs=1e-6)


@pytest.mark.parametrize(
    "outcomes, fault",
    [
        ([], "no outcomes"),
        ([(0.5, 0, 0, False)], "do not sum to 1"),
        ([(1.5, 0, 0, False), (-0.5, 0, 0, False)], "negative probability"),
        ([(1.0, 7, 0, False)], "outside the observation space"),
        ([(1.0, 0, np.nan, False)], "not finite"),
        ([(1.0, 0, 0)], "four parts"),
    ],
)
def test_an_invalid_table_is_refused(outcomes, fault):
    with pytest.raises(ValueError, match=fault):
        sg.solve(table_env([[[(1.0, 0, 0, True)], outcomes]]))


@pytest.mark.parametrize("gamma", [-0.1, 1.1, np.nan, "0.9"])
def test_gamma_is_checked(gamma):
    with pytest.raises(ValueError, match="gamma must be .* from 0 to 1"):
        sg.solve("FrozenLake-v1", gamma)
