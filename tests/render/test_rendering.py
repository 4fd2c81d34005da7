import gymnasium as gym
import numpy as np
import pytest
from support import LEFT, RIGHT, UP, custom, python

from squirrel_gym.render.canvas import pygame
from squirrel_gym.render.scene import Scene


def changed_cells(env, first, second):
    painter = env.unwrapped.renderer.painter
    board, tile = painter.board, painter.tile
    pixels = np.argwhere((first != second)[: board.bottom, board.left : board.right].any(axis=2))
    return set(map(tuple, (pixels // tile).tolist()))


def test_a_wide_map_is_drawn_wide_and_an_eaten_acorn_is_gone():
    env = custom([".....", "S.A.G"], render_mode="rgb_array")
    env.reset()
    start = env.render()
    assert start.shape == (2 * 96 + 48, 5 * 96, 3) and start.dtype == np.uint8
    env.step(RIGHT)
    assert changed_cells(env, start, env.render()) == {(1, 0), (1, 1)}
    env.step(RIGHT), env.step(UP)
    assert changed_cells(env, start, env.render()) == {(1, 0), (1, 2), (0, 2)}
    assert (start[-48:] != env.render()[-48:]).any()


def test_a_slip_shows_and_a_move_is_animated():
    env = gym.make("SquirrelMaze-v0", render_mode="rgb_array")
    painter = env.unwrapped.renderer.painter
    meant = Scene(13, 1, 10, 10, 12, RIGHT, RIGHT)
    assert changed_cells(env, painter.frame(meant), painter.frame(meant._replace(action=UP))) >= {
        (3, 0)
    }
    assert len({painter.frame(meant, progress).tobytes() for progress in (0, 0.3, 0.6, 1)}) == 4


def test_text():
    env = custom("SAG", render_mode="ansi")
    env.reset(), env.step(RIGHT), env.step(LEFT)
    assert env.render() == "@ . G\nstep 2  return 40  reward -10\n"
    assert Scene(0, action=UP, move=LEFT).slip == "chose up, slipped left"


def test_a_very_wide_map_still_shows():
    env = custom("S" + "." * 511 + "G", render_mode="rgb_array")
    env.reset()
    row = env.render()[0]
    assert len(row) == 1026 and tuple(row[-1]) != tuple(row[500])


@pytest.mark.parametrize("mode", ["rgb_array", "human"])
def test_closing_one_env_leaves_the_others_drawing(mode):
    first, second = (gym.make("SquirrelMaze-v0", render_mode=mode) for _ in range(2))
    lake = gym.make("FrozenLake-v1", render_mode="rgb_array")
    for env in (first, second, lake):
        env.reset(), env.render()
    first.close(), lake.close()  # the lake calls pygame.quit()
    first.reset(), first.step(RIGHT), second.step(RIGHT)
    assert np.array_equal(first.render(), second.render())
    if mode == "human":
        assert all(
            env.unwrapped.renderer._window._window.size == (384, 432) for env in (first, second)
        )
    first.close(), second.close()


def test_the_close_button_closes_only_its_own_window():
    envs = [gym.make("SquirrelMaze-v0", render_mode="human") for _ in range(2)]
    windows = [env.reset() and env.unwrapped.renderer._window for env in envs]
    pygame.event.post(pygame.event.Event(pygame.WINDOWCLOSE, window=windows[0]._window))
    envs[1].render()
    assert [window.closed for window in windows] == [True, False]
    assert envs[0].step(RIGHT)[0] == 13
    envs[1].close()


def test_with_no_display_frames_work_and_a_window_suggests_a_gif():
    code = """if True:
        import os, gymnasium as gym, pygame, squirrel_gym
        os.environ.pop("SDL_VIDEODRIVER")
        env = gym.make("SquirrelMaze-v0", render_mode="rgb_array")
        env.reset()
        print(env.render().shape, pygame.display.get_init())
        pygame.display.get_driver = lambda: "offscreen"  # as it is with no screen, on any system
        gym.make("SquirrelMaze-v0", render_mode="human").reset()
    """
    done = python("-c", code, check=False)
    assert "(432, 384, 3) False" in done.stdout and "--gif" in done.stderr
