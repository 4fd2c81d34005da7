from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
from matplotlib.collections import EllipseCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.quiver import Quiver
from support import custom

import squirrel_gym as sg
from squirrel_gym.mdp.problem import Problem
from squirrel_gym.reports.shapes import lay_out

UP, DOWN, RIGHT, LEFT = MOVES = [(-1, 0), (1, 0), (0, 1), (0, -1)]
KINGS = [*MOVES, (1, 1), (1, -1), (-1, 1), (-1, -1)]
LAKE, MAZE, CLIFF = "FrozenLake-v1", "SquirrelMaze-v0", "CliffWalking-v1"


def gridworld(rows, cols, ends, moves=MOVES, wind=None, start=1):
    def outcome(state, down, right):
        row, col = divmod(state, cols)
        row = np.clip(row + down - (wind[col] if wind else 0), 0, rows - 1)
        after = int(row * cols + np.clip(col + right, 0, cols - 1))
        return (1.0, state, 0.0, True) if state in ends else (1.0, after, -1.0, after in ends)

    table = [[[outcome(state, *move)] for move in moves] for state in range(rows * cols)]
    return sg.TableEnv(table, start)


def arrows(figure, red=False):
    """For each (row, col), the directions of its arrows."""
    found = {}
    for each in figure.axes[0].collections:
        if isinstance(each, Quiver):
            for x, y, u, v, colour in zip(
                each.X, each.Y, each.U, each.V, each.get_facecolor(), strict=True
            ):
                if colour[0] > 0.8 or not red:
                    found.setdefault((y, x), set()).add((np.sign(v), np.sign(u)))
    return found


def legend(figure):
    return [text.get_text() for each in figure.legends for text in each.texts]


def route(figure):
    return [(y, x) for line in figure.axes[0].lines for x, y in line.get_xydata().tolist()]


def texts(figure):
    return [text.get_text() for text in figure.axes[0].texts]


def test_every_kind_of_policy_gives_the_same_arrows():
    best = sg.solve(LAKE)
    expected = arrows(sg.plots.policy_map(best.policy, LAKE))
    assert len(expected) == 11 and expected[0, 0] == {LEFT}
    for policy in (sg.greedy_policy(best.q), dict(enumerate(best.policy)), best.policy.item):
        figure = sg.plots.policy_map(policy, LAKE)
        assert arrows(figure) == expected and legend(figure) == ["likeliest route"]
        assert "0.542" in texts(figure)
    assert route(figure) == [(0, 0), (1, 0), (2, 0), (2, 1), (3, 1), (3, 2), (3, 3)]


def test_action_values_and_returns_take_any_policy():
    best = sg.solve(MAZE)
    for policy in (best, sg.greedy_policy(best.q)):
        assert np.array_equal(sg.plots.q_table(policy).axes[0].images[0].get_array(), best.q)
    assert sg.plots.test_returns(best, MAZE, 3).axes[0].lines[0].get_xdata()[0] == 210
    with pytest.raises(sg.plots.NothingToPlot, match="greedy_policy"):
        sg.plots.q_table(best.q)


def test_sutton_and_bartos_figure_4_1():
    env = gridworld(4, 4, {0, 15})
    figure = sg.plots.policy_map(sg.solve(env, 1), env, shape=(4, 4))
    drawn = arrows(figure)
    assert (drawn[0, 1], drawn[0, 3], drawn[1, 2]) == ({LEFT}, {LEFT, DOWN}, set(MOVES))
    assert len(drawn) == 14 and not arrows(figure, red=True)
    figure = sg.plots.policy_map(np.full((16, 4), 0.25), env, shape=(4, 4), gamma=1)
    assert texts(figure)[1:8] == ["-14", "-20", "-22", "-14", "-18", "-20", "-20"]
    assert arrows(figure, red=True)[0, 1] == {UP, DOWN, RIGHT}


@pytest.mark.parametrize(
    "env, shape, moves",
    [
        (sg.TableEnv(gym.make(LAKE).unwrapped.P), (4, 4), [LEFT, DOWN, RIGHT, UP]),
        (sg.TableEnv(gym.make(CLIFF).unwrapped.P, 36), (4, 12), [UP, RIGHT, DOWN, LEFT]),
        (gridworld(7, 10, {37}, wind=[0, 0, 0, 1, 1, 1, 2, 2, 1, 0]), (7, 10), MOVES),
        (gridworld(3, 3, {8}, KINGS), (3, 3), KINGS),
        (gridworld(3, 3, {8}, [RIGHT, DOWN]), (3, 3), [RIGHT, DOWN]),
        (gridworld(4, 12, {47}), (12, 4), [(0, 0)] * 4),  # the wrong shape
    ],
)
def test_directions_are_read_from_the_table(env, shape, moves):
    assert lay_out(Problem(env), shape).grid.moves == tuple(moves)


class Room(gym.Env):
    observation_space, action_space = gym.spaces.MultiDiscrete([2, 3]), gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        self.row = self.col = 0
        return np.array([0, 0]), {}

    def step(self, action):
        self.row, self.col = min(self.row + action, 1), min(self.col + 1 - action, 2)
        return np.array([self.row, self.col]), -1.0, (self.row, self.col) == (1, 2), False, {}


