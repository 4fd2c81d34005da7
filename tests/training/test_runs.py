import dataclasses
import json
import os
import sys

import gymnasium as gym
import numpy as np
import pytest
from support import ROOT

import squirrel_gym as sg


@pytest.fixture(scope="module")
def run():
    env = gym.make("SquirrelMaze-stoch-v0", slip=0.1, max_episode_steps=15)
    return sg.train("q-learning", env, episodes=200, seed=3, alpha=0.3, checkpoints=3)


def test_a_saved_run_holds_all_that_repeats_it(run, tmp_path):
    run.save(tmp_path / "run.npz")
    loaded = sg.load(tmp_path / "run.npz")
    assert loaded.learner is None and run.regret is not None
    for name in vars(run).keys() - {"learner", "find_regret"}:
        np.testing.assert_equal(getattr(loaded, name), getattr(run, name))
    again = sg.train(
        loaded.agent,
        loaded.make_env(),
        episodes=loaded.episodes,
        seed=loaded.seed,
        **loaded.settings,
    )
    assert np.array_equal(again.q, run.q)


def test_format_version_1_opens():
    run = sg.load(ROOT / "tests/data/run-v1.npz")
    assert (run.agent, run.episodes, run.q.shape) == ("q-learning", 300, (64, 4))
    assert sg.evaluate(run.policy, run.make_env()).mean_return == 210


def test_a_run_holds_the_maze_and_not_its_path(tmp_path):
    (tmp_path / "maze.txt").write_text("s a\n. g")
    env = gym.make("SquirrelMaze-custom-v0", maze_file=tmp_path / "maze.txt")
    sg.train("random", env, episodes=1).save(tmp_path / "run.npz")
    (tmp_path / "maze.txt").unlink()
    loaded = sg.load(tmp_path / "run.npz")
    assert loaded.env_args == {"maze": ["SA", ".G"]} and loaded.q is None
    assert loaded.make_env().unwrapped.P == env.unwrapped.P


def test_a_run_holds_a_lake_that_was_drawn_at_random():
    env = gym.make("FrozenLake-v1", map_name=None)
    assert sg.train("random", env, episodes=1).make_env().unwrapped.P == env.unwrapped.P


def test_a_save_that_is_cut_short_leaves_the_earlier_file(run, tmp_path, monkeypatch):
    run.save(tmp_path / "run.npz")
    monkeypatch.setattr(os, "fsync", lambda _: sys.exit())
    with pytest.raises(SystemExit):
        dataclasses.replace(run, seed=99).save(tmp_path / "run.npz")
    assert sg.load(tmp_path / "run.npz").seed == 3 and len(list(tmp_path.iterdir())) == 1


def test_damaged_and_foreign_files(run, tmp_path):
    path, data = tmp_path / "run.npz", run.to_bytes()
    for damaged in (b"", b"hello", data[:-100], data[:2000] + b"\xff" * 8 + data[2008:]):
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match="damaged or is not a saved run"):
            sg.load(path)
    path.write_bytes(data)
    parts = dict(np.load(path))
    header = json.loads(parts["header"].tobytes())
    for changes, arrays, message in (
        ({"version": 3}, {}, "format version 3"),
        ({"format": "other"}, {}, "not a saved run"),
        ({"seed": "three"}, {}, "its seed"),
        ({}, {"policy": np.array([print], object)}, "damaged"),
    ):
        changed = np.frombuffer(json.dumps(header | changes).encode(), np.uint8)
        np.savez(path, **parts | arrays | {"header": changed})
        with pytest.raises(ValueError, match=message):
            sg.load(path)


def test_nothing_that_a_file_names_is_imported(run, tmp_path):
    dataclasses.replace(run, agent="this:Agent", env_id="this:Env-v0").save(tmp_path / "run.npz")
    with pytest.raises(ValueError, match="not registered"):
        sg.load(tmp_path / "run.npz").make_env()
    assert "this" not in sys.modules
