import json
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from support import ROOT, Plain, python

import squirrel_gym as sg
from squirrel_gym.reports import folder
from squirrel_gym.reports.figures import as_png

PLOTS = [getattr(sg.plots, name) for name in sg.plots.__all__ if name.islower()]
SMALL = {"seeds": 2, "episodes": 20, "out": "out"}
OVERALL = Path("out/plots/overall.png")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def no_plots(monkeypatch):
    monkeypatch.setattr(folder, "MOST_ENVS_PLOTTED", 0)


def files():
    return {path: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}


def test_a_loaded_study_is_the_one_that_ran_plots_included(no_plots):
    class Bounded(Plain):
        def __init__(self, *sizes, bounds=(0, 1), rule=None, alpha=0.2):
            super().__init__(*sizes, alpha=alpha)

    agents = [Bounded, {"name": "sarsa", "settings": {"epsilon": sg.Schedule.parse("exp:1,0,0.9")}}]
    envs = {"id": "SquirrelMaze-custom-v0", "args": {"maze": sg.generate_maze(4, 4, seed=1)}}
    ran = sg.compare(agents, envs, **SMALL, alpha=[0.5, 1], bounds=[(0, 1), (0, 2)], rule=abs)
    before, loaded = files(), sg.load("out")
    assert loaded.to_json() == ran.to_json() and loaded.to_csv() == ran.to_csv() and loaded.sweeps
    assert (loaded.ran, loaded.reused, loaded.earlier) == (0, ran.ran, [])
    for plot in PLOTS:
        assert as_png(plot(loaded)) == as_png(plot(ran)), plot.__name__
    assert sg.load("out/study.sqlite").rows == ran.rows and files() == before


OWN_CODE = """
import gymnasium as gym, squirrel_gym as sg
from gymnasium.envs.toy_text import FrozenLakeEnv

class Lake(FrozenLakeEnv):
    def step(self, action):
        state, reward, *rest = super().step(action)
        return state, reward - 1, *rest

class Agent(sg.ValueAgent):
    def learn(self, state, action, reward, *rest):
        self.q[state, action] += reward

sg.compare(Agent, Lake(), seeds=2, episodes=9, out="out")
"""


def test_a_report_is_written_again_without_the_users_code(command):
    python("-c", OWN_CODE)
    before = files()
    Path("out/report.html").unlink()
    status, out, _ = command("report", "out")
    assert status == 0 and "0 new, 2 reused" in out and "Agent has a mean return" in out
    assert Path("out/report.html").read_text(encoding="utf-8").count("<img") == 5
    changed = {path.name for path, data in files().items() if data != before[path]}
    # Without the env, the table's actions have no arrows.
    assert changed <= {"1-Lake-q-table.png", "report.html", "study.sqlite"}
    with pytest.raises(sg.plots.NothingToPlot, match="cannot be made again"):
        sg.plots.policy_map(sg.load("out"))


def test_an_env_that_is_made_again_is_checked_before_it_is_stepped(no_plots):
    env = gym.make("FrozenLake-v1")
    env.unwrapped.P[0] = {action: [(1.0, 15, 5.0, True)] for action in range(4)}
    sg.compare("q-learning", env, **SMALL)
    (line,) = sg.plots.test_returns(sg.load("out")).axes[0].lines
    assert line.get_xdata()[0] == 5
    assert "unknown" in sg.plots.policy_map(sg.load("out")).legends[0].texts[0].get_text()
    with pytest.raises(sg.plots.NothingToPlot, match="cannot be made again"):
        sg.plots.test_returns(sg.load("out"), episodes=500)


def test_earlier_studies_stay_within_reach(no_plots):
    first = sg.compare("sarsa", "FrozenLake-v1", **SMALL)
    sg.compare("random", "FrozenLake-v1", **SMALL)
    last = sg.compare("random", "FrozenLake-v1", **SMALL | {"seeds": 3})
    loaded = sg.load("out")
    assert [each.rows for each in (loaded, *loaded.earlier)] == [last.rows, first.rows]


