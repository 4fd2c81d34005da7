"""What the agents achieve, over seeds counted from 0."""

import gymnasium as gym
import numpy as np
import pytest
from support import LAKE_RECIPE, custom, scores

import squirrel_gym as sg


def test_the_lake_recipe():
    assert (scores("q-learning", "FrozenLake-v1", 100, **LAKE_RECIPE) > 0.70).sum() >= 90
    large = gym.make("FrozenLake-v1", map_name="8x8")
    assert scores("q-learning", large, 100, **LAKE_RECIPE).mean() > 0.54


def test_the_classic_recipe():
    recipe = {"alpha": 0.15, "gamma": 0.95, "epsilon": "exp:1,0.01,0.995", "episodes": 1000}
    assert (scores("q-learning", "SquirrelMaze-classic-v0", 100, **recipe) == 450).sum() > 50


@pytest.mark.parametrize(
    "env, floor",
    [("SquirrelMaze-v0", 210), ("SquirrelMaze-stoch-v0", 152), ("FrozenLake-v1", 0.73)],
)
def test_q_learnings_defaults(env, floor):
    assert scores("q-learning", env, 20).mean() >= floor


def test_random_ties_solve_the_lake_with_no_exploration():
    lake = gym.make("FrozenLake-v1", is_slippery=False)
    assert scores("q-learning", lake, 10, epsilon=0, episodes=500).min() == 1


@pytest.mark.parametrize(
    "env, episodes, floor",
    [
        ("FrozenLake-v1", 200, 0.97 * 0.744190),
        (gym.make("FrozenLake-v1", map_name="8x8"), 500, 0.95 * 0.640719),
        ("SquirrelMaze-stoch-v0", 500, 0.95 * 153.713275),
        ("SquirrelMaze-classic-v0", 200, 450),
        ("Taxi-v4", 2000, 7.5),
    ],
)
def test_model_based_needs_few_episodes(env, episodes, floor):
    assert scores("model-based", env, 20, episodes=episodes).mean() >= floor


def test_sarsa_walks_further_from_the_cliff():
    """Sutton and Barto, example 6.6."""
    recipe = {"epsilon": 0.1, "alpha": 0.5, "gamma": 1, "episodes": 500}

    def late_return(agent):
        runs = [sg.train(agent, "CliffWalking-v1", seed=seed, **recipe) for seed in range(100)]
        return np.mean([run.returns[-100:] for run in runs])

    assert late_return("sarsa") == pytest.approx(-27, abs=3)
    assert late_return("q-learning") == pytest.approx(-50, abs=4)
    assert set(scores("q-learning", "CliffWalking-v1", 100, **recipe)) == {-13}


def share_entering(name, seeds=300, episodes=300):
    entered = np.zeros(episodes)
    for seed in range(seeds):
        agent, rng = (
            sg.make_agent(name, 2, 10, seed, alpha=0.1, gamma=1, epsilon=0.1),
            np.random.default_rng(seed),
        )
        for episode in range(episodes):
            agent.start_episode(episode, episodes)
            enters = agent.exploration.choose(agent.q[0, :2])  # the door has only two actions
            agent.learn(0, enters, 0.0, 1, not enters, False)
            if enters:
                agent.learn(1, agent.act(1), rng.normal(-0.1, 1), 1, True, False)
            entered[episode] += enters / seeds
    return entered


def test_double_q_escapes_maximization_bias():
    """Sutton and Barto, example 6.7: a casino whose ten games each lose 0.1 on average."""
    assert share_entering("q-learning", episodes=40)[15:35].mean() > 0.9
    assert 0.04 < share_entering("double-q")[-50:].mean() < 0.09


def test_planning_saves_episodes_where_rewards_are_sparse():
    rows = [".......#G", "..#....#.", "S.#....#.", "..#......", ".....#...", "........."]
    env = custom(rows, rewards={"closer": 0, "away": 0, "home": 1}, max_episode_steps=5000)

    def episodes_needed(planning_steps):
        settings = {"alpha": 0.1, "gamma": 0.95, "epsilon": 0.1, "planning_steps": planning_steps}
        runs = [sg.train("dyna-q", env, episodes=100, seed=seed, **settings) for seed in range(30)]
        short = np.mean([run.lengths for run in runs], axis=0) < 25
        assert short.any()
        return short.argmax() + 1

    assert episodes_needed(0) >= 5 * episodes_needed(50)
