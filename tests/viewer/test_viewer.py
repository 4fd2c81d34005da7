import gymnasium as gym
import numpy as np
import pytest
from PIL import Image, ImageSequence
from support import UP

import squirrel_gym as sg
from squirrel_gym.mdp.problem import Problem
from squirrel_gym.render.canvas import pygame
from squirrel_gym.viewer import playback
from squirrel_gym.viewer.playback import Playback
from squirrel_gym.viewer.playing import Game
from squirrel_gym.viewer.walk import Walk


def drawn(env_id, **options):
    return Problem(gym.make(env_id, render_mode="rgb_array", **options))


def show(env_id="SquirrelMaze-v0", **options):
    return Playback(sg.solve(env_id), Walk(drawn(env_id).env, seed=0), **options)


def type_keys(*names):
    pygame.display.init()
    for name in names:
        pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=pygame.key.key_code(name)))


@pytest.mark.parametrize(
    "problem, ceiling",
    [
        (drawn("SquirrelMaze-v0"), 210),
        (drawn("SquirrelMaze-v0", max_episode_steps=6), 170),
        (drawn("CliffWalking-v1"), -13),
    ],
)
def test_following_the_hints_reaches_the_ceiling(problem, ceiling):
    game = Game(problem, seed=0)
    keys = {(0, 1): "right", (0, -1): "left", (-1, 0): "up", (1, 0): "down"}
    game.stage.restart()
    while not game.walk.over:
        game.press("h")
        game.press(keys[game.stage.grid.moves[game.hint]])
    assert game.returns == [ceiling] == [game.ceiling]


def test_playing_in_the_window():
    game = Game(drawn("SquirrelMaze-v0"), seed=0)
    type_keys("right", "right", "right", "up", "r", "up", "h", "q")
    game.in_window()
    assert (game.returns, game.walk.state, game.hint) == (
        [-30],
        8,
        UP,
    )  # an acorn pays most if entered going away


def test_watching_in_the_window():
    watched = show(rollouts=2, speed=64)
    watched.in_window()
    assert watched.walk.returns == [210, 210]
    watched = show(rollouts=2)
    type_keys("n", "n", "-", "o", "q")
    watched.in_window()
    assert (watched.walk.steps, watched.paused, watched.speed, watched.overlay) == (
        2,
        True,
        1.5,
        True,
    )


def test_the_overlay_follows_the_acorns():
    watched = show(rollouts=1, overlay=True)
    watched.stage.restart()

    def corner():  # the squirrel does not come near it in the first steps
        return watched.frame(1)[96:192, 288:].copy()

    before = corner()
    watched.advance()
    assert np.array_equal(corner(), before)
    while watched.walk.state < 16:  # until an acorn is eaten
        watched.advance()
    assert not np.array_equal(corner(), before)


@pytest.mark.filterwarnings("ignore:there is no overlay")
@pytest.mark.parametrize("env_id", ["SquirrelMaze-v0", "FrozenLake-v1", "Taxi-v4"])
def test_a_gif_shows_what_the_window_would(env_id, tmp_path):
    watched = show(env_id, rollouts=1, overlay=True)
    (tmp_path / "film.gif").write_bytes(watched.to_gif())
    with Image.open(tmp_path / "film.gif") as film:
        assert film.n_frames > 5 and watched.finished
        film.seek(film.n_frames - 1)
        assert np.abs(np.asarray(film.convert("RGB"), int) - watched.frame(1)).mean() < 5


@pytest.mark.parametrize("env_id", ["SquirrelMaze-v0", "CliffWalking-v1"])
@pytest.mark.parametrize("speed", [0.25, 3, 7, 24, 50, 64])
def test_a_gif_plays_at_the_speed_asked_for(env_id, speed, tmp_path):
    watched = show(env_id, rollouts=2, speed=speed)
    (tmp_path / "film.gif").write_bytes(watched.to_gif())
    with Image.open(tmp_path / "film.gif") as film:
        delays = [frame.info["duration"] for frame in ImageSequence.Iterator(film)]
        assert np.abs(np.asarray(film.convert("RGB"), int) - watched.frame(1)).mean() < 5
    # A step takes a beat and an ending three. A maze's last move is shown before its ending.
    beats = 2 * (watched.walk.steps + 3)
    assert beats <= (sum(delays) + 5) / 1000 * speed <= beats + 2
    assert min(delays) >= 20  # browsers slow down anything shorter


@pytest.mark.parametrize("speed", [24, 64])
def test_the_window_plays_at_the_speed_asked_for(speed, clock, monkeypatch):
    monkeypatch.setattr(playback, "time", clock)
    watched = show(rollouts=3, speed=speed)
    watched.in_window()
    assert clock.now == pytest.approx(3 * (watched.walk.steps + 3) / speed, abs=0.04)
