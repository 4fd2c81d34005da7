import itertools

import gymnasium as gym
import numpy as np
import pytest

import squirrel_gym as sg
from squirrel_gym.mdp import expectation

# In state 0, take 1 at once and stay, or walk to state 1, where every step pays 3.
WALK = [
    [[(1, 0, 1, False)], [(1, 1, 0, False)]],
    [[(1, 1, 3, False)], [(1, 1, 3, False)]],
]


def random_env(seed, limit):
    rng = np.random.default_rng(seed)
    chances, rewards = rng.dirichlet(np.ones(3), (3, 2)), rng.normal(size=(3, 2, 3))
    P = [
        [
            [(chances[s, a, n], n, rewards[s, a, n], (s, n) == (1, 2)) for n in range(3)]
            for a in (0, 1)
        ]
        for s in range(3)
    ]
    return sg.TableEnv(P, 0, step_limit=limit), P


def every_episode(P, rows, gamma, state=0, step=0):
    """The chance and the return of each way that an episode can go."""
    if step == len(rows):
        return [(1.0, 0.0)]
    return [
        (rows[step][state][action] * chance * later, reward + gamma * rest)
        for action in (0, 1)
        for chance, target, reward, ends in P[state][action]
        for later, rest in ([(1, 0)] if ends else every_episode(P, rows, gamma, target, step + 1))
    ]


def test_the_last_step_takes_what_is_at_hand():
    solution = sg.solve(WALK, 1, horizon=3)
    assert solution.policy[:, 0].tolist() == [1, 1, 0] and solution.horizon == 3
    assert solution.values.tolist() == [[6, 9], [3, 6], [1, 3]]
    assert solution.q[0].tolist() == [[4, 6], [9, 9]]
    assert solution.optimal_actions[0].tolist() == [[False, True], [True, True]]
    assert sg.solve(WALK, 0.5, horizon=3).values[0].tolist() == [2.25, 5.25]
    assert "first of 3 steps" in repr(solution) and sg.solve(WALK).horizon is None


def test_the_plan_for_the_lake_earns_its_known_ceiling():
    policy = sg.solve("FrozenLake-v1", 1, horizon=100).policy
    assert policy.shape == (100, 16)
    score = sg.evaluate(policy, "FrozenLake-v1")
    assert score.exact and score.success_rate == pytest.approx(0.744190, abs=1e-6)


def test_a_plan_does_not_dawdle():
    plan, hasty = sg.solve("SquirrelMaze-v0", 1, horizon=20), sg.solve("SquirrelMaze-v0", 0.999)
    scores = [sg.evaluate(each, "SquirrelMaze-v0") for each in (plan, hasty)]
    assert scores[0] == scores[1] and scores[0].mean_length < 20


@pytest.mark.parametrize("seed", range(3))
def test_no_policy_beats_the_plan(seed):
    env, P = random_env(seed, 3)
    policies = np.reshape(list(itertools.product((0, 1), repeat=9)), (-1, 3, 3))
    best = max(sum(p * g for p, g in every_episode(P, np.eye(2)[each], 1)) for each in policies)
    assert sg.evaluate(sg.solve(env, 1, horizon=3), env).mean_return == pytest.approx(best)


@pytest.mark.parametrize("at_once", [1, 30, 1000])
@pytest.mark.parametrize("gamma", [1, 0.7])
def test_a_score_is_the_mean_over_every_episode(gamma, at_once, monkeypatch):
    monkeypatch.setattr(expectation, "OUTCOMES_AT_ONCE", at_once)
    env, P = random_env(7, 4)
    rows = np.random.default_rng(1).dirichlet(np.ones(2), (4, 3))
    chances, returns = np.array(every_episode(P, rows, gamma)).T
    score = sg.evaluate(rows, env, gamma=gamma)
    assert score.mean_return == pytest.approx(mean := chances @ returns)
    assert score.std_return**2 == pytest.approx(chances @ (returns - mean) ** 2)


def test_a_sampled_score_counts_steps_too():
    env = gym.wrappers.TransformReward(sg.TableEnv(WALK, 0, step_limit=3), lambda r: 2 * r)
    score = sg.evaluate([[0, 0], [1, 0], [0, 0]], env, episodes=5)
    assert not score.exact and score.mean_return == 2 * (1 + 0 + 3)


def test_where_shapes_coincide_the_rows_are_probabilities():
    env = sg.TableEnv(WALK, 0, step_limit=2)
    assert sg.evaluate([[1, 0], [1, 0]], env).mean_return == 2  # by step, it would walk and get 3
    solution = sg.solve(env, 1, horizon=2)
    assert sg.evaluate(solution, env).mean_return == 3
    with pytest.raises(ValueError, match=r"np.eye\(2\)\[policy\]"):
        sg.evaluate(solution.policy, env)
    assert sg.evaluate(np.eye(2)[solution.policy], env).mean_return == 3


def test_a_plan_names_only_legal_actions():
    P = {0: {1: [(1, 1, 1, False)]}, 1: {0: [(1, 0, 0, False)], 1: [(1, 1, 0.1, False)]}}
    assert sg.solve(P, 1, horizon=2).policy.tolist() == [[1, 0], [1, 1]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sg.evaluate(np.zeros((19, 64), int), "SquirrelMaze-v0"), "env's 20 steps"),
        (lambda: sg.evaluate(np.zeros((21, 64), int), "SquirrelMaze-v0"), "env's 20 steps"),
        (lambda: sg.evaluate(4 * np.eye(20, 64, 3), "SquirrelMaze-v0"), "state 3 at step 0 is 4"),
        (lambda: sg.evaluate(np.ones((20, 64, 4)), "SquirrelMaze-v0"), "sum to 1"),
        (lambda: sg.policy_values(np.zeros((20, 64)), "SquirrelMaze-v0", 0.9), "counts steps"),
        (lambda: sg.solve(WALK, horizon=0), "horizon"),
        (lambda: sg.solve(WALK, horizon=10**9), "needs more than"),
    ],
)
def test_what_does_not_fit_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
