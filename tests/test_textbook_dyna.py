import runpy
from pathlib import Path

import matplotlib.pyplot as plt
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
