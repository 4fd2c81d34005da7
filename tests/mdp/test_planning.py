import itertools

import numpy as np
import pytest
from support import MAZE_IDS, custom

import squirrel_gym as sg

# Stay for 1, or gamble on moving on. From state 1, leaving pays 10.
P = {
    0: {0: [(1.0, 0, 1.0, False)], 1: [(0.5, 1, 0.0, False), (0.5, 0, 0.0, False)]},
    1: {1: [(1.0, 1, 10.0, True)]},
}


def test_the_first_sweeps_by_hand():
    sweeps = list(sg.value_iteration(P, 0.5))
    # max(1 + v0 / 2, (v0 + v1) / 4), from v0 = v1 = 0
    assert [each.values.tolist() for each in sweeps[:3]] == [[1, 10], [2.75, 10], [3.1875, 10]]
    assert [each.policy.tolist() for each in sweeps[:2]] == [[0, 1], [1, 1]]
    assert [each.residual for each in sweeps[:2]] == [10, 1.75]
    assert sweeps[-1].values == pytest.approx([10 / 3, 10])


def test_the_random_policy_on_the_textbooks_grid():
    rewards = {"home": -1, "closer": -1, "away": -1}
    grid = custom(["GS..", "....", "....", "...G"], rewards=rewards)
    values = sg.policy_values(np.full((16, 4), 0.25), grid, gamma=1)
    assert values[:4] == pytest.approx([0, -14, -20, -22])
    with pytest.raises(sg.ConvergenceError, match="this policy has no finite total"):
        sg.policy_values(np.zeros(16, int), grid, gamma=1)


@pytest.mark.parametrize("gamma", [0.5, 0.99, 1])
@pytest.mark.parametrize("env", [*MAZE_IDS[:2], "FrozenLake8x8-v1", "CliffWalking-v1", "Taxi-v4"])
def test_policy_iteration_only_improves_and_ends_at_the_optimum(env, gamma):
    steps, best = list(sg.policy_iteration(env, gamma)), sg.solve(env, gamma)
    assert np.array_equal(steps[-1].policy, best.policy)
    assert steps[-1].values == pytest.approx(best.values, abs=1e-6)
    assert all((b.values >= a.values - 1e-6).all() for a, b in itertools.pairwise(steps))


def test_policy_iteration_takes_the_steps_that_are_worked_out():
    # At random the last state is worth -1, so news of its prize travels back one state at a time.
    chain = {s: {0: [(1.0, s, 1.0, True)], 1: [(1.0, s + 1, 0.0, False)]} for s in range(2)}
    chain[2] = {0: [(1.0, 2, -5.0, True)], 1: [(1.0, 2, 3.0, True)]}
    policies = [each.policy.tolist() for each in sg.policy_iteration(chain, 1)]
    assert policies == [[0, 0, 1], [0, 1, 1], [1, 1, 1]]


def test_values_that_grow_for_ever_end_in_an_error(monkeypatch):
    monkeypatch.setattr("squirrel_gym.mdp.planning.MAX_SWEEPS", 50)
    with pytest.raises(sg.ConvergenceError, match="after 50 sweeps"):
        list(sg.value_iteration(P, 1))
