import pickle
import sys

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


def go(state, reward=0.0):
    return [(1.0, state, reward, False)]


def end(reward=0.0):
    return [(1.0, 0, reward, True)]


def test_without_discount_a_prize_that_must_be_repaid_is_declined():
    best = sg.solve(table_env([[go(0), go(1, 1)], [end(-2)] * 2]), 1)
    assert (best.values.tolist(), best.policy[0]) == ([0, -2], 0)
    assert best.optimal_actions[0].tolist() == [True, False]


@pytest.mark.parametrize("p, goal", [(0.55, 100), (0.55, 128), (0.51, 200)])
def test_a_gambler_with_favourable_odds_stakes_1(p, goal):
    def bet(capital, stake):
        stake = min(stake, capital, goal - capital)
        won, lost = capital + stake, capital - stake
        return [(p, won, float(won == goal), won == goal), (1 - p, lost, 0.0, lost == 0)]

    stakes = np.arange(1, goal // 2 + 1)
    table = [[bet(capital, stake) for stake in stakes] for capital in range(goal)]
    table.append([end()] * len(stakes))
    best = sg.solve(table_env(table), 1)
    odds, capitals = (1 - p) / p, np.arange(goal)
    assert best.values[:-1] == pytest.approx((1 - odds**capitals) / (1 - odds**goal), abs=1e-14)
    assert (best.policy == 0).all()
    assert (best.optimal_actions[2:-2].sum(axis=1) == 1).all()


def test_without_discount_a_rare_prize_is_worth_the_wait():
    wait = [(1 - 1e-12, 0, 0.0, False), (1e-12, 0, 1.0, True)]
    best = sg.solve(table_env([[end(0.5), wait]]), 1)
    assert (best.values[0], best.policy[0]) == (pytest.approx(1, abs=1e-14), 1)


@pytest.mark.parametrize("chance", [1e-9, 1e-15, 1e-18])
def test_without_discount_a_loss_too_slow_to_see_in_one_step_is_avoided(chance):
    leaky = [(1 - chance, 1, 0.0, False), (chance, 0, 0.0, True)]
    best = sg.solve(table_env([[leaky, end(1)], [go(0)] * 2]), 1)
    assert (best.values.tolist(), best.policy[0]) == ([1, 1], 1)


def test_without_discount_rounding_is_not_mistaken_for_a_gain():
    loop = [[go(1, -0.3), end()], [go(2, 0.1)] * 2, [go(0, 0.2)] * 2]
    assert sg.solve(table_env(loop), 1).values == pytest.approx([0, 0.3, 0.2])
    third = float(np.float32(1 / 3))  # three of these make more than 1
    loop = [[[(third, 1, 0.0, False)] * 3, end(1)], [go(0)] * 2]
    assert sg.solve(table_env(loop), 1).values.tolist() == [1, 1]


def test_without_discount_a_small_loop_is_seen_beside_a_huge_reward():
    def table(step, prize):
        return table_env([[go(1, step), end(prize)], [go(0, step), end(prize)]])

    assert sg.solve(table(-1, -1e17), 1).values.tolist() == [-1e17] * 2
    with pytest.raises(sg.ConvergenceError, match="collect reward for ever"):
        sg.solve(table(1, 1e17), 1)


def test_a_total_that_swings_for_ever_is_an_error_unless_ending_is_as_good():
    def table(prize):
        return table_env([[go(1, 1), end(prize)], [go(0, -1)] * 2])

    assert sg.solve(table(0.5), 1).values.tolist() == [0.5, -0.5]
    with pytest.raises(sg.ConvergenceError, match="no limit"):
        sg.solve(table(-5), 1)
    with pytest.raises(sg.ConvergenceError, match="no limit"):
        sg.solve(gym.make("SquirrelMaze-v0", rewards={"home": -500}), 1)


def test_an_episode_too_long_to_add_up_is_an_error():
    rarely = [(1.0, 0, 1.0, False), (1e-18, 0, 0.0, True)]
    with pytest.raises(sg.ConvergenceError, match="lasts too long"):
        sg.solve(table_env([[go(1)], [rarely]]), 1)


@pytest.mark.parametrize("gamma", [0.99, 1])
@pytest.mark.parametrize("scale", [2.0**-40, 2.0**60])
def test_the_unit_of_reward_changes_nothing(gamma, scale):
    plain = sg.solve("FrozenLake8x8-v1", gamma)
    P = gym.make("FrozenLake8x8-v1").unwrapped.P
    table = [[[(p, s, r * scale, t) for p, s, r, t in P[i][a]] for a in P[i]] for i in P]
    scaled = sg.solve(table_env(table), gamma)
    assert scaled.values / scale == pytest.approx(plain.values, abs=1e-8)
    assert (scaled.optimal_actions == plain.optimal_actions).all()


@pytest.mark.parametrize("gamma", [0.99, 1])
def test_a_huge_penalty_that_is_avoided_changes_nothing(gamma):
    env = gym.make("SquirrelMaze-8x8-v0", rewards={"hunter": -1e17})
    best, plain = sg.solve(env, gamma), sg.solve("SquirrelMaze-8x8-v0", gamma)
    start, score = env.reset()[0], sg.evaluate(best.policy, env)
    assert best.values[start] == pytest.approx(plain.values[start], abs=1e-8)
    assert (score.mean_return, score.ceiling) == (440, 440)


def test_a_huge_value_does_not_blur_the_other_states():
    best = sg.solve(table_env([[go(0, 1e-12), go(0, 2e-12)], [go(1, -1e17)] * 2]), 0.99)
    assert best.values == pytest.approx([2e-10, -1e19], rel=1e-9, abs=0)
    assert best.optimal_actions.tolist() == [[False, True], [True, True]]


@pytest.mark.parametrize("gamma", [0.99, 1])
def test_values_too_large_for_a_float_are_an_error(gamma):
    with pytest.raises(sg.ConvergenceError, match="too large"):
        sg.solve(table_env([[go(1, 1e308)], [end(1e308)]]), gamma)


@pytest.mark.parametrize("gamma", [0.9, 1])
def test_a_solution_can_be_pickled(gamma):
    best = sg.solve("FrozenLake-v1", gamma)
    assert (pickle.loads(pickle.dumps(best)).optimal_actions == best.optimal_actions).all()


def test_small_solves_do_without_scipys_sparse_matrices(monkeypatch):
    # An old numba imports them itself, so `sys.modules` would show nothing.
    monkeypatch.setitem(sys.modules, "scipy.sparse.linalg", None)
    assert sg.solve("FrozenLake-v1").optimal_actions.any()
    assert sg.solve("CliffWalking-v1", 1).values[36] == -13
    with pytest.raises(ImportError, match="scipy.sparse.linalg"):
        sg.solve("FrozenLake-v1", 1)


def test_infinite_values_are_errors():
    with pytest.raises(sg.ConvergenceError, match="collect reward for ever"):
        sg.solve("SquirrelMaze-classic-v0", 1)
    with pytest.raises(sg.ConvergenceError, match="loses reward for ever"):
        sg.solve(table_env([[[(1.0, 0, -1.0, False)]]]), 1)


def test_without_discount_a_walled_in_cell_is_named():
    with pytest.raises(sg.ConvergenceError, match="loses reward for ever.* state 3"):
        sg.solve(custom("SG#."), 1)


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