def test_a_study_that_was_cut_off_gives_what_it_has(no_plots):
    sg.compare(["sarsa", "random"], "FrozenLake-v1", **SMALL, alpha=[0.1, 0.2])
    with closing(sqlite3.connect("out/study.sqlite")) as db, db:
        db.execute("DELETE FROM runs WHERE seed > 0 OR rowid = 1")
    with pytest.warns(sg.TrainingWarning, match="cut off after [23] of its 6 runs"):
        results = sg.report("out")
    assert len(json.loads(Path("out/results.json").read_text())["rows"]) == len(results.rows) > 1


def test_a_folder_of_the_first_release_opens_whole(no_plots, command):
    shutil.unpack_archive(ROOT / "tests/data/study-v1.zip", "out")
    written, before = json.loads(Path("out/results.json").read_text()), files()

    def check(results):
        for name in ("rows", "retest_rows"):
            rows = [
                {k: v for k, v in row.items() if k != "regret"} for row in getattr(results, name)
            ]
            assert rows == written[name]
        means = [[each["mean_return"] for each in s] for s in (results.summary, written["summary"])]
        assert means[0] == means[1] and len(results.sweeps) == len(written["sweeps"]) == 2
        assert (
            results.plan.title == "Steps & <sizes>" and "'Steps & <sizes>'" in results.plan.recipe
        )

    check(loaded := sg.load("out"))
    assert [(row["agent"], row["episodes"]) for row in loaded.earlier[0].rows] == [("sarsa", 7)] * 2
    # The random agent leads, and has no values. That release stored no visits.
    lacking = "action_values", "q_table", "state_visits"
    assert all(plot(loaded).axes for plot in PLOTS if plot.__name__ not in lacking)
    assert sg.plots.policy_map(loaded.earlier[0]).axes and sg.plots.q_table(loaded.earlier[0]).axes
    assert files() == before
    assert command("report", "out")[0] == 0 and files().keys() - before.keys() == {OVERALL}
    sg.compare("random", "FrozenLake-v1", **SMALL)
    check(sg.load("out").earlier[0])


def test_a_store_of_the_first_release_opens_without_the_files_beside_it():
    shutil.unpack_archive(ROOT / "tests/data/study-v1.zip", "out")
    written = json.loads(Path("out/results.json").read_text())
    loaded = sg.load(shutil.copy("out/study.sqlite", "."))
    for name in ("agent", "seed", "alpha", "epsilon", "mean_return", "steps"):
        assert [row[name] for row in loaded.rows] == [row[name] for row in written["rows"]]
    assert loaded.rows[0]["env"] == "FrozenLake-v1 (is_slippery=False)"
    with closing(sqlite3.connect("study.sqlite")) as db, db:  # as if it had never finished
        db.execute("DELETE FROM files")
        (count,) = db.execute("SELECT count(*) FROM runs").fetchone()
    loaded = sg.load("study.sqlite")
    assert sum(len(each.rows) for each in (loaded, *loaded.earlier)) == count


def test_load_takes_a_runs_folder_and_names_what_is_missing(command):
    run = sg.train("random", "FrozenLake-v1", episodes=3)
    run.save("one/run.npz")
    assert np.array_equal(sg.load("one").lengths, run.lengths)
    Path("empty").mkdir()
    for name in ("empty", "absent"):
        status, _, error = command("report", name)
        assert status == 1 and f"{name}: it is no folder with a study.sqlite" in error
    assert not Path("absent").exists() and not [*Path("empty").iterdir()]


def test_loading_imports_nothing_that_the_store_names(no_plots):
    sg.compare("random", "FrozenLake-v1", **SMALL)
    with closing(sqlite3.connect("out/study.sqlite")) as db, db:
        db.execute("""UPDATE studies SET facts = replace(facts, '"id": "', '"id": "this:')""")
    with pytest.raises(sg.plots.NothingToPlot):
        sg.plots.policy_map(sg.load("out"))
    assert "this" not in sys.modules
