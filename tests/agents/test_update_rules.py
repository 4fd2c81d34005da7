"""Each rule on numbers that can be checked by hand."""

import numpy as np
import pytest
from support import AGENTS

import squirrel_agents
import squirrel_gym as sg


def make(name, n_states=3, seed=0, **settings):
    agent = sg.make_agent(name, n_states, 2, seed, **settings)
    agent.start_episode(0, 1)
    return agent


@pytest.mark.parametrize("name", AGENTS[:8])
@pytest.mark.parametrize(
    "terminated, truncated, value", [(False, True, 10), (True, False, 1), (True, True, 1)]
)
def test_only_termination_drops_the_bootstrap(name, terminated, truncated, value):
    agent = make(name, alpha=1, gamma=0.9, epsilon=0)
    tables = [agent.q1, agent.q2] if name == "double-q" else [agent.q]
    for table in tables:
        table[1] = 4, 10
    agent.learn(0, 1, 1.0, 1, terminated, truncated)
    assert max(table[0, 1] for table in tables) == pytest.approx(value)


def test_q_learning_moves_towards_the_best_next_value():
    agent = make("q-learning", alpha=0.5, gamma=0.9, epsilon=1)
    agent.q[:2] = [[2, 0], [4, 10]]
    agent.learn(0, 0, 1.0, 1, False, False)
    assert agent.q.tolist() == [[6, 0], [4, 10], [0, 0]]  # 2 + 0.5 * (1 + 9 - 2)


def test_sarsa_learns_from_the_action_that_it_then_takes():
    seen = set()
    for seed in range(20):
        agent = make("sarsa", seed=seed, alpha=0.5, gamma=0.5, epsilon=1)
        agent.q[:2] = [[2, 0], [4, 10]]
        agent.learn(0, 0, 1.0, 1, False, False)
        seen.add((agent.act(1), agent.q[0, 0]))
    assert seen == {(0, 2.5), (1, 4)}  # 2 + 0.5 * (1 + 0.5 * (4 or 10) - 2)


@pytest.mark.parametrize(
    "exploration, future",
    [
        ({"epsilon": 0.5}, 0.25 * 4 + 0.75 * 10),
        ({"temperature": 6 / np.log(4)}, 0.2 * 4 + 0.8 * 10),
    ],
)
def test_expected_sarsa_averages_over_its_own_exploration(exploration, future):
    agent = make("expected-sarsa", alpha=0.5, gamma=0.5, **exploration)
    agent.q[:2] = [[2, 0], [4, 10]]
    agent.learn(0, 0, 1.0, 1, False, False)
    assert agent.q[0, 0] == pytest.approx(2 + 0.5 * (1 + 0.5 * future - 2))


def test_double_q_lets_the_other_table_judge():
    seen = set()
    for seed in range(20):
        agent = make("double-q", seed=seed, alpha=0.5, gamma=1)
        agent.q1[1], agent.q2[1] = (9, 2), (4, 6)
        agent.learn(0, 0, 0.0, 1, False, False)
        seen.add((agent.q1[0, 0], agent.q2[0, 0], agent.q[0, 0]))
    assert seen == {(2, 0, 1), (0, 1, 0.5)}


def test_traces_fade_are_replaced_and_end_with_the_episode():
    agent = make("sarsa-lambda", alpha=0.5, gamma=0.5, trace_decay=0.5)
    for state, next_state in ((0, 0), (0, 1), (1, 2)):
        agent.learn(state, 0, 0.0, next_state, False, False)
    agent.learn(2, 0, 32.0, 2, True, False)
    assert agent.q[:, 0].tolist() == [1, 4, 16]
    agent.learn(2, 1, 8.0, 2, True, False)
    assert agent.q.tolist() == [[1, 0], [4, 0], [16, 4]]


def test_truncation_ends_sarsas_plan_and_its_traces():
    agent = make("sarsa-lambda", alpha=0.5, epsilon=0)
    agent.q[1] = 0, -1
    agent.learn(0, 0, 0.0, 1, False, True)
    agent.q[1] = 0, 1
    assert agent.act(1) == 1
    agent.learn(1, 1, 9.0, 2, True, False)
    assert agent.q[0, 0] == 0


