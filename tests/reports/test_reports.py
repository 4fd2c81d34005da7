import csv
import json
from html.parser import HTMLParser

import gymnasium as gym
import numpy as np
import pytest
from matplotlib.quiver import Quiver
from PIL import Image
from support import custom

import squirrel_gym as sg
from squirrel_gym.numerals import number

NASTY = '=1+1 <script>alert("$x^$")</script>'


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    out = tmp_path_factory.mktemp("study")
    spec = {
        "title": NASTY,
        "agents": [{"name": "q-learning", "label": NASTY}, "random"],
        "envs": [{"id": "FrozenLake-v1", "label": f"../{NASTY}"}],
        "settings": {"alpha": [0.1, 0.5], "gamma": [0.5, 0.9, 0.99]},
        "seeds": 3,
        "episodes": 2000,
    }
    return sg.study(spec, out), out


def test_the_page_stands_alone_and_names_stay_text(study):
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed((study[1] / "report.html").read_text(encoding="utf-8"))
    assert not {"script", "link"} & {tag for tag, _ in tags} and NASTY in texts
    images = [attributes["src"] for tag, attributes in tags if tag == "img"]
    assert len(images) == 8 and all(source.startswith("data:image/png") for source in images)
    sections = ["Conclusions", "Results", "Plots", "How to repeat it"]
    assert [text for text in texts if text in sections] == sections
    assert [Image.open(path).width for path in study[1].glob("plots/*.png")] == [704] * 8


def test_exports(study):
    results, out = study
    rows = list(csv.DictReader((out / "results.csv").read_text(encoding="utf-8").splitlines()))
    assert rows[0]["agent"] == f"'{NASTY}"
    assert [float(row["mean_return"]) for row in rows] == [
        row["mean_return"] for row in results.rows
    ]
    assert json.loads((out / "results.json").read_text())["rows"] == results.rows


def test_a_studys_plots_show_its_numbers(study):
    results = study[0]
    means = [summary["mean_return"] for summary in results.summary]
    heat = sg.plots.sweep_heat_map(results).axes[0].images[0].get_array()
    assert np.asarray(heat) == pytest.approx(np.reshape(means[:6], (2, 3)))
    *lines, ceiling = sg.plots.greedy_returns(results).axes[0].lines
    assert [line.get_ydata()[-1] for line in lines] == pytest.approx(means)
    assert ceiling.get_ydata()[0] == pytest.approx(0.744190, abs=1e-6)


def test_a_runs_plots_show_its_numbers():
    run = sg.train("q-learning", "SquirrelMaze-v0", checkpoints=10)
    assert (
        sg.plots.training_returns(run).axes[0].lines[0].get_ydata()[-1] == run.returns[-200:].mean()
    )
    assert sg.plots.epsilon_schedule(run).axes[0].lines[0].get_ydata()[-1] == 0.1
    assert np.array_equal(sg.plots.q_table(run).axes[0].images[0].get_array(), run.q)
    assert sg.plots.test_returns(run).axes[0].lines[0].get_xdata()[0] == 210
    with pytest.raises(sg.plots.NothingToPlot, match="checkpoints"):
        sg.plots.greedy_returns(sg.train("q-learning", "SquirrelMaze-v0"))


@pytest.mark.parametrize(
    "env, direction, n_wrong",
    [
        (custom(["S...G", "..H.."]), 1, 2),
        (gym.make("FrozenLake-v1", desc=["SFFFG", "FFHFF"], is_slippery=False), -1, 8),
    ],
)
def test_arrows_point_the_envs_way_and_wrong_ones_are_red(env, direction, n_wrong):
    axes = sg.plots.policy_map([0] * 10, env).axes[0]
    (arrows,) = (each for each in axes.collections if isinstance(each, Quiver))
    places = set(zip(arrows.Y.tolist(), arrows.X.tolist(), strict=True))
    assert places == {(row, col) for row in range(2) for col in range(5)} - {(0, 4), (1, 2)}
    assert set(np.sign(arrows.U)) == {direction} and not arrows.V.any()
    red = [colour[0] > 0.8 > colour[1] for colour in arrows.get_facecolor()]
    assert sum(red) == n_wrong


@pytest.mark.parametrize("policy, n_wrong", [([0, 0, 2, 0], 2), ([2, 2, 2, 0], 0)])
def test_with_gamma_1_a_policy_that_never_arrives_is_red(policy, n_wrong):
    lake = gym.make("FrozenLake-v1", desc=["SFFG"], is_slippery=False)
    axes = sg.plots.policy_map(policy, lake, gamma=1).axes[0]
    (arrows,) = (each for each in axes.collections if isinstance(each, Quiver))
    assert sum(colour[0] > 0.8 > colour[1] for colour in arrows.get_facecolor()) == n_wrong


def test_numbers_keep_four_digits():
    values = 0.7401649, 153.7133, -13, 1234567.8, 0.00001234, 0
    assert list(map(number, values)) == [
        "0.7402",
        "153.7",
        "-13.00",
        "1234567.8",
        "1.234e-05",
        "0.000",
    ]
