"""Plots of policies that count steps, on a corridor whose answers can be worked out by hand."""

import gymnasium as gym
import numpy as np
import pytest
from matplotlib.quiver import Quiver

import squirrel_gym as sg
from squirrel_gym.mdp.problem import Problem
from squirrel_gym.mdp.sampling import sample_episodes
from squirrel_gym.reports.gallery import galleries
from squirrel_gym.studies.caller import left_as_given

CLASSIC, LAKE = "SquirrelMaze-classic-stoch-v0", "FrozenLake-v1"
LEFT, RIGHT = 0, 1
MAP = {"shape": (1, 5), "moves": ["left", "right"]}


def corridor(step_limit=3):
    """Left pays 1 in cell 0, and right pays 10 in cell 2. Three steps cannot act beyond cell 2."""
    paid = {(0, LEFT): 1.0, (2, RIGHT): 10.0}
    table = [
        [[(1.0, min(max(s + 2 * a - 1, 0), 4), paid.get((s, a), 0.0), False)] for a in (0, 1)]
        for s in range(5)
    ]
    return sg.TableEnv(table, step_limit=step_limit)


class Planner:
    """It is told its action values."""

    def __init__(self, n_states, n_actions, rng):
        self.q = sg.solve(LAKE, 1, horizon=100).q

    def act(self, state):
        return int(self.q[0, state].argmax())

    def learn(self, state, action, reward, next_state, terminated, truncated):
        pass

    def policy(self):
        return self.q.argmax(axis=2)


def red_cells(figure):
    quivers = [q for axes in figure.axes for q in axes.collections if isinstance(q, Quiver)]
    assert quivers
    return {x for q in quivers for x, c in zip(q.X, q.get_facecolor(), strict=True) if c[0] > 0.8}


def written(figure, gid=None):
    texts = figure.axes[0].texts
    return [text.get_text() for text in texts if text.get_gid() == gid and text.get_text() != "S"]


def route(figure):
    return [x for line in figure.axes[0].lines for x in line.get_xdata()]


def test_each_cell_is_shown_when_the_policy_is_there():
    policy = np.array([[LEFT] * 5, [RIGHT] * 5, [RIGHT] * 5])  # in cells 0, 0 and 1; never in 2
    figure = sg.plots.policy_map(policy, corridor(), **MAP)
    assert figure.get_suptitle() == "The policy, each cell at its likeliest step"
    assert written(figure, "step") == ["0", "2", "2"] and written(figure) == ["1", "0", "10"]
    assert red_cells(figure) == {0} and route(figure) == [0, 0, 1, 2]
    assert "out of reach" in [text.get_text() for text in figure.legends[0].texts]


def test_mistakes_are_judged_by_the_steps_that_remain():
    right = np.full((3, 5), RIGHT)  # with no limit, this is best in cells 0 to 2
    figures = [sg.plots.policy_map(right, corridor(), step=step, **MAP) for step in range(3)]
    assert [0 in red_cells(figure) for figure in figures] == [False, True, True]
    assert written(figures[1]) == ["0", "10", "10", "0", "0"]
    assert figures[1].get_suptitle().endswith("at step 1") and route(figures[1]) == [1, 2, 3]


def test_the_best_policy_has_no_mistakes_and_the_stationary_optimum_has_some():
    best = sg.solve(CLASSIC, 1, horizon=10)
    for policy, step in (best, None), (best.policy, None), (sg.greedy_policy(best.q), 4):
        assert not red_cells(sg.plots.policy_map(policy, CLASSIC, step=step))
    stationary = np.tile(sg.solve(CLASSIC).policy, (10, 1))
    assert red_cells(sg.plots.policy_map(stationary, CLASSIC, step=4))
    earned = written(sg.plots.action_values(best.policy, CLASSIC))
    assert sorted(earned) == sorted(written(sg.plots.action_values(best, CLASSIC)))


def test_the_q_table_of_a_step():
    best = sg.solve(corridor(), 1, horizon=3)
    for source in best, sg.greedy_policy(best.q):
        shown = sg.plots.q_table(source, step=2).axes[0].images[0].get_array()
        assert shown.tolist() == [[1, 0], [0, 0], [0, 10], [0, 0], [0, 0]]
    shown = sg.plots.q_table(best, corridor()).axes[0].images[0].get_array()
    assert shown.tolist() == [[3, 10], [1, 10], [0, 10], [None] * 2, [None] * 2]


def test_among_patrols_a_step_has_its_phase_and_one_squirrel():
    env = gym.make("SquirrelMaze-patrol-v0")
    best = sg.solve(env, 1, horizon=env.spec.max_episode_steps)
    figure = sg.plots.policy_map(best, env, step=11)
    assert figure.axes[0].get_title().startswith("phase 3") and not red_cells(figure)


def test_a_saved_run_and_a_stored_study_have_their_pictures(tmp_path):
    sg.train(Planner, LAKE, episodes=20).save(tmp_path / "run.npz")
    run = sg.load(tmp_path / "run.npz")
    assert "one for each of 100 steps" in repr(run)
    assert not red_cells(sg.plots.policy_map(run, LAKE))
    assert {"policy-map", "q-table", "test-returns"} <= {
        each.name for each in galleries(run, [None])[0]
    }
    sg.compare([Planner], LAKE, episodes=20, seeds=1, workers=1, out=tmp_path / "study")
    results = sg.load(tmp_path / "study")
    assert not red_cells(sg.plots.policy_map(results, step=99))
    assert sg.plots.q_table(results).get_suptitle().endswith("likeliest step")


@pytest.mark.parametrize(
    ("policy", "step", "message"),
    [
        (np.zeros((3, 5), int), 3, "step must be .* 0 to 2"),
        (np.zeros((3, 5), int), -1, "step must be"),
        (np.zeros(5, int), 0, "step= is for a policy that counts steps"),
        (np.zeros((4, 5), int), None, "each of the env's 3 steps"),
        (sg.greedy_policy(np.zeros((4, 5, 2))), None, "is for 4 steps, but the step limit .* 3"),
        (sg.solve(corridor(), 1, horizon=2), None, "is for 2 steps, but the step limit .* 3"),
    ],
)
def test_wrong_input(policy, step, message):
    with pytest.raises(ValueError, match=message):
        sg.plots.policy_map(policy, corridor(), step=step, **MAP)


@pytest.mark.parametrize("wrap", [lambda env: env, gym.wrappers.RecordEpisodeStatistics])
def test_a_study_can_step_an_env_that_was_tabulated_with_a_step_counter(wrap):
    class Counting(gym.Env):
        observation_space, action_space = gym.spaces.Discrete(1), gym.spaces.Discrete(2)

        def reset(self, *, seed=None, options=None):
            self.steps, self.total = 0, 0
            return 0, {}

        def step(self, action):
            self.steps, self.total = self.steps + 1, self.total + 1
            return 0, 1.0, False, self.steps >= 3, {}

    env = wrap(sg.tabulate(Counting()))
    with left_as_given(Problem(env)) as lent:
        assert sample_episodes([0], lent, 1, seed=0)[0].total_reward == 3
