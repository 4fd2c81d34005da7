import contextlib
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import time

import gymnasium as gym
import pandas as pd
import pytest
from distributed import LocalCluster
from support import ROOT, python

import squirrel_gym as sg
from squirrel_agents import QLearning
from squirrel_gym.reports import folder

AGENT = """import os, pathlib, time, numpy as np

class Agent:
    def __init__(self, n_states, n_actions, rng, *, fate="", flag=""):
        self.rng, self.shape, self.fate, self.flag = rng, (n_states, n_actions), fate, flag
        self.unlucky = rng.bit_generator.seed_seq.entropy == 3

    def act(self, state):
        if self.unlucky and self.fate == "raise":
            raise RuntimeError("bad luck")
        while self.unlucky and self.fate == "wait" and not os.path.exists(self.flag):
            time.sleep(0.02)
        if self.unlucky and self.fate == "die" and not os.path.exists(self.flag):
            self.flag and pathlib.Path(self.flag).touch()
            os._exit(1)
        return int(self.rng.integers(self.shape[1]))

    def learn(self, *step):
        pass

    def policy(self):
        return np.full(self.shape[0], 0)
"""
SMALL = {"envs": ["SquirrelMaze-stoch-v0", "FrozenLake-v1"], "seeds": 6, "episodes": 40}


@pytest.fixture
def agent(tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "MOST_ENVS_PLOTTED", 0)  # plots have tests of their own
    (tmp_path / "agent.py").write_text(AGENT)
    return f"{tmp_path}/agent.py:Agent"


def untimed(results):
    return [row | {"seconds": None} for row in results.rows]


def test_rows_are_what_train_and_evaluate_give():
    results = sg.compare(["q-learning", "sarsa"], **SMALL, alpha=0.2)
    frame = pd.DataFrame(results.rows)
    assert (
        frame.shape[0] == 24
        and frame["mean_return"].dtype == float
        and set(frame["alpha"]) == {0.2}
    )
    for row in results.rows[::5]:
        run = sg.train(row["agent"], row["env"], episodes=40, seed=row["seed"], alpha=0.2)
        score = sg.evaluate(run.policy, row["env"])
        assert (row["mean_return"], row["success_rate"], row["steps"]) == (
            score.mean_return,
            score.success_rate,
            run.steps,
        )


def test_a_local_subclass_stays_compiled_in_a_worker():
    @sg.compiled(boundscheck=False)
    class Local(QLearning):
        pass

    rows = sg.compare(Local, "FrozenLake-v1", seeds=1, episodes=1).rows
    assert rows[0]["engine"] == "compiled"


def test_rows_do_not_depend_on_the_workers_even_if_one_is_killed(agent, tmp_path):
    wrapped = gym.wrappers.NormalizeReward(gym.make("SquirrelMaze-v0", max_episode_steps=3))
    options = SMALL | {
        "envs": ["FrozenLake-v1", wrapped],
        "fate": "die",
        "flag": str(tmp_path / "died"),
    }

    def rows(**how):
        results = sg.compare(["q-learning", agent], **options, **how)
        (tmp_path / "died").unlink()  # which shows that a worker did die
        assert results.failed == 0
        return untimed(results)

    expected = rows(workers=1)
    assert rows(workers=2) == expected
    local = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster:
        assert rows(scheduler=cluster.scheduler_address) == expected


@pytest.mark.parametrize(
    "fate, reason", [("raise", "bad luck (agent.py, line 10)"), ("die", "worker died")]
)
def test_a_failed_run_is_recorded_and_the_others_finish(agent, fate, reason, command):
    words = "--agent", agent, "--env", "FrozenLake-v1", "--episodes", 5, "--set", f"fate={fate}"
    status, out, _ = command("compare", *words, "--out", "out")
    assert status == 1 and "10 new, 0 reused, 1 failed" in out and reason in out
    rows = pd.read_csv("out/results.csv")
    assert rows[rows["error"].notna()]["seed"].tolist() == [3] and rows["mean_return"].count() == 9


def test_only_what_is_new_or_changed_runs(agent, tmp_path):
    def counts(agents=("q-learning", agent), **changes):
        results = sg.compare(agents, **SMALL | changes, out=tmp_path / "out")
        return results.ran, results.reused

    assert counts() == (24, 0)
    assert counts() == counts(gamma=0.99) == (0, 24)
    assert counts(seeds=7) == (4, 24)
    assert counts(gamma=0.5) == (12, 12)
    assert counts(episodes=41) == (24, 0)
    assert counts(envs=[{"id": "FrozenLake-v1", "step_limit": 99}, "FrozenLake-v1"]) == (12, 12)
    (tmp_path / "agent.py").write_text(AGENT.replace("[0], 0)", "[0], 1)"))
    assert counts() == (12, 12)
    for factor, expected in ((2, (6, 0)), (2, (0, 6)), (3, (6, 0))):
        env = gym.make("SquirrelMaze-v0", max_episode_steps=1)
        assert (
            counts("random", envs=gym.wrappers.TransformReward(env, lambda r, k=factor: k * r))
            == expected
        )


