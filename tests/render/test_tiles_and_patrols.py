import numpy as np
import pytest
from support import LEFT, RIGHT, UP, custom

from squirrel_gym.render.motion import carried_through, is_caught

COAT, FUR = (0x6A, 0x35, 0xA8), (0xD9, 0x69, 0x2A)


def after(actions, maze, render_mode="rgb_array", **options):
    env = custom(maze, render_mode=render_mode, **options).unwrapped
    env.reset(seed=0)
    for action in actions:
        env.step(action)
    return env


def whereabouts(env, colour, progress):
    """The mean (row, col) of a colour, in cells."""
    painter = env.renderer.painter
    is_it = np.abs(painter.frame(env.scene, progress) - np.array(colour)).max(axis=2) < 6
    return (np.argwhere(is_it).mean(axis=0) - (0, painter.board.left)) / painter.tile - 0.5


def cell_picture(env, col):
    painter = env.renderer.painter
    left = painter.board.left + col * painter.tile
    return env.render()[: painter.tile, left : left + painter.tile].tobytes()


def test_a_patrol_walks_smoothly_even_while_the_squirrel_bumps():
    env = after([LEFT], "S...G", patrols=[[(0, 3), (0, 1)]])
    columns = [whereabouts(env, COAT, progress)[1] for progress in (0, 0.5, 1)]
    assert columns == pytest.approx([3, 2.5, 2], abs=0.15)
    assert whereabouts(env, FUR, 0.5)[0] == pytest.approx(whereabouts(env, FUR, 1)[0], abs=0.02)


def test_a_patrol_faces_its_way_and_leaves_a_trail():
    there, back = (after([LEFT] * n, "S....G", patrols=[[(0, 1), (0, 3)]]) for n in (1, 3))
    assert cell_picture(there, 2) != cell_picture(back, 2)
    plain = after([], "S....G")
    same = [cell_picture(there, col) == cell_picture(plain, col) for col in (1, 3, 4)]
    assert same == [False, False, True]


@pytest.mark.parametrize(
    "first, actions, caught",
    [(2, [RIGHT], True), (3, [RIGHT, RIGHT], True), (3, [RIGHT], False), (1, [], False)],
)
def test_a_meeting_on_one_cell_or_by_a_swap_is_a_catch(first, actions, caught):
    env = after(actions, "S...G", patrols=[[(0, first), (0, 0)]])
    assert is_caught(env.dynamics, env.scene) == caught


def test_the_squirrel_hops_and_is_then_carried_vertically_first():
    env = after([RIGHT], ["...G", "s..."], tiles={"s": {"like": "S", "push": [-1, 1]}})
    assert carried_through(env.dynamics, env.scene) == [5, 1, 2]
    places = [whereabouts(env, FUR, progress) for progress in (0, 0.5, 0.75, 1)]
    assert np.allclose(places - places[0], [(0, 0), (0, 1), (-1, 1), (-1, 2)], atol=0.05)


def test_each_push_and_reward_has_its_own_picture():
    extras = [{"push": push} for push in ([0, 1], [0, -1], [0, 2], [0, 4], [0, 5], [1, 1])]
    extras += [{"reward": 1}, {"reward": 2}, {"reward": 0}, {}]
    envs = [after([], "StG", tiles={"t": {"like": ".", **extra}}) for extra in extras]
    assert len({cell_picture(env, 1) for env in envs}) == len(extras)


def test_an_eaten_acorn_loses_its_label_but_keeps_its_wind():
    wind = {"like": ".", "push": [-1, 0]}
    eaten = after([RIGHT, LEFT], "StG", tiles={"t": wind | {"like": "A", "reward": 3}})
    assert cell_picture(eaten, 1) == cell_picture(after([], "StG", tiles={"t": wind}), 1)


def test_cells_of_two_pixels_still_show_tiles_and_patrols():
    tiles = {"t": {"like": ".", "push": [1, 1], "reward": 1}}
    env = after([UP], "St" + "." * 400 + "G", tiles=tiles, patrols=[[(0, 200), (0, 210)]])
    assert cell_picture(env, 1) != cell_picture(env, 101)
    assert whereabouts(env, COAT, 1)[1] == pytest.approx(201, abs=1)


def test_text_has_the_maps_own_characters_and_the_patrols():
    env = after([RIGHT], "S~...G", "ansi", tiles={"~": "."}, patrols=[[(0, 4), (0, 2)]])
    assert env.render().startswith("S @ . P . G\n")
    tiles = {"P": "S", ".": "A"}
    env = after([RIGHT, LEFT], "P...G", "ansi", tiles=tiles, patrols=[[(0, 3)]])
    assert env.render().startswith("@   . & G\n")