def test_an_env_with_no_table_is_tabulated():
    for env in (Room(), sg.tabulate(Room())):
        figure = sg.plots.policy_map([0, 0, 1, 0, 0, 0], env, shape=(2, 3))
        assert arrows(figure)[0, 2] == {DOWN} and route(figure) == [(0, 0), (0, 1), (0, 2), (1, 2)]
    with pytest.raises(sg.plots.NothingToPlot, match="shape="):
        sg.plots.policy_map([0] * 6, Room())
    with pytest.raises(ValueError, match="9 cells, but Room has 6 states"):
        sg.plots.policy_map([0] * 6, Room(), shape=(3, 3))


def test_actions_with_no_clear_direction_are_numbers_unless_moves_are_given():
    env = sg.TableEnv.from_arrays(np.full((4, 2, 4), 0.25), np.zeros((4, 2)))
    figure = sg.plots.policy_map([1, 0, 0, 1], env, shape=(2, 2))
    numbers = [text.get_text() for text in figure.axes[0].texts if text.get_gid() == "action"]
    assert numbers == ["1", "0", "0", "1"] and not arrows(figure)
    figure = sg.plots.policy_map([1, 0, 0, 1], env, shape=(2, 2), moves=["left", (1, 0)])
    assert (arrows(figure)[0, 0], arrows(figure)[0, 1]) == ({DOWN}, {LEFT})
    with pytest.raises(ValueError, match="each of the 2 actions"):
        sg.plots.policy_map([0] * 4, env, shape=(2, 2), moves=["left", "aloft"])


def test_states_that_were_never_visited_are_blank():
    run = sg.train("q-learning", CLIFF, episodes=1)
    visits = np.zeros_like(run.visits)
    visits[[24, 36], 0] = 5, 7
    run = replace(run, visits=visits)
    figure = sg.plots.policy_map(run)
    assert set(arrows(figure)) == {(2, 0), (3, 0)} and "never visited" in legend(figure)
    assert "The cliff" in texts(figure)
    assert not any(isinstance(each, EllipseCollection) for each in figure.axes[0].collections)
    assert texts(sg.plots.state_visits(run))[-2:] == ["5", "7"]


@pytest.mark.parametrize("initial", [0.0, 5.0])
def test_rows_that_were_never_updated_are_blank(initial):
    q = np.full((16, 4), initial)
    q[14, 2] = 0.5
    figure = sg.plots.policy_map(sg.greedy_policy(q), LAKE)
    assert set(arrows(figure)) == {(3, 2)} and "never updated" in legend(figure)


def test_mistakes_are_judged_for_the_policys_own_gamma():
    hasty = sg.solve(LAKE, 0.5)
    assert not arrows(sg.plots.policy_map(hasty, LAKE), red=True)
    assert not arrows(sg.plots.policy_map(hasty.policy, LAKE, gamma=0.5), red=True)
    assert "not optimal for gamma 0.99" in legend(sg.plots.policy_map(hasty.policy, LAKE))


def test_each_triangle_lies_on_its_actions_side():
    env, q = custom(["SG"]), [[1.0, 2.0, 3.0, 4.0], [0.0] * 4]  # right, left, up, down
    axes = sg.plots.action_values(sg.greedy_policy(q), env).axes[0]
    sides = {text.get_text(): tuple(np.sign(text.get_position())[::-1]) for text in axes.texts}
    assert sides == {"1": RIGHT, "2": LEFT, "3": UP, "4": DOWN}
    (triangles,) = (each for each in axes.collections if isinstance(each, PolyCollection))
    middles = [path.vertices[:3].mean(axis=0)[::-1] for path in triangles.get_paths()]
    assert np.sign(middles).tolist() == np.array([RIGHT, LEFT, UP, DOWN]).tolist()
    assert (np.diff(triangles.get_facecolor()[:, 0]) < 0).all()


def test_visits_are_bars_where_there_is_no_map():
    run = sg.train("q-learning", gridworld(2, 2, {0}), episodes=5)
    bars = sg.plots.state_visits(run).axes[0].patches
    assert [bar.get_height() for bar in bars] == run.visits.sum(axis=1).tolist()


def test_layers_go_to_the_axes_that_are_given():
    best, panels = sg.solve(MAZE), Figure().subplots(1, 3)
    sg.plots.policy_map(best, MAZE, panels[:2])
    sg.plots.policy_map(best, MAZE, panels[2], layer=1)
    names = [axes.get_title().splitlines()[-1] for axes in panels]
    assert names == ["no acorn eaten", "eaten: (2, 1)", "eaten: (0, 0)"]
    with pytest.raises(ValueError, match="layer"):
        sg.plots.policy_map(best, MAZE, layer=4)


def test_a_route_that_loops_is_closed():
    env = gridworld(2, 3, {5}, start=0)
    figure = sg.plots.policy_map([2, 1, 0, 0, 3, 0], env, shape=(2, 3))
    assert route(figure) == [(0, 0), (0, 1), (1, 1), (1, 0), (0, 0)]