def test_a_changed_maze_file_or_notebook_class_is_not_reused(agent, tmp_path):
    envs = [{"id": "SquirrelMaze-custom-v0", "args": {"maze_file": tmp_path / "maze.txt"}}]
    for maze, action, expected in (("S.G", 0, 20), ("SAG", 0, 60), ("SAG", 1, -10_000)):
        (tmp_path / "maze.txt").write_text(maze)
        cell = {"__name__": "__main__", "ACTION": action}
        exec(AGENT.replace("[0], 0)", "[0], ACTION)"), cell)
        results = sg.compare(cell["Agent"], envs, seeds=1, episodes=1, out=tmp_path / "out")
        assert results.rows[0]["mean_return"] == expected


def test_a_worker_follows_a_notebooks_constant_back_and_forth():
    cell = {"__name__": "__main__"}
    exec(AGENT.replace("[0], 0)", "[0], ACTION)"), cell)
    for cell["ACTION"], expected in ((0, -30), (1, -200), (0, -30)):
        results = sg.compare(cell["Agent"], "SquirrelMaze-v0", seeds=1, episodes=1, workers=1)
        assert results.rows[0]["mean_return"] == expected


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_a_killed_study_resumes_and_two_commands_can_share_its_folder(agent, tmp_path):
    (tmp_path / "study.toml").write_text(
        'agents = "agent.py:Agent"\nenvs = "FrozenLake-v1"\nseeds = 12\nepisodes = 9\n'
        f'settings = {{ fate = "wait", flag = "{tmp_path}/go" }}\n'
    )
    line = [
        sys.executable,
        "-m",
        "squirrel_gym",
        "study",
        "study.toml",
        "--out",
        "out",
        "--workers",
        "2",
    ]
    store = tmp_path / "out/study.sqlite"

    def query(text):
        with contextlib.suppress(sqlite3.Error), contextlib.closing(sqlite3.connect(store)) as db:
            return db.execute(text).fetchone()[0]

    with subprocess.Popen(line, cwd=tmp_path, start_new_session=True) as first:
        while first.poll() is None and not (store.exists() and query("SELECT count(*) FROM runs")):
            time.sleep(0.05)
        os.killpg(first.pid, signal.SIGKILL)
    assert 0 < query("SELECT count(*) FROM runs") < 12
    (tmp_path / "go").touch()
    both = [subprocess.Popen(line, cwd=tmp_path) for _ in range(2)]
    assert [process.wait(120) for process in both] == [0, 0]
    resumed = sg.study(tmp_path / "study.toml", tmp_path / "out")
    assert resumed.ran == 0 and query("PRAGMA integrity_check") == "ok"
    assert untimed(resumed) == untimed(sg.study(tmp_path / "study.toml"))


def test_a_script_needs_no_main_guard(tmp_path):
    script = (
        f'{AGENT}\nimport squirrel_gym as sg\nprint(sg.compare(Agent, "FrozenLake-v1", episodes=2))'
    )
    (tmp_path / "script.py").write_text(script)
    assert python(tmp_path / "script.py").stdout.startswith(
        "Results of 'Comparison': 10 runs, 0 failed\n"
    )


def test_files_in_the_way_are_kept(agent, tmp_path):
    (tmp_path / "report.html").write_text("my notes")
    with pytest.warns(UserWarning, match="report.1.html"):
        sg.compare(agent, **SMALL, out=tmp_path)
    assert (tmp_path / "report.1.html").read_text() == "my notes"
    assert sg.compare(agent, **SMALL | {"seeds": 7}, out=tmp_path).kept == []
    wider = (tmp_path / "results.csv").read_text()
    assert len(sg.compare(agent, **SMALL, out=tmp_path).kept) == 3
    assert (tmp_path / "results.1.csv").read_text() == wider


@pytest.mark.parametrize(
    "damage, message",
    [
        ("PRAGMA user_version = 2", "version 2"),
        ("PRAGMA application_id = 1", "other program"),
        (None, "not a database"),
    ],
)
def test_a_store_that_is_not_ours_is_left_alone(tmp_path, damage, message):
    path = shutil.copy(ROOT / "tests/data/study-v1.sqlite", tmp_path / "study.sqlite")
    with contextlib.closing(sqlite3.connect(path)) as db:
        db.execute(damage) if damage else path.write_text("some other file, and long enough" * 9)
    before = path.read_bytes()
    with pytest.raises(ValueError, match=message):
        sg.compare("random", "FrozenLake-v1", out=tmp_path)
    assert path.read_bytes() == before


def test_format_version_1_opens_and_keeps_its_runs(agent, tmp_path):
    path = shutil.copy(ROOT / "tests/data/study-v1.sqlite", tmp_path / "study.sqlite")
    sg.compare(agent, "FrozenLake-v1", seeds=1, episodes=1, out=tmp_path)
    with contextlib.closing(sqlite3.connect(path)) as db:
        query = "SELECT json_extract(facts, '$.mean_return') FROM runs ORDER BY 1"
        assert db.execute(query).fetchall() == [(0,), (210,), (210,)]
