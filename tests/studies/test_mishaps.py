"""Other programs, full disks and lost clusters."""

import csv
import errno
import io
import os
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from distributed import LocalCluster
from support import Plain, python

import squirrel_gym as sg
from squirrel_gym.mdp.making import as_problem
from squirrel_gym.reports import folder
from squirrel_gym.studies import database

SMALL = {"envs": "FrozenLake-v1", "seeds": 2, "episodes": 5, "out": "out"}
CLUSTER = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(folder, "MOST_ENVS_PLOTTED", 0)


def names(place="."):
    return [path.name for path in Path(place).iterdir()]


def test_runs_written_at_once_are_all_kept(monkeypatch):
    monkeypatch.setattr(folder, "galleries", lambda *_: [[]])
    runs = [sg.train("random", "FrozenLake-v1", episodes=2, seed=seed) for seed in range(8)]
    problem, together = as_problem("FrozenLake-v1"), threading.Barrier(8)

    def write(run, out):
        together.wait()
        folder.write_run(run, problem, out)

    for out in map(Path, "abcde"):
        out.mkdir()
        with ThreadPoolExecutor(8) as threads:
            list(threads.map(write, runs, [out] * 8))
        assert sorted(sg.load(path).seed for path in out.glob("run*.npz")) == [*range(8)]


def test_saves_of_one_file_at_once_all_succeed():
    run = sg.train("random", "FrozenLake-v1", episodes=2)
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(run.save, ["run.npz"] * 60))
    assert names() == ["run.npz"] and sg.load("run.npz").steps == run.steps


def test_what_a_killed_save_leaves_is_cleared_later():
    killed = "import os; os.fsync = lambda _: os._exit(1); from squirrel_gym import files\n"
    for name in ("run.npz", "old.npz", "busy.npz"):
        python("-c", f"{killed}files.write_atomically({name!r}, b'x')", check=False)
    Path(".mine.part").touch()
    for path in (*Path().glob(".old*"), ".mine.part"):
        os.utime(path, (0, 0))
    assert len(names()) == 4
    sg.train("random", "FrozenLake-v1", episodes=2).save("run.npz")
    assert sorted(name[:5] for name in names()) == [".busy", ".mine", "run.n"]


@pytest.mark.parametrize("edited", [False, True])
def test_a_locked_file_is_named_and_the_others_are_written(edited, command, monkeypatch):
    words = (
        "compare",
        "--agent",
        "random",
        "--env",
        "FrozenLake-v1",
        "--episodes",
        5,
        "--out",
        "out",
    )
    command(*words, "--seeds", 2)
    if edited:
        Path("out/results.csv").write_text("my sums")
    replace = os.replace

    def locked(source, target):
        if Path(target).name == "results.csv":
            raise PermissionError(errno.EACCES, "Permission denied", str(source))
        replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", locked)
        status, _, errors = command(*words, "--seeds", 3)
    assert status == 1 and "results.csv was not written" in errors and ".part" not in errors
    assert "3 seeds" in Path("out/report.html").read_text(encoding="utf-8")
    assert len(names("out")) == 4
    assert command("report", "out")[0] == 0
    assert len(Path("out/results.csv").read_text().splitlines()) == 4


def test_csv_text_has_no_blank_lines_on_windows():
    agents = [{"name": "random", "label": "one\rline"}]
    text = sg.compare(agents, **SMALL | {"out": None}).to_csv()
    rows = list(csv.reader(io.StringIO(text.replace("\n", "\r\n"), newline="")))
    assert [row[0] for row in rows] == ["agent", "one\rline", "one\rline"]


def test_plots_come_from_a_seed_that_finished():
    class Shaky(Plain):
        def __init__(self, n_states, n_actions, rng):
            super().__init__(n_states, n_actions, rng)
            assert rng.bit_generator.seed_seq.entropy != 0

    results = sg.compare(Shaky, **SMALL)
    q = sg.train(Shaky, "FrozenLake-v1", episodes=5, seed=1).q
    for each in (results, sg.load("out")):
        assert (
            each.failed == 1 and (sg.plots.q_table(each).axes[0].images[0].get_array() == q).all()
        )


