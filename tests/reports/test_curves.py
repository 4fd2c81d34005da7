from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
from support import Plain

import squirrel_gym as sg
from squirrel_gym.reports.showing import as_png
from squirrel_gym.reports.sweeps import agents_to_map

LAKE, HALVING = "FrozenLake-v1", "exp:1,0.01,0.5"


def drawn(source):
    return sg.plots.epsilon_schedule(source).axes[0].lines


def reason(plot, source, **options):
    with pytest.raises(sg.plots.NothingToPlot) as caught:
        plot(source, **options)
    return str(caught.value)


@pytest.mark.parametrize("epsilon", [HALVING, sg.Schedule.parse(HALVING)])
def test_epsilon_is_drawn_from_the_first_episode(epsilon, tmp_path):
    run = sg.train("q-learning", LAKE, episodes=1000, checkpoints=20, epsilon=epsilon)
    assert len(run.checkpoints) == 20 and run.checkpoints[0, [0, 3]].tolist() == [3, 0.25]
    run.save(tmp_path / "run.npz")
    results = sg.compare(["random", "q-learning"], LAKE, seeds=2, episodes=1000, epsilon=epsilon)
    for source in (run, sg.load(tmp_path / "run.npz"), results):
        (line,) = drawn(source)
        assert line.get_xydata()[:3].tolist() == [[1, 1], [2, 0.5], [3, 0.25]]
        assert line.get_xydata()[-1].tolist() == [1000, 0.01]


def test_each_setup_of_a_sweep_has_its_own_schedule():
    results = sg.compare("sarsa", LAKE, seeds=1, episodes=100, epsilon=["linear:0.8,0,50%", 0.3])
    falling, flat = (line.get_ydata() for line in drawn(results))
    assert falling[[0, 25, 50]] == pytest.approx([0.8, 0.4, 0]) and set(flat) == {0.3}


def test_a_setting_that_the_agent_did_not_follow_is_not_drawn():
    class OwnDecay(Plain):
        def __init__(self, n_states, n_actions, rng, *, epsilon=1.0, floor=0.25):
            super().__init__(n_states, n_actions, rng)
            self.epsilon, self.floor = epsilon, floor

        def start_episode(self, episode, episodes):
            self.epsilon = max(self.floor, self.epsilon / 2)

    run = sg.train(OwnDecay, LAKE, episodes=100, checkpoints=2)
    (line,) = drawn(run)
    assert np.array_equal(line.get_xydata(), run.checkpoints[:, [0, 3]])
    assert line.get_marker() == "o"
    softmax = sg.train("q-learning", LAKE, episodes=100, checkpoints=5, temperature=1)
    assert not drawn(softmax)[0].get_ydata().any()


@pytest.mark.parametrize("checkpoints", [0, 20])
def test_checkpoints_are_not_advised_where_scores_are_sampled(checkpoints):
    sizes = {"episodes": 20, "checkpoints": checkpoints}
    for source, cause in [
        (sg.train("q-learning", "Blackjack-v1", **sizes), "BlackjackEnv"),
        (sg.train("q-learning", gym.Wrapper(gym.make(LAKE)), **sizes), "wrapped in Wrapper"),
        (sg.compare("q-learning", "Blackjack-v1", seeds=1, **sizes), "Blackjack-v1"),
    ]:
        text = reason(sg.plots.greedy_returns, source)
        assert "sampled" in text and cause in text and "checkpoints=" not in text


def test_checkpoints_are_advised_where_they_would_help():
    for source in (
        sg.train("q-learning", LAKE, episodes=20, engine="stepwise"),
        sg.compare("q-learning", LAKE, seeds=1, episodes=20, checkpoints=0),
    ):
        for plot in (sg.plots.greedy_returns, sg.plots.epsilon_schedule):
            assert reason(plot, source).endswith("train with checkpoints=20")


def test_an_agent_without_epsilon_is_named():
    text = reason(sg.plots.epsilon_schedule, sg.train("random", LAKE, episodes=20, checkpoints=5))
    assert "no number `epsilon` on random" in text and "checkpoints=" not in text
    text = reason(sg.plots.epsilon_schedule, sg.train("random", LAKE, episodes=20))
    assert "no setting of random" in text


