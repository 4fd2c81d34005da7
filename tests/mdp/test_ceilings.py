import numpy as np
import pytest
from support import custom

import squirrel_gym as sg
from squirrel_gym.mdp import ceilings
from squirrel_gym.mdp.problem import Problem


def certain_env(rng):
    """Its actions have one outcome each. Rewards are costs, differences of height, or anything."""
    size, style = 12, rng.integers(3)
    height, ends = rng.integers(9, size=size), rng.random(size) < 0.15

    def outcome(state):
        target = (state + rng.integers(-1, 3)) % size
        gain = height[target] - height[state] - rng.integers(2)
        reward = [-rng.integers(1, 4), gain, rng.integers(-9, 2)][style]
        return 1, target, reward + ends[target] * rng.integers(-20, 20), bool(ends[target])

    P = [[[outcome(state)] for _ in range(3)] for state in range(size)]
    return sg.TableEnv(P, np.repeat([0.5, 0], [2, size - 2]))


def test_best_ways_give_the_ceiling_or_nothing(monkeypatch):
    settle = ceilings._best_ways  # given time to settle, so that short limits are tried too
    monkeypatch.setattr(ceilings, "_best_ways", lambda table, start, _: settle(table, start, 800))
    rng, found = np.random.default_rng(0), 0
    for _ in range(300):
        problem = Problem(env := certain_env(rng))
        for steps in 1, 3, 6, 40:
            if (best := ceilings._by_best_ways(problem.table, problem.start, steps)) is not None:
                found += 1
                assert best == sg.solve(env, 1, horizon=steps).values[0, :2].mean()
    assert 100 < found < 1100


@pytest.mark.parametrize(
    ("rows", "options", "steps", "is_found"),
    [
        (["S.....", "......", ".....G"], {"slip": 0.1}, 3000, True),
        (["S.A#..", "..#..B", "......", "H....G"], {"slip": 0.3}, 3000, True),
        (["S.A...", ".....G"], {"slip": 0.3, "regrow_acorns": True}, 3000, False),
        # Never going home pays more, though the best way home is worth less than nothing.
        (["S.G"], {"slip": 0.3, "rewards": {"closer": -1, "away": -1, "home": -9999}}, 3000, False),
    ],
)
def test_the_stationary_optimum_gives_the_ceiling_or_nothing(rows, options, steps, is_found):
    problem = Problem(env := custom(rows, **options))
    found = ceilings._by_stationary_optimum(problem.table, problem.start, steps, False)
    exact = problem.start @ sg.solve(env, 1, horizon=steps).values[0]
    assert found == (pytest.approx(exact, rel=1e-10) if is_found else None)


def test_an_optimum_that_takes_too_long_is_no_ceiling():
    # Waiting wins 10 in the end, but within 3,000 steps only about a quarter of the time.
    wait, leave = [(1e-4, 1, 10, True), (1 - 1e-4, 0, 0, False)], [(1, 1, 1, True)]
    problem = Problem(sg.TableEnv([[wait, leave], [[(1, 1, 0, True)]] * 2], 0))
    assert ceilings._by_stationary_optimum(problem.table, problem.start, 3000, False) is None
    # Here the values settle at once, but the way is longer than the limit.
    problem = Problem(custom(["S" + "." * 300 + "G"], slip=0.01))
    assert ceilings._by_stationary_optimum(problem.table, problem.start, 300, False) is None


@pytest.mark.parametrize(
    ("options", "ceiling"),
    [
        ({}, 197 * 10 + 100),
        ({"max_episode_steps": 197}, 197 * 10),
        ({"rewards": {"closer": -1, "away": -1, "home": -1}}, -198),
        ({"rewards": {"closer": -1, "away": -1, "home": -5000}}, -1980),
        ({"rewards": {"closer": 1, "away": 1, "home": 1}}, 1980),
    ],
)
def test_ceilings_of_a_large_open_maze(options, ceiling):
    rows = ["S" + "." * 99, *["." * 100] * 98, "." * 99 + "G"]
    env = custom(rows, **{"rewards": {"home": 100}, **options})
    assert sg.evaluate(np.zeros(10_000, int), env).ceiling == ceiling


def test_a_debt_that_the_limit_would_cancel_is_noticed():
    # From state 1, borrow 10 and repay 8, or wait for next to nothing and borrow on the last step.
    repay, wait, borrow = [(1, 0, -8, True)], [(1, 1, -0.001, False)], [(1, 0, 10, False)]
    way_there = [[[(1, state - 1, 0, False)]] * 2 for state in range(2, 12)]
    problem = Problem(sg.TableEnv([[repay, repay], [wait, borrow], *way_there], 11))
    assert ceilings._by_stationary_optimum(problem.table, problem.start, 1011, False) is None
    assert ceilings.best_return(problem.table, problem.start, 1011) == pytest.approx(9)