def test_a_study_says_what_it_waits_for_and_then_goes_on(monkeypatch):
    monkeypatch.setattr(database, "_QUIET_SECONDS", 0)
    sg.compare("random", **SMALL)
    with closing(sqlite3.connect("out/study.sqlite")) as reader:
        cursor = reader.execute("SELECT * FROM runs")
        told = []
        monkeypatch.setattr(
            database.warnings, "warn", lambda text, **_: (told.append(text), cursor.close())
        )
        assert sg.compare("random", **SMALL | {"seeds": 3}).ran == 1
    assert "waiting for another program" in told[0] and "study.sqlite" in told[0]


@posix_only
def test_ctrl_c_ends_the_wait():
    sg.compare("random", **SMALL)
    code = (
        "import signal, sys; signal.signal(2, signal.default_int_handler)\n"
        "from squirrel_gym.studies import database; database._QUIET_SECONDS = 0\n"
        "from squirrel_gym.cli.main import main; sys.exit(main(['compare', '--out', 'out']))"
    )
    with closing(sqlite3.connect("out/study.sqlite")) as reader:
        cursor = reader.execute("SELECT * FROM runs")
        with subprocess.Popen([sys.executable, "-c", code], stderr=-1, text=True) as child:
            assert "waiting for" in child.stderr.readline()
            child.send_signal(signal.SIGINT)
            assert child.wait(60) == 130 and len(cursor.fetchall()) == 2


@pytest.mark.parametrize("missing", [1, 300, 4096, 10_000])
def test_a_store_cut_short_is_named_and_left_alone(missing):
    sg.compare("random", **SMALL)
    path = Path("out/study.sqlite")
    path.write_bytes(short := path.read_bytes()[:-missing])
    for use in (lambda: sg.load("out"), lambda: sg.compare("random", **SMALL)):
        with pytest.raises(ValueError, match="study.sqlite is damaged"):
            use()
    assert path.read_bytes() == short


@posix_only
def test_a_full_disk_is_named_and_finished_runs_are_kept():
    code = """if True:
        import resource, sys; resource.setrlimit(resource.RLIMIT_FSIZE, (90_000, -1))
        from squirrel_gym.cli.main import main
        sys.exit(main("compare --agent random --episodes 200 --seeds 99 --out out".split()))"""
    error = python("-c", code, check=False).stderr
    assert "study.sqlite: cannot write to it" in error and "disk may be full" in error
    assert sg.load("out").rows


class Waits(Plain):
    """Each run signs in, and then waits until `company` runs have."""

    def __init__(self, n_states, n_actions, rng, *, place, company):
        super().__init__(n_states, n_actions, rng)
        self.place, self.company = place, company
        self.seed = rng.bit_generator.seed_seq.entropy

    def start_episode(self, episode, episodes):
        if self.seed < 99 and episodes == episode + 1:
            Path(self.place, str(self.seed)).touch()
            while len(names(self.place)) < self.company:
                time.sleep(0.02)


def when_signed_in(place, count, action):
    def watch():
        while len(names(place)) < count:
            time.sleep(0.02)
        action()

    place.mkdir()
    threading.Thread(target=watch, daemon=True).start()


def test_workers_that_join_later_are_used(tmp_path):
    with LocalCluster(n_workers=1, threads_per_worker=1, **CLUSTER) as cluster:
        when_signed_in(tmp_path / "in", 1, lambda: cluster.scale(3))
        options = {"seeds": 3, "scheduler": cluster.scheduler_address, "company": 3}
        assert not sg.compare(Waits, **SMALL | options, place=str(tmp_path / "in")).failed


def test_a_cluster_that_closes_is_named_and_no_run_is_blamed(tmp_path):
    with LocalCluster(n_workers=1, threads_per_worker=1, **CLUSTER) as cluster:
        address, place = cluster.scheduler_address, str(tmp_path / "in")
        when_signed_in(tmp_path / "in", 1, cluster.close)
        with pytest.raises(ConnectionError, match=f"{address} .*study.sqlite"):
            sg.compare(Waits, **SMALL, scheduler=address, place=place, company=9)
    with closing(sqlite3.connect("out/study.sqlite")) as db:
        assert db.execute("SELECT count(*) FROM runs").fetchone() == (0,)