@pytest.mark.filterwarnings("ignore:.*failed")
def test_a_heat_map_says_what_it_lacks():
    class Broken(sg.ValueAgent):
        def learn(self, *step):
            raise RuntimeError("broken")

    sweep = {"seeds": 1, "episodes": 5, "alpha": [0.1, 0.2]}
    heat_map = sg.plots.sweep_heat_map
    failed = sg.compare(Broken, LAKE, gamma=[0.5, 0.9], **sweep)
    assert reason(heat_map, failed) == f"no run of Broken finished on {LAKE}"
    assert "exactly two" in reason(heat_map, sg.compare("sarsa", LAKE, **sweep))
    assert "one run" in reason(heat_map, sg.train("sarsa", LAKE, episodes=5))


@pytest.fixture(scope="module")
def seeds():
    return [sg.train("sarsa", LAKE, episodes=n, seed=n, checkpoints=4) for n in (40, 40, 60)]


def labels(figure):
    return [text.get_text() for text in figure.legends[0].texts]


def test_a_window_is_a_moving_average(seeds):
    run = seeds[2]
    (line,) = sg.plots.episode_lengths(run, window=7).axes[0].lines
    assert line.get_xdata().tolist() == list(range(7, 61))
    assert line.get_ydata() == pytest.approx(np.convolve(run.lengths, np.ones(7) / 7, "valid"))
    (line,) = sg.plots.episode_lengths(run, window=1000).axes[0].lines
    assert line.get_xydata().tolist() == [[60, run.lengths.mean()]]
    with pytest.raises(ValueError, match="window"):
        sg.plots.training_returns(run, window=0)


def test_seeds_of_unequal_length_share_a_line_and_a_band(seeds):
    figure = sg.plots.episode_lengths({"$mine^$": seeds}, window=1)
    (line,), (_,) = figure.axes[0].lines, figure.axes[0].collections
    together = np.mean([run.lengths[:40] for run in seeds], axis=0)
    assert line.get_ydata() == pytest.approx([*together, *seeds[2].lengths[40:]])
    assert labels(figure) == ["$mine^$"] and as_png(figure)
    *_, ceiling = sg.plots.greedy_returns({"mine": seeds}).axes[0].lines
    assert ceiling.get_ydata()[0] == pytest.approx(0.744190, abs=1e-6)


def test_labels_say_what_differs_and_no_run_is_dropped():
    runs = [sg.train("sarsa", LAKE, episodes=5, alpha=n / 10) for n in range(1, 11)]
    figure = sg.plots.training_returns(runs)
    assert labels(figure) == [f"sarsa (alpha={n / 10})" for n in range(1, 11)]
    assert len({tuple(line.get_color()) for line in figure.axes[0].lines}) == 10
    assert labels(sg.plots.training_returns([runs[0], replace(runs[0], seed=3)])) == [
        "sarsa (seed 0)",
        "sarsa (seed 3)",
    ]
    rival = sg.train("double-q", LAKE, episodes=5)
    assert labels(sg.plots.training_returns([runs[0], rival])) == ["sarsa", "double-q"]
    with pytest.raises(TypeError, match="list or dict of runs"):
        sg.plots.training_returns(runs[0].returns)


def test_a_studys_lengths_come_from_its_checkpoints():
    results = sg.compare("sarsa", LAKE, seeds=1, episodes=40, checkpoints=2)
    lengths = sg.train("sarsa", LAKE, episodes=40).lengths
    (line,) = sg.plots.episode_lengths(results).axes[0].lines
    assert line.get_ydata() == pytest.approx([lengths[:10].mean(), lengths[10:].mean()])


def test_the_step_limit_is_an_axis_of_the_heat_map():
    env = {"id": "SquirrelMaze-classic-v0", "step_limit": [12, 15, 20]}
    results = sg.compare("sarsa", env, seeds=1, episodes=30, epsilon=[0.1, 0.9])
    axes = sg.plots.sweep_heat_map(results, "SquirrelMaze-classic-v0").axes[0]
    means = {(row["step_limit"], row["epsilon"]): row["mean_return"] for row in results.rows}
    expected = [[means[limit, epsilon] for epsilon in (0.1, 0.9)] for limit in (12, 15, 20)]
    assert axes.images[0].get_array().tolist() == expected and axes.get_ylabel() == "step limit"
    turned = sg.plots.sweep_heat_map(results, over=("epsilon", "step_limit")).axes[0]
    assert turned.images[0].get_array().T.tolist() == expected
    envs = [summary["env"] for summary in results.summary[::2]]
    assert [agents_to_map(results, env) for env in envs] == [["sarsa"], [], []]
