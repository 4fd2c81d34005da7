import gymnasium as gym
import numpy as np
import pytest
from support import assert_engines_agree, table_env

import squirrel_gym as sg
from squirrel_agents import QLearning

TWO_LOOPS = [[[(1, 0, 0.1, False)], [(1, 0, 1, False)]]]


class Diary:
    """Always takes action 0, and writes down what it is told."""

    def __init__(self, n_states, n_actions, rng):
        self.n_states, self.starts, self.truncations, self.steps = n_states, [], [], 0

    def start_episode(self, episode, episodes):
        self.starts.append((episode, episodes, self.steps))

    def act(self, state):
        return 0

    def learn(self, state, action, reward, next_state, terminated, truncated):
        self.steps += 1
        if truncated:
            self.truncations.append(self.steps)

    def policy(self):
        return np.zeros(self.n_states, int)


def test_the_last_step_truncates_its_episode():
    run = sg.train(Diary, table_env(TWO_LOOPS, step_limit=10), total_steps=25)
    assert run.lengths.tolist() == [10, 10, 5] and run.learner.truncations == [10, 20, 25]
    assert (run.steps, run.episodes, run.total_steps) == (25, 3, 25)


def test_an_agents_own_share_of_episodes_follows_the_steps():
    starts = sg.train(Diary, "FrozenLake-v1", total_steps=30_000).learner.starts
    episode, episodes, steps = np.array(starts).T
    assert episode.tolist() == list(range(len(starts))) and (episode < episodes).all()
    np.testing.assert_allclose(episode / episodes, steps / 30_000, atol=1e-3)


def test_steps_are_those_of_a_run_by_episodes():
    how = {"epsilon": "linear:1,0.1,2000", "alpha": 0.1, "seed": 3}
    by_episodes = sg.train("q-learning", "FrozenLake-v1", episodes=3000, **how)
    by_steps = sg.train("q-learning", "FrozenLake-v1", total_steps=by_episodes.steps, **how)
    for name in "q", "returns", "lengths", "visits":
        np.testing.assert_array_equal(getattr(by_steps, name), getattr(by_episodes, name))


def test_schedules_and_checkpoints_move_on_within_one_endless_episode():
    env = table_env(TWO_LOOPS, step_limit=10**5)
    schedules = {"epsilon": "linear:1,0,100%", "alpha": "linear:0.5,0.1,50%"}
    run = sg.train(
        "sarsa",
        env,
        total_steps=10_000,
        checkpoints=2,
        measure=lambda it: {"alpha": it.alpha},
        **schedules,
    )
    episodes, steps, _, epsilon = run.checkpoints.T
    assert episodes.tolist() == [0, 1] and steps.tolist() == [2500, 10_000]
    assert epsilon == pytest.approx([0.75, 0], abs=0.002)
    assert run.measures["alpha"] == pytest.approx([0.3, 0.1], abs=0.002)
    # On average half of the steps explore, and half of those take the poor loop.
    assert run.visits[0, 0] == pytest.approx(2500, abs=150)


def test_a_subclasss_own_schedules_are_left_alone():
    class Steady(QLearning):
        def start_episode(self, episode, episodes):
            super().start_episode(episode, episodes)
            self.alpha, self.exploration.amount = 0.25, 0.125

    learner = sg.train(Steady, table_env(TWO_LOOPS, step_limit=100), total_steps=500).learner
    assert (learner.alpha, learner.epsilon) == (0.25, 0.125)


@sg.compiled
class Talkative(QLearning):
    def start_episode(self, episode, episodes):
        super().start_episode(episode, episodes)
        if episode == 1100:
            print(end="")


@pytest.mark.parametrize(("agent", "engine"), [("sarsa", "compiled"), (Talkative, "stepwise")])
@pytest.mark.parametrize("measure", [None, lambda learner: {"top": learner.q.max()}])
def test_the_engines_agree(agent, engine, measure):
    how = {"total_steps": 20_001, "checkpoints": 7, "measure": measure}
    run = assert_engines_agree(agent, "FrozenLake-v1", None, engine, **how)
    assert run.steps == run.visits.sum() == 20_001 and run.episodes > 1100


def test_a_measure_cannot_restart_the_episode_under_way():
    env = gym.Wrapper(table_env(TWO_LOOPS, step_limit=100))
    with pytest.raises(RuntimeError, match="env of its own"):
        sg.train("sarsa", env, total_steps=500, measure=lambda it: {"x": env.reset()[0]})
    assert env.reset()[0] == 0


def test_a_setting_named_total_steps_stays_a_setting():
    class Released(Diary):
        def __init__(self, n_states, n_actions, rng, *, total_steps=1):
            super().__init__(n_states, n_actions, rng)

    run = sg.train(Released, "FrozenLake-v1", episodes=3, total_steps=500)
    assert (run.episodes, run.settings, run.total_steps) == (3, {"total_steps": 500}, None)
    assert (
        sg.train(Released, "FrozenLake-v1", total_steps=9, settings={"total_steps": 5}).steps == 9
    )


@pytest.mark.parametrize(
    "budget", [{"total_steps": 0}, {"total_steps": 10**12}, {"total_steps": 5, "episodes": 5}]
)
def test_a_bad_budget_is_refused(budget):
    with pytest.raises(ValueError, match="total_steps"):
        sg.train("sarsa", "FrozenLake-v1", **budget)


def test_regret_adds_up_what_each_episode_fell_short():
    env = table_env(TWO_LOOPS, step_limit=10)
    assert sg.train(Diary, env, episodes=3).regret == pytest.approx([9, 18, 27])
    assert sg.train(Diary, env, total_steps=25).regret == pytest.approx([9, 18, 22.5])
    assert sg.train(Diary, gym.Wrapper(env), episodes=3).regret is None
