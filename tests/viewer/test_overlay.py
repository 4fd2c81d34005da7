import gymnasium as gym
import numpy as np
import pytest
from support import custom

import squirrel_gym as sg
from squirrel_gym.maze.rules import MOVE_NAMES
from squirrel_gym.mdp.problem import Problem
from squirrel_gym.viewer.overlay import short_number
from squirrel_gym.viewer.playback import Playback
from squirrel_gym.viewer.playing import Game
from squirrel_gym.viewer.walk import Walk
from squirrel_gym.viewer.watching import playback_of

MAZE, SLIPPERY = "SquirrelMaze-v0", "SquirrelMaze-stoch-v0"


class Fidget(sg.ValueAgent):
    """Asking it for its policy uses up a random number."""

    def learn(self, state, action, reward, next_state, terminated, truncated):
        self.q[state, action] += 0.1 * (reward - self.q[state, action])

    def policy(self):
        self.rng.random()
        return super().policy()


def with_and_without_overlay(show, progress=1):
    drawn, show.overlay = show.frame(progress), False
    bare, show.overlay = show.frame(progress), True
    return drawn, bare


def learning(agent, env, episodes):
    return playback_of(agent, env, 3, True, episodes, None, rollouts=1)


def test_a_value_keeps_its_place_whatever_the_arrow():
    strips = []
    for action in range(4):
        policy = sg.greedy_policy(np.tile(12.5 * np.eye(4)[action], (16, 1)))
        with (show := Playback(policy, Walk(gym.make("FrozenLake-v1"), 0), rollouts=1)).stage:
            show.overlay = True
            strips.append([frame[:14, :, :] for frame in with_and_without_overlay(show)])
    assert all(np.array_equal(drawn, strips[0][0]) for drawn, _ in strips)
    assert not np.array_equal(*strips[0])


def test_the_slip_arrows_stay_whole():
    show = Playback(sg.solve(SLIPPERY), Walk(gym.make(SLIPPERY), 0), rollouts=0, overlay=True)
    show.stage.restart()
    slips = 0
    while slips < 5:
        show.advance()
        if show.walk.env.unwrapped.scene.slip:
            drawn, bare = with_and_without_overlay(show, 0.5)
            near = [
                np.abs(bare - ink).max(axis=2) < 4
                for ink in np.array([[217, 47, 47], [31, 111, 214]])
            ]
            assert all(each.any() and np.allclose(drawn[each], bare[each], atol=6) for each in near)
            slips += 1


@pytest.mark.parametrize(
    "value, text",
    [(1234.5, "1234"), (-12.34, "-12.3"), (0.01234, "0.012"), (2e-5, "2e-5"), (-0.0, "0")],
)
def test_values_are_short_and_true(value, text):
    assert short_number(value) == text


@pytest.mark.parametrize(
    "agent, wrap",
    [("q-learning", None), ("q-learning", gym.wrappers.RecordEpisodeStatistics), (Fidget, None)],
)
def test_watching_does_not_change_what_is_learned(agent, wrap):
    def make():
        return wrap(gym.make(SLIPPERY)) if wrap else gym.make(SLIPPERY)

    show, seen = learning(agent, make(), 200), []
    while show.live.loop.episode < 200:
        show.advance()
        seen.append(show.live.loop.episode)
    run = sg.train(agent, make(), episodes=200, seed=3)
    assert np.array_equal(show.actor.policy.q, run.q)
    assert seen[:3] == [1, 2, 3] and seen[-1] - seen[-2] > 10
    assert show.status[0] == "after 200 of 200 episodes" and len(show.status) == (1 if wrap else 2)


def test_states_not_yet_visited_are_blank():
    show = learning("q-learning", gym.make("CliffWalking-v1", max_episode_steps=4), 100)
    with show.stage:
        assert np.array_equal(*with_and_without_overlay(show))
        show.advance()
        drawn, bare = with_and_without_overlay(show)
    cell = drawn.shape[1] // 12
    marked = (drawn != bare)[: 4 * cell].reshape(4, cell, 12, cell, 3).any(axis=(1, 3, 4))
    assert np.array_equal(marked.ravel(), show.live.loop.visits.any(axis=1))


def test_the_caption_gives_the_greedy_return_and_the_ceiling():
    show = learning("q-learning", gym.make(MAZE), 3000)
    while show.live.loop.episode < 3000:
        show.advance()
    assert show.status == ["after 3,000 of 3,000 episodes", "greedy return 210.0, ceiling 210.0"]


def test_the_overlay_follows_the_phase():
    env = custom(["S....", "....G"], patrols=[[(0, 2), (0, 4)]])
    always_right = np.zeros(env.observation_space.n, int)
    two_turns = always_right.copy()
    two_turns[[5, 10 + 6]] = 2  # in phase 0 and in phase 1

    def frames(policy):
        with (show := Playback(policy, Walk(env, 0), rollouts=1, overlay=True)).stage:
            show.advance()
            return np.array([show.frame(progress)[:192] for progress in (0.5, 1)])

    differs = (frames(always_right) != frames(two_turns)).reshape(2, 2, 96, 5, 96, 3)
    assert [np.flatnonzero(each).tolist() for each in differs.any(axis=(2, 4, 5))] == [[5], [6]]


def test_hints_lead_past_the_patrols_to_the_ceiling():
    game = Game(Problem(custom(["A..G", "....", "S..."], patrols=[[(1, 1), (1, 0)]])), 0)
    with game.stage:
        while not game.walk.over:
            game.press("h")
            game.frame()
            game.press(MOVE_NAMES[game.hint])
    assert game.returns == [game.ceiling]
