"""Watching policies that count steps."""

import gymnasium as gym
import numpy as np
import pytest

import squirrel_gym as sg
from squirrel_gym.viewer.playback import Playback
from squirrel_gym.viewer.walk import Walk
from squirrel_gym.viewer.watching import playback_of

CLASSIC = "SquirrelMaze-classic-stoch-v0"
SHOW = "--gif", "a.gif", "--rollouts", 1, "--speed", 50, "--overlay"


def test_a_q_table_with_three_axes_keeps_its_reading_as_a_map():
    lake, q = gym.make("FrozenLake-v1", max_episode_steps=4), sg.solve("FrozenLake-v1").q
    as_map, plain = (sg.rollout(sg.greedy_policy(each), lake) for each in (q.reshape(4, 4, 4), q))
    assert as_map.actions == plain.actions


@pytest.mark.parametrize("env", ["SquirrelMaze-classic-v0", "CliffWalking-v1"])
def test_the_overlay_is_that_of_the_step(env):
    def make():
        return gym.make(env, max_episode_steps=3)

    q = np.random.default_rng(0).random((3, make().observation_space.n, 4))
    q[range(3), :, [0, 2, 0]] += 1
    assert sg.rollout(sg.greedy_policy(q), make()).actions == [0, 2, 0]

    def frame(table, steps, progress=1.0, overlay=True):
        show = Playback(sg.greedy_policy(table), Walk(make(), 0), rollouts=1, overlay=overlay)
        with show.stage:
            for action in [0, 2, 0][:steps]:
                show.walk.step(action)
            return show.frame(progress)

    assert all(np.array_equal(frame(q, step), frame(q[step], step)) for step in range(3))
    assert np.array_equal(frame(q, 3), frame(q, 3, overlay=False))
    if "Maze" in env:  # under way, the arrows are those by which the move was chosen
        assert np.array_equal(frame(q, 2, 0.5), frame(q[1], 2, 0.5))


def test_the_command_takes_a_q_table_by_step(command):
    best = sg.solve(CLASSIC, 1, horizon=10)
    np.save("q.npy", best.q)
    expected = sg.rollout(best, CLASSIC).total_reward
    assert command("watch", "--q", "q.npy", CLASSIC, *SHOW)[1].endswith(f": {expected:g}\n")
    np.save("q.npy", best.q[1:])
    assert "is for 9 steps" in command("watch", "--q", "q.npy", CLASSIC, *SHOW)[2]


class Clock:
    def __init__(self, n_states, n_actions, rng, task):
        self.actions = np.arange(task.step_limit).repeat(n_states).reshape(-1, n_states) % 4

    def act(self, state):
        return 0

    def learn(self, state, action, reward, next_state, terminated, truncated):
        pass

    def policy(self):
        return self.actions


def test_learning_says_which_steps_it_shows():
    show = playback_of(Clock, gym.make(CLASSIC), 0, True, 2, None, rollouts=1, speed=50)
    assert show.status[-1] == "each cell at its likeliest step"
    show.to_gif()
    assert show.finished and show.status[-1] == "the arrows follow the step"


def test_a_saved_run_plays_on_a_named_env(command):
    sg.train(Clock, CLASSIC, episodes=2).save("run.npz")
    assert "Returns" in command("watch", "run.npz", CLASSIC, *SHOW)[1]


def test_a_subclass_of_table_env_is_only_a_table(tmp_path):
    env = type("River", (sg.TableEnv,), {})([[[(1.0, 0, 1.0, False)]]], step_limit=2)
    assert sg.rollout([0], env).total_reward == 2
    with pytest.raises(ValueError, match="only a table.*q_table"):
        sg.watch([0], env, gif=tmp_path / "a.gif")
