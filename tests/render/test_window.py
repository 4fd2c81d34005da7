import ctypes
import struct
import sys

import gymnasium as gym
import numpy as np
import pytest
from support import LEFT, RIGHT, python

from squirrel_gym.render import window as windows
from squirrel_gym.render.canvas import pygame


@pytest.fixture
def env(clock, monkeypatch):
    monkeypatch.setattr(windows, "time", clock)
    with gym.make("SquirrelMaze-v0", render_mode="human") as env:
        env.reset()
        pygame.event.clear()
        yield env
    if pygame.display.get_init():
        pygame.event.clear()


def window_of(env):
    return env.unwrapped.renderer._window


def test_the_window_shows_the_frame(env):
    env.step(RIGHT)
    shown = pygame.surfarray.array3d(window_of(env)._screen.to_surface()).swapaxes(0, 1)
    assert np.array_equal(shown, env.unwrapped.renderer.painter.frame(env.unwrapped.scene))


def test_the_programs_own_events_are_left_for_it(env):
    kinds = [pygame.KEYDOWN, pygame.USEREVENT, pygame.KEYUP, pygame.WINDOWCLOSE]
    for kind in kinds:
        pygame.event.post(pygame.event.Event(kind, key=pygame.K_LEFT, window=None))
    env.step(RIGHT), env.render(), env.reset()
    assert [event.type for event in pygame.event.get() if event.type in kinds] == kinds
    assert not window_of(env).closed


def test_quit_closes_the_window_but_no_later_one_and_reaches_the_program(env):
    pygame.event.post(pygame.event.Event(pygame.QUIT))
    env.step(RIGHT)
    with gym.make("SquirrelMaze-v0", render_mode="human") as later:
        later.reset(), later.step(RIGHT)
        assert window_of(env).closed and not window_of(later).closed
    assert len(pygame.event.get(pygame.QUIT)) == 1


@pytest.mark.parametrize("fps, seconds", [(None, 2.5), (100, 0.1), (25, 0.4), (1, 10), (0, 0)])
def test_render_fps_sets_the_pace(env, clock, fps, seconds):
    if fps is not None:
        env.metadata["render_fps"] = fps
    start = clock.now
    for _ in range(10):
        env.step(LEFT), env.render()
    assert clock.now - start == pytest.approx(seconds)
    assert gym.make("SquirrelMaze-v0").metadata["render_fps"] == 4


def test_render_fps_sets_the_pace_of_a_vector_env(env, clock):
    envs = gym.make_vec("SquirrelMaze-v0", 2, render_mode="human")
    envs.metadata["render_fps"], start = 50, clock.now
    envs.reset(), envs.step([LEFT, LEFT]), envs.close()
    assert clock.now - start == pytest.approx(2 / 50)


@pytest.mark.parametrize("stop", ["pygame.quit()", "pygame.display.quit()"])
def test_windows_outlive_the_display(stop):
    code = f"""if True:
        import gymnasium as gym, pygame, squirrel_gym
        envs = [gym.make("SquirrelMaze-v0", render_mode="human") for _ in range(3)]
        for _ in range(5):
            for env in envs:
                env.metadata["render_fps"] = 0
                env.reset(), env.step(0)
            {stop}
            envs[0].close()
    """
    python("-c", code)


@pytest.mark.skipif(sys.platform == "win32", reason="SDL cannot be reached through pygame's DLL")
def test_the_close_button_as_the_system_reports_it(env):
    def report(what):  # pygame queues these differently from the events that it posts itself
        event = struct.pack("IIIB43x", 0x200, 0, window_of(env)._window.id, what)
        assert ctypes.CDLL(pygame.base.__file__).SDL_PushEvent(event) == 1
        env.render()

    moved, close = 4, 14
    report(moved)
    assert not window_of(env).closed
    assert pygame.WINDOWMOVED in [event.type for event in pygame.event.get()]
    report(close)
    assert window_of(env).closed
