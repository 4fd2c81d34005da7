from concurrent.futures import ThreadPoolExecutor

import nbclient
import nbformat
import pytest
from matplotlib.figure import Figure

import squirrel_gym as sg
from squirrel_gym.reports.gallery import galleries

PLOTS = [getattr(sg.plots, name) for name in sg.plots.__all__ if name.islower()]


@pytest.fixture(scope="module")
def run():
    return sg.train("sarsa", "FrozenLake-v1", episodes=20, checkpoints=2)


@pytest.fixture
def plt():
    import matplotlib.pyplot as plt

    plt.switch_backend("agg")
    plt.close("all")
    yield plt
    plt.close("all")


def test_every_plot_keeps_to_the_axes_that_it_is_given():
    sweep = {"alpha": [0.1, 0.5], "gamma": [0.5, 0.9]}
    results = sg.compare("sarsa", "FrozenLake-v1", seeds=1, episodes=20, **sweep)
    for plot in PLOTS:
        figure = Figure()
        other, axes = figure.subplots(1, 2)
        place = other.get_position().bounds
        assert plot(results, ax=axes) is figure and axes.get_title() and axes.has_data()
        assert not (figure.legends or figure.get_suptitle() or other.has_data())
        assert other.get_position().bounds == place


def test_pyplot_gets_a_users_figures_but_not_those_of_reports_or_threads(plt, run):
    assert len(galleries(run, [None])[0]) == 7
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(sg.plots.q_table, run).result().axes
    assert plt.get_fignums() == []
    assert sg.plots.q_table(run) is plt.gcf() and len(plt.get_fignums()) == 1


def test_saved_figures_neither_pile_up_nor_catch_the_users_drawing(plt, run, tmp_path, monkeypatch):
    monkeypatch.setattr(Figure, "savefig", lambda *args, **options: None)
    for _ in range(12):
        (saved := sg.plots.training_returns(run)).savefig(tmp_path / "curve.png")
    assert len(plt.get_fignums()) == 8 and plt.fignum_exists(saved.number)
    (line,) = plt.plot([1, 2])
    sg.plots.training_returns(run).savefig(tmp_path / "curve.png")
    assert plt.gcf() is line.figure and len(line.axes.lines) == 1


def test_a_notebook_shows_each_figure_once():
    cells = {
        "import squirrel_gym as sg; policy = sg.greedy_policy([[0, 1]])": 0,
        "sg.plots.q_table(policy)": 1,
        "for _ in range(2): sg.plots.q_table(policy)": 2,
        "import matplotlib.pyplot as plt; sg.plots.q_table(policy, ax=plt.gca())": 1,
        "sg.plots.q_table(policy); plt.show()": 1,
    }
    notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, cells)])
    nbclient.execute(notebook)
    shown = [sum("image/png" in out.get("data", {}) for out in c.outputs) for c in notebook.cells]
    assert shown == list(cells.values())
