import gymnasium as gym
import numpy as np
import pytest
from matplotlib.quiver import Quiver
from support import custom

import squirrel_gym as sg
from squirrel_gym.envs.grids import Layer, grid_of
from squirrel_gym.mdp.problem import Problem
from squirrel_gym.reports.audit import findings
from squirrel_gym.reports.policy_text import policy_texts

MAZE, PATROLS = ["A...G", ".....", "S...."], [[(1, 1), (1, 3)]]


def guarded():
    """Every step costs, so there is just one best route."""
    return custom(MAZE, patrols=PATROLS, rewards={"closer": -1, "away": -1})


def titles(figure):
    return [axes.get_title() for axes in figure.axes if axes.get_title()]


def test_panels_follow_the_route_through_its_phases():
    env = guarded()
    best = sg.solve(env)
    figure = sg.plots.policy_map(best, env)
    assert titles(figure)[:3] == [
        "phase 0, no acorn eaten",
        "phase 1, no acorn eaten",
        "phase 2, eaten: (0, 0)",
    ]
    cells = [state % 15 for state in sg.rollout(best, env).states]
    steps = [axes.lines[0].get_xydata() @ (1, 5) for axes in figure.axes[:6]]
    assert np.array_equal(steps, np.transpose([cells[:-1], cells[1:]]))


def test_a_phase_and_a_set_of_acorns_can_be_picked():
    env = guarded()
    best = sg.solve(env)
    figure = sg.plots.policy_map(best, env, layer=1, phase=3)
    assert titles(figure) == ["phase 3, eaten: (0, 0)"]
    arrows = [each for each in figure.axes[0].collections if isinstance(each, Quiver)]
    cells = {5 * y + x for each in arrows for x, y in zip(each.X, each.Y, strict=True)}
    assert set(range(15)) - cells == {4, 7}  # home, and the hunter on its way back
    assert f"{best.values[(3 * 2 + 1) * 15]:.3g}" == figure.axes[0].texts[0].get_text()
    assert titles(sg.plots.action_values(best, env, phase=1)) == [
        "phase 1, no acorn eaten",
        "phase 1, eaten: (0, 0)",
    ]
    with pytest.raises(ValueError, match="phase"):
        sg.plots.policy_map(best, env, phase=4)


@pytest.mark.parametrize("picked", [{}, {"phase": 2}, {"layer": 1}, {"layer": 1, "phase": 2}])
def test_visits_are_added_up_over_what_is_not_picked(picked):
    run = sg.train("q-learning", env := guarded(), episodes=20, engine="stepwise")
    visits = run.visits.reshape(4, 2, -1)[picked.get("phase", slice(None))]
    expected = visits[..., picked.get("layer", slice(None)), :].sum()
    texts = sg.plots.state_visits(run, env, **picked).axes[0].texts
    assert sum(float(text.get_text()) for text in texts) == expected > 0


def test_a_patrols_cell_is_acted_in_only_if_the_squirrel_lives_on():
    for ends in (True, False):
        env = custom("S.A.G", patrols=[[(0, 1), (0, 2)]], hunters_end_episode=ends)
        grid = grid_of(Problem(env))
        assert grid.acting_cells(Layer(0, 1)).tolist() == [True, True, not ends, True, False]
        assert grid.final_states()[grid.states.encode(2, 0, 1)] == ends


def test_maps_show_rewards_wind_and_a_route_from_each_start():
    tiles = {"+": {"like": "G", "reward": 1.5}, "^": {"like": ".", "push": [-1, 0]}}
    env = custom(["S.+", "S^."], tiles=tiles, rewards={"closer": -1})
    figure = sg.plots.policy_map(sg.solve(env), env)
    axes = figure.axes[0]
    assert [text.get_text() for text in axes.texts if text.get_gid() == "reward"] == ["+1.5"]
    assert [line.get_xydata()[0].tolist() for line in axes.lines] == [[0, 0], [0, 1]]
    assert figure.legends[0].texts[-1].get_text() == "wind, one cell each"


def test_the_policy_as_text():
    def texts(env):
        return policy_texts(grid_of(problem := Problem(env)), problem, sg.solve(env).policy)

    moves, first, *_ = texts(guarded())
    assert moves.startswith("Moves from (2, 0), on the likeliest route: ↑ ↑ → → → →\n")
    name, _, middle, bottom = first.split("\n")
    assert (name, middle[3:5], bottom[:2]) == ("phase 0, no acorn eaten", "P ", "@↑")
    assert [row[-2:] for row in texts(gym.make("SquirrelMaze-4x3-v0"))[0].split("\n")[1:3]] == [
        "+ ",
        "- ",
    ]


def test_a_loop_is_told_once_however_long_the_patrols_take():
    env = custom(["SA#....", "G##...."], patrols=[[(0, 3), (0, 6)]], regrow_acorns=True)
    assert findings(Problem(env), sg.solve(env)) == [
        "The best policy never ends the episode. "
        "It farms the loop (0, 0) -> (0, 1) -> (0, 0), which pays 60.00 every 2 steps."
    ]
