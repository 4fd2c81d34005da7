import copy
import json
import pickle

import gymnasium as gym
import numpy as np
import pytest
from support import assert_engines_agree
from ucb_q import UCBQ

import squirrel_gym as sg

# State 0 lists only action 1.
P = {0: {1: [(1, 1, 1, False)]}, 1: {0: [(1, 0, 0, False)], 1: [(1, 1, 0.1, False)]}}


@sg.compiled
class Lawful:
    def __init__(self, n_states, n_actions, rng, task, *, unused=0):
        self.task = task

    def act(self, state):
        return int(self.task.legal[state].argmax())

    def learn(self, state, action, reward, next_state, terminated, truncated):
        pass

    def policy(self):
        return np.tile(self.task.legal.argmax(axis=1), (self.task.step_limit, 1))


def test_an_agent_that_asks_is_told_the_limit_and_the_legal_actions():
    run = assert_engines_agree(Lawful, sg.TableEnv(P, 0, step_limit=5))
    assert run.learner.task.step_limit == 5
    assert run.learner.task.legal.tolist() == [[False, True], [True, True]]
    assert run.visits[0, 0] == 0 and run.counts_steps and run.settings == {"unused": 0}
    assert sg.evaluate(run).mean_return == 3


def test_the_limit_is_the_real_one_and_without_a_table_all_is_legal():
    env = gym.wrappers.TimeLimit(gym.make("Blackjack-v1"), 7)
    task = sg.train(Lawful, env, episodes=1).learner.task
    assert task.step_limit == 7 and task.legal.shape == (704, 2) and task.legal.all()


def test_a_subclass_that_passes_its_arguments_on_gets_the_task():
    class Child(Lawful):
        def __init__(self, *args, **settings):
            super().__init__(*args, **settings)

    assert sg.train(Child, "FrozenLake-v1", episodes=1).learner.task.step_limit == 100


def test_a_setting_named_task_stays_a_setting():
    class Released(sg.ValueAgent):
        def __init__(self, n_states, n_actions, rng, *, task="none"):
            super().__init__(n_states, n_actions, rng)
            self.task = task

        learn = Lawful.learn

    assert sg.make_agent(Released, 3, 2, task="maze").task == "maze"
    assert sg.train(Released, "FrozenLake-v1", episodes=1).learner.task == "none"


def test_make_agent_takes_a_task_or_assumes_one():
    assert sg.make_agent(Lawful, 3, 2).policy().shape == (1000, 3)
    assert sg.make_agent(Lawful, 1, 2, task=sg.Task(3, [[0, 1]])).policy().tolist() == [[1]] * 3
    with pytest.raises(ValueError, match=r"shape \(3, 2\)"):
        sg.make_agent(Lawful, 3, 2, task=sg.Task(3, [[0, 1]]))
    with pytest.raises(ValueError, match="at least one True"):
        sg.Task(3, [[0, 0]])


def test_a_learner_goes_on_only_under_its_tasks_limit():
    learner = sg.train(Lawful, env := sg.TableEnv(P, 0, step_limit=5), episodes=1).learner
    assert sg.train(learner, env, episodes=1, engine="stepwise").policy.shape == (5, 2)
    for limit in 4, 6:
        with pytest.raises(ValueError, match="step limit of 5"):
            sg.train(learner, sg.TableEnv(P, 0, step_limit=limit))
    with pytest.raises(ValueError, match="give make_agent a task"):
        sg.train(sg.make_agent(Lawful, 2, 2), env)
    # Cut to two steps, its actions could be taken for probabilities.
    assert sg.evaluate(learner, sg.TableEnv(P, 0, step_limit=2)).mean_return == 1


def test_a_newcomers_agent_that_counts_steps_is_scored_as_it_plays():
    env = gym.make("SquirrelMaze-classic-v0")
    run = assert_engines_agree(UCBQ, env, episodes=300, checkpoints=3)
    (state, _), total = env.reset(seed=0), 0
    for actions in run.learner.policy()[:10]:
        state, reward, terminated, _, _ = env.step(actions[state])
        total += reward
        if terminated:
            break
    assert run.checkpoints[-1, 2] == total == sg.evaluate(run.learner, env).mean_return
    assert sg.evaluate(run).mean_return == total
    by_hand = UCBQ(16, 4, np.random.default_rng(0))
    assert sg.train(by_hand, env, episodes=2).policy.shape == (10, 16)


@pytest.mark.parametrize(("agent", "version"), [(UCBQ, 2), ("q-learning", 1)])
def test_a_file_has_the_oldest_version_that_holds_its_run(agent, version, tmp_path):
    run = sg.train(agent, "SquirrelMaze-stoch-v0", total_steps=500)
    run.save(path := tmp_path / "run.npz")
    with np.load(path) as archive:
        assert json.loads(archive["header"].tobytes())["version"] == version
    for other in sg.load(path), pickle.loads(pickle.dumps(run)), copy.deepcopy(run):
        np.testing.assert_array_equal(other.policy, run.policy, strict=True)
        np.testing.assert_array_equal(other.regret, run.regret, strict=True)
        assert other.total_steps == 500 and sg.evaluate(other) == sg.evaluate(run)
