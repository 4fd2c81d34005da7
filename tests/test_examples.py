import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import nbclient
import nbformat
import numpy as np
import pytest
from support import ROOT

import squirrel_gym as sg

FOLDER = ROOT / "examples/textbook"


@pytest.fixture
def draw(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(FOLDER)

    def run_example(name):
        plt.switch_backend("agg")
        variables = runpy.run_path(str(FOLDER / f"{name}.py"))
        assert Path(f"{name}.png").read_bytes().startswith(b"\x89PNG")
        return variables

    yield run_example
    plt.close("all")


def test_planning_finds_the_way_home_in_fewer_episodes(draw):
    example = draw("figure_8_2")
    assert sg.solve(example["env"], 0.95).values[18] == pytest.approx(0.95**13)
    steps = example["steps"]
    # The book reports about 25, 5 and 3 episodes.
    none, few, many = (np.argmax(steps[n] < 25) + 1 for n in (0, 5, 50))
    assert 20 <= none <= 35 and 4 <= few <= 7 and 2 <= many <= 4
    assert all(14 <= curve[-5:].mean() < 22 for curve in steps.values())


def test_both_agents_stall_at_the_new_wall_and_the_bonus_recovers_sooner(draw):
    rewards = draw("figure_8_4")["rewards"]
    for curve in rewards.values():
        before, stalled, at_last = (curve[t + 200] - curve[t] for t in (800, 1050, 2800))
        assert before > 10 and stalled < 2 and at_last > 7
    lead = rewards["Dyna-Q+"] - rewards["Dyna-Q"]
    assert 0 < lead[1000] < lead[2000] and lead[3000] > 15


def test_the_random_policys_values_are_the_books(draw):
    shown = draw("figure_4_1")["shown"]
    assert shown["k = 2"][:4].tolist() == [0, -1.75, -2, -2]
    assert shown["k = 10"][:4].round(1).tolist() == [0, -6.1, -8.4, -9.0]
    assert shown["k = ∞"][:8] == pytest.approx([0, -14, -20, -22, -14, -18, -20, -20])


def test_q_learning_finds_the_edge_of_the_cliff_but_sarsa_earns_more(draw):
    runs = draw("example_6_6")["runs"]
    exploring = {agent: np.mean([run.returns[-100:] for run in runs[agent]]) for agent in runs}
    greedy = {
        agent: np.median([sg.evaluate(run).mean_return for run in runs[agent]]) for agent in runs
    }
    assert exploring["sarsa"] > -32 and exploring["q-learning"] < -45
    assert greedy["q-learning"] == -13 > greedy["sarsa"]


@pytest.mark.parametrize("name, pictures", [("tour", 6), ("maze_assignment", 9)])
def test_a_notebook_is_stored_bare_and_runs_without_complaint(name, pictures, tmp_path):
    notebook = nbformat.read(ROOT / f"examples/{name}.ipynb", 4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in cells)
    nbclient.execute(notebook, cwd=tmp_path)
    outputs = [output for cell in cells for output in cell.outputs]
    assert not [output.text for output in outputs if "Warning" in output.get("text", "")]
    shown = (output.get("data", {}) for output in outputs)
    is_picture = ("<img" in data.get("text/html", "") or "image/png" in data for data in shown)
    assert sum(is_picture) == pictures