@pytest.mark.parametrize("terminated, tail", [(True, 0), (False, 16)])
def test_n_step_sarsa_waits_for_n_rewards_or_the_end(terminated, tail):
    agent = make("n-step-sarsa", 4, n=2, alpha=1, gamma=0.5, epsilon=0)
    agent.q[2:] = [[8, 0], [16, 0]]
    agent.learn(0, 1, 1.0, 1, False, False)
    assert not agent.q[:, 1].any()
    agent.learn(1, 1, 2.0, 2, False, False)
    assert agent.q[:, 1].tolist() == [1 + 2 / 2 + 8 / 4, 0, 0, 0]
    agent.learn(2, 1, 4.0, 3, terminated, not terminated)
    assert agent.q[1:3, 1].tolist() == [2 + 4 / 2 + tail / 4, 4 + tail / 2]


def test_one_step_sarsa_is_sarsa():
    how = {"env": "SquirrelMaze-stoch-v0", "episodes": 50}
    assert np.array_equal(sg.train("n-step-sarsa", n=1, **how).q, sg.train("sarsa", **how).q)


def test_monte_carlos_tail_is_the_value_of_its_own_policy():
    agent = make("monte-carlo", alpha=1, gamma=1, epsilon=0.5)
    agent.q[1] = 4, 12
    agent.learn(0, 0, 1.0, 1, False, True)
    assert agent.q[0, 0] == 1 + 0.25 * 4 + 0.75 * 12


def test_dyna_q_imagines_each_step_with_its_own_reward():
    agent = make("dyna-q", alpha=1, gamma=0.5, planning_steps=50)
    agent.learn(0, 0, 1.0, 1, False, False)
    agent.learn(1, 0, 8.0, 2, True, False)
    assert agent.q[:2, 0].tolist() == [5, 8]


def test_monte_carlo_waits_and_then_uses_first_visits():
    agent = make("monte-carlo", alpha=0.5, gamma=0.5)
    agent.learn(0, 0, 1.0, 1, False, False)
    agent.learn(1, 0, 2.0, 0, False, False)
    assert not agent.q.any()
    agent.learn(0, 0, 8.0, 2, True, False)
    assert agent.q[:2, 0].tolist() == [0.5 * (1 + 1 + 2), 0.5 * (2 + 4)]


def test_monte_carlo_remembers_a_long_episode():
    agent = make("monte-carlo", 200, alpha=1, gamma=1)
    for state in range(200):
        agent.learn(state, 1, 1.0, min(state + 1, 199), state == 199, False)
    assert agent.q[:, 1].tolist() == list(range(200, 0, -1))


def test_dyna_q_repeats_what_it_has_seen():
    agent = make("dyna-q", alpha=0.5, planning_steps=3)
    agent.learn(0, 0, 16.0, 1, True, False)
    assert agent.q[0, 0] == 15  # 8, 12, 14, 15


def test_the_model_samples_outcomes_as_often_as_seen():
    model, rng = make("dyna-q").model, np.random.default_rng(0)
    for next_state in (1, 2, 2, 2):
        model.record(0, 1, 0.0, next_state, False)
    samples = [model.sample_next_state(0, 1, rng) for _ in range(4000)]
    assert samples.count(1) / 4000 == pytest.approx(0.25, abs=0.03) and set(samples) == {1, 2}


def test_model_based_solves_the_model_of_its_experience():
    agent = make("model-based", gamma=0.5)
    for reward, terminated in ((1.0, False), (1.0, False), (1.0, False), (5.0, True)):
        agent.learn(0, 1, reward, 1, terminated, False)
    agent.learn(1, 0, 8.0, 2, True, False)
    assert agent.q[0, 1] == 2 + 0.5 * 0.75 * 8
    assert (
        agent.policy()[0] == 1 and agent.act(0) == 0
    )  # it recommends the known, and tries the new


@pytest.mark.parametrize("name", AGENTS)
def test_acting_before_start_episode_raises(name):
    with pytest.raises(RuntimeError, match="start_episode"):
        squirrel_agents.make_agent(name, n_states=2, n_actions=2, seed=0).act(0)


@pytest.mark.parametrize("name", AGENTS)
def test_memory_is_in_line_with_the_states(name):
    counted = set()  # several planners may share one model

    def size(thing):
        if id(thing) in counted:
            return 0
        counted.add(id(thing))
        parts = vars(thing).values() if hasattr(thing, "__dict__") else ()
        return getattr(thing, "nbytes", 0) + sum(map(size, parts))

    task = sg.Task(20, np.ones((100_000, 4), bool))
    assert size(sg.make_agent(name, 100_000, 4, 0, task=task)) < 300 * 100_000
