import sqlite3
from contextlib import closing

import gymnasium as gym
import numpy as np
import pytest

import squirrel_gym as sg
from squirrel_gym.studies import store

# State 1 has only one legal action, and state 2 is the goal.
P = {
    0: {0: [(0.5, 0, -1.0, False), (0.5, 1, -1.0, False)], 1: [(1.0, 3, 0.5, True)]},
    1: {1: [(1.0, 2, 10.0, True)]},
    2: {},
    3: {},
}


class Named(sg.TableEnv):
    pass


class Taxed(sg.TableEnv):
    def step(self, action):
        state, reward, *rest = super().step(action)
        return state, reward - 1, *rest


def fork(kind=sg.TableEnv, name="Fork", start=(0.75, 0.25, 0, 0), step_limit=7):
    env = kind(P, start, goal_states=[2], step_limit=step_limit)
    env.name = name
    return env


def reloaded(run, folder):
    run.save(folder / "run.npz")
    return sg.load(folder / "run.npz")


@pytest.mark.parametrize(
    "env, limit",
    [
        (fork(), 7),
        (fork(Named), 7),
        (gym.wrappers.TimeLimit(fork(), 3), 3),
        (gym.wrappers.RecordEpisodeStatistics(fork()), 7),
    ],
)
def test_a_saved_run_makes_its_table_env_again(env, limit, tmp_path):
    run = sg.train("q-learning", env, episodes=50)
    assert run.make_env().table is env.unwrapped.table
    again = reloaded(run, tmp_path).make_env()
    assert (again.name, again.step_limit, again.goal_states) == ("Fork", limit, [2])
    assert again.P == env.unwrapped.P and again.table.legal[1].tolist() == [False, True]
    assert again.initial_state_distrib.tolist() == [0.75, 0.25, 0, 0]
    assert sg.evaluate(run.policy, again) == sg.evaluate(run.policy, fork(step_limit=limit))


def test_a_loaded_run_is_plotted_and_takes_a_shorter_step_limit(tmp_path):
    run = reloaded(sg.train("q-learning", fork(), episodes=50), tmp_path)
    assert "test episodes" in sg.plots.test_returns(run).get_suptitle() and "Fork" in repr(run)
    assert run.make_env(max_episode_steps=2).step_limit == 2
    with pytest.raises(ValueError, match="from 1 to 7, not 8"):
        run.make_env(max_episode_steps=8)
    with pytest.raises(ValueError, match="Fork, is not registered; the run has its table"):
        run.make_env(slip=0.1)


@pytest.mark.parametrize("env", [fork(Taxed), gym.wrappers.TransformReward(fork(), abs)])
def test_a_table_that_the_env_does_not_follow_is_not_carried(env):
    with pytest.raises(ValueError, match="not registered|wrapped in TransformReward"):
        sg.train("q-learning", env, episodes=5).make_env()


@pytest.mark.parametrize(
    "name, damage",
    [
        ("next_state", lambda array: array + 4),
        ("next_state", lambda array: array.astype(int) - 1),
        ("offsets", lambda array: array[:-1]),
        ("offsets", lambda array: array + 1),
        ("offsets", lambda array: array[[0, 2, 1, *range(3, len(array))]]),
        ("probability", lambda array: array / 2),
        ("reward", lambda array: array[1:]),
        ("reward", lambda array: array * np.nan),
        ("terminated", lambda array: array[None]),
        ("acts_as", lambda array: array - 1),
        ("acts_as", lambda array: 1 - array),
        ("goals", lambda array: array[1:]),
        ("start", lambda array: array * 2),
        ("start", lambda array: array[:0]),
    ],
)
def test_a_damaged_table_is_refused(name, damage, tmp_path):
    path = tmp_path / "run.npz"
    sg.train("random", fork(), episodes=1, engine="stepwise").save(path)
    parts = dict(np.load(path))
    np.savez(path, **parts | {f"table_{name}": damage(parts[f"table_{name}"])})
    with pytest.raises(ValueError, match="is damaged"):
        sg.load(path)


def test_a_study_stores_each_table_once_and_in_parts(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "_PART_BYTES", 500)
    envs = [fork(), fork(start=1), fork(name="Short", step_limit=1)]
    for seeds in (1, 2):
        fresh = sg.compare("sarsa", envs, seeds=seeds, episodes=20, out=tmp_path, workers=1)
    ceilings = {row["env"]: row["ceiling"] for row in fresh.rows}
    assert list(ceilings) == ["Fork", "Fork #2", "Short"] and fresh.reused == 3
    assert (ceilings["Fork #2"], ceilings["Short"]) == (10, 0.75 * 0.5 + 0.25 * 10)
    loaded = sg.load(tmp_path)
    for env, sample in zip(envs, loaded.samples, strict=True):
        again = sample.setup.env.problem.env
        assert (again.name, again.step_limit, again.P) == (env.name, env.step_limit, env.P)
    assert "500 test episodes" in sg.plots.test_returns(loaded, "Short", 500).get_suptitle()
    with closing(sqlite3.connect(tmp_path / "study.sqlite")) as db, db:
        counts = db.execute("SELECT count(*) FROM env_tables GROUP BY digest").fetchall()
        db.execute("DELETE FROM env_tables WHERE part = 1")
    assert len(counts) == 2 and min(counts) > (1,)
    with pytest.raises(ValueError, match="study.sqlite is damaged"):
        sg.load(tmp_path)
