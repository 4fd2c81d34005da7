"""Agents that explore with a model, over seeds counted from 0."""

import gymnasium as gym
import numpy as np
import pytest
from support import assert_engines_agree, scores

import squirrel_gym as sg

RIVER, RIVER_CEILING = "squirrel/RiverSwim-v0", 3.397264
BY_STEP = ["psrl", "ucbvi"]


def runs(agent, env, episodes=500, seeds=20):
    return [sg.train(agent, env, episodes=episodes, seed=seed) for seed in range(seeds)]


def river(scale):
    P = gym.make(RIVER).unwrapped.P.values()
    scaled = [[[(p, s, r * scale, t) for p, s, r, t in row[a]] for a in row] for row in P]
    return sg.TableEnv(scaled, step_limit=20)


def small_agent(name, step_limit=3, **settings):
    task = sg.Task(step_limit, np.ones((4, 2), bool))
    return sg.make_agent(name, 4, 2, 0, task=task, **settings)


@pytest.mark.parametrize(
    "env, episodes, floor, most_regret",
    [
        (RIVER, 500, 0.98 * RIVER_CEILING, 40),
        ("FrozenLake-v1", 500, 0.98 * 0.744190, 90),
        (gym.make("squirrel/DeepSea-v0", size=20), 500, 0.98 * 0.99, np.inf),
        ("SquirrelMaze-stoch-v0", 500, 0.98 * 153.713275, np.inf),
        ("SquirrelMaze-classic-stoch-v0", 1000, 0.99 * 280.55, np.inf),
    ],
)
def test_ucbvi_nears_the_ceiling(env, episodes, floor, most_regret):
    trained = runs("ucbvi", env, episodes)
    assert np.mean([sg.evaluate(run.policy, env).mean_return for run in trained]) >= floor
    assert np.mean([run.regret[-1] for run in trained]) <= most_regret


def test_ucbvi_finds_the_long_tour():
    assert scores("ucbvi", "SquirrelMaze-8x8-v0", 2, episodes=500).mean() >= 0.95 * 440


def test_psrls_regret_flattens():
    """A return strays by about 3, so a mean of 20 sums of 250 strays by about 10."""
    regret = np.mean([run.regret for run in runs("psrl", RIVER)], axis=0)
    assert (regret[-1] - regret[249]) / 250 < regret[9] / 10 / 20


def test_a_trifle_does_not_end_model_baseds_search():
    loops = sg.TableEnv([[[(1, 0, 0.1, False)], [(1, 0, 1, False)]]], step_limit=10)
    assert scores("model-based", loops, 20, episodes=1000).min() == 10
    assert scores("model-based", RIVER, 20, episodes=500).min() >= 0.95 * RIVER_CEILING


@pytest.mark.parametrize("name", ["model-based", *BY_STEP])
@pytest.mark.parametrize("scale", [2**-7, 2**7])
def test_the_scale_of_rewards_changes_no_action(name, scale):
    """Powers of two scale every float exactly."""
    plain, scaled = (sg.train(name, river(each), episodes=100) for each in (1, scale))
    assert np.array_equal(plain.visits, scaled.visits)
    assert np.array_equal(plain.policy, scaled.policy)


def test_surveys_thin_out_but_go_on():
    surveys = sg.make_agent("model-based", 1, 1).surveys

    def count(rounds):
        while surveys.rounds < rounds:
            surveys.start_round()
        return surveys.surveys

    assert count(4) == 4 and count(9) == 6  # twice the root, while the state is unknown
    surveys.record(0, True, 0, False)
    assert count(1000) == 14  # twice the logarithm, rounded up


@pytest.mark.parametrize("name", BY_STEP)
@pytest.mark.parametrize("lookahead, first", [(3, 5), (2, 4)])
def test_the_answer_depends_on_the_steps_left(name, lookahead, first):
    agent = small_agent(name, lookahead=lookahead)
    agent.learn(0, 0, 1.0, 3, True, False)
    agent.learn(0, 1, 0.0, 1, False, True)
    agent.learn(1, 0, 4.0, 2, False, False)
    agent.learn(2, 1, 1.0, 3, True, False)
    assert agent.q.shape == (3, 4, 2)
    assert agent.q[:, 0].tolist() == [[1, first], [1, 4], [1, 0]]
    assert agent.policy()[:, :3].tolist() == [[1, 0, 1], [1, 0, 1], [0, 0, 1]]


def test_the_answer_does_not_dawdle_where_time_is_free():
    run = sg.train("ucbvi", gym.make("FrozenLake-v1", is_slippery=False), episodes=100)
    assert len(sg.rollout(run, gym.make("FrozenLake-v1", is_slippery=False)).actions) == 6


@pytest.mark.parametrize("name", BY_STEP)
def test_a_square_policy_is_not_taken_for_probabilities(name):
    P = [[[(1, 0, 1, False)], [(1, 1, 0, False)]], [[(1, 1, 5, False)], [(1, 1, 0, False)]]]
    env = sg.TableEnv(P, step_limit=2)
    run = sg.train(name, env, episodes=30, engine="stepwise")
    assert run.policy.shape == (2, 2, 2) and sg.evaluate(run, env).mean_return == 5


@pytest.mark.parametrize("name", BY_STEP)
def test_only_legal_actions_are_taken(name):
    P = {0: {1: [(1, 1, -1, False)]}, 1: {0: [(1, 0, -2, False)], 1: [(1, 1, -3, False)]}}
    env = sg.TableEnv(P | {2: {1: [(1, 2, 0, False)]}}, step_limit=5)
    run = sg.train(name, env, episodes=20, engine="stepwise")
    assert run.visits[0, 0] == 0 and (run.policy[:, [0, 2]] == 1).all()
    assert np.isfinite(run.q).all()


@pytest.mark.parametrize("name", BY_STEP)
def test_a_loop_of_your_own_may_run_past_the_limit(name):
    agent = small_agent(name)
    agent.start_episode(0, 1)
    for step in range(1100):
        agent.learn(step % 4, action := agent.act(step % 4), action, (step + 1) % 4, False, False)
    assert (agent.policy() == 1).all()


@pytest.mark.parametrize("name", BY_STEP)
def test_too_large_a_task_is_refused(name):
    with pytest.raises(ValueError, match="1,000,000 steps, 16 states.*Lower the step limit"):
        sg.train(name, gym.make("FrozenLake-v1", max_episode_steps=10**6))


def test_a_budget_of_steps_in_one_long_episode():
    env = gym.make(RIVER, max_episode_steps=3000)
    assert_engines_agree("ucbvi", env, episodes=None, total_steps=2500, lookahead=20)


@pytest.mark.parametrize("name", BY_STEP)
def test_a_learner_goes_on_with_its_model(name):
    how = {"episodes": 5, "engine": "stepwise"}
    learner = sg.train(name, RIVER, **how).learner
    run = sg.train(learner, river(2), **how)
    assert learner.model.tries.sum() == 2 * 5 * 20 and run.policy.shape == (20, 6)
