"""The ranking across envs, and the leaderboard."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from scipy import stats
from support import ROOT, Plain

import squirrel_gym as sg
from squirrel_gym import leaderboards
from squirrel_gym.reports import folder
from squirrel_gym.studies.bootstrap import percentile_interval, stratified_iqm

QUICK = {"episodes": 1, "checkpoints": 0, "workers": 1, "engine": "stepwise"}


@pytest.fixture(autouse=True)
def no_plots_in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(folder, "MOST_ENVS_PLOTTED", 0)


def bandit(label, *rewards):
    table = [[[(1.0, 0, float(reward), True)] for reward in rewards]]
    return {"id": sg.TableEnv(table, step_limit=1), "label": label}


# The actions score -1, 0 and 1 on the first; -1.25, 0.25 and 1 on the second.
ENVS = [bandit("small", 0, 1, 2), bandit("large", -900, -300, 0)]


class Fixed(Plain):
    """Takes one action, or one drawn from its seed. `fails` is its chance of raising."""

    def __init__(self, n_states, n_actions, rng, *, action=-1, fails=0.0, dummy=0):
        super().__init__(n_states, n_actions, rng)
        self.action = np.random.default_rng([rng.integers(99), dummy]).integers(n_actions)
        self.action, self.raises = self.action if action < 0 else action, rng.random() < fails

    def policy(self):
        assert not self.raises
        return np.array([self.action])


def fixed(label, **settings):
    return {"name": Fixed, "label": label, "settings": settings}


def scores(rows):
    ends = {"small": (1, 2), "large": (-400, 0)}
    return [
        np.subtract(row["mean_return"], ends[row["env"]][0]) / np.ptp(ends[row["env"]])
        for row in rows
    ]


def test_scores_ranks_and_ties_are_as_worked_out_on_paper():
    agents = [fixed("bad", action=0), "random", fixed("best", action=2), fixed("twin", action=2)]
    results = sg.compare(agents, [*ENVS, bandit("flat", 5, 5, 5)], seeds=4, out="out", **QUICK)
    found = [(row["rank"], row["agent"], round(row["iqm_score"], 9)) for row in results.overall]
    assert found == [(1, "best", 1), (1, "twin", 1), (3, "random", 0), (4, "bad", -1.125)]
    assert results.overall[-1]["scores"] == pytest.approx({"small": -1, "large": -1.25})
    assert results.overall[-1]["regrets"].keys() == {"small", "large"}
    assert [row["iqm_interval"] for row in results.overall] == [None] * 4
    assert results.unscaled == {"flat": "the random policy reaches the ceiling"}
    assert sg.load("out").overall == results.overall
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert page.index("<h2>Overall") < page.index("<img") < page.index("<h2>Conclusions")
    assert "flat is left out" in page and Path("out/plots/overall.png").exists()
    for text in (repr(results), results._repr_html_()):
        assert text.index("Overall, on 2 envs") < text.index("By env")
    labels = sg.plots.overall(results).axes[0].get_yticklabels()
    assert [label.get_text() for label in labels] == ["best", "twin", "random", "bad"]


def test_a_sweep_counts_by_its_retest_and_never_by_the_runs_that_chose_it():
    results = sg.compare(Fixed, ENVS, seeds=5, dummy=range(6), out="out", **QUICK)
    won = {(sweep.lead.env, sweep.winner.setup.settings["dummy"]) for sweep in results.sweeps}
    chosen, fresh = (
        stats.trim_mean(scores(row for row in rows if (row["env"], row["dummy"]) in won), 0.25)
        for rows in (results.rows, results.retest_rows)
    )
    assert results.overall[0]["iqm_score"] == pytest.approx(fresh) and fresh < chosen
    with closing(sqlite3.connect("out/study.sqlite")) as db, db:
        db.execute("DELETE FROM runs WHERE seed > 5")
    assert sg.load("out").overall[0]["missing"] == ["small", "large"]


def test_a_failed_run_scores_zero_and_a_missing_env_forfeits_the_rank():
    agents = [fixed("broken", fails=1.0), fixed("flaky", action=2, fails=0.5)]
    flaky, broken = sg.compare(agents, ENVS, seeds=8, **QUICK).overall
    assert 0 < flaky["failed"] == 16 - flaky["runs"]
    assert flaky["mean_score"] == pytest.approx(flaky["runs"] / 16)
    assert (broken["rank"], broken["iqm_score"], broken["failed"]) == (None, None, 16)


def test_the_interval_agrees_with_scipys_bootstrap_and_is_repeatable():
    strata = np.random.default_rng(0).normal([[0.2], [0.5], [0.6]], 0.1, (3, 40))

    def iqm(*envs, axis):
        return stats.trim_mean(np.concatenate(envs, axis), 0.25, axis)

    plain = stats.bootstrap(strata, iqm, n_resamples=2000, method="percentile", rng=1)
    assert percentile_interval(strata) == pytest.approx(plain.confidence_interval, abs=0.003)
    estimate = stratified_iqm(strata)
    assert estimate.value == pytest.approx(iqm(*strata, axis=0))
    assert 1 < np.ptp(estimate.interval) / np.ptp(plain.confidence_interval) < 1.2
    assert stratified_iqm(strata[::-1, ::-1]) == estimate
    assert stratified_iqm(strata[:, :2]).interval is None


def test_three_seeds_are_covered():
    studies = np.random.default_rng(0).normal([[-1], [0], [1]], 0.2, (300, 3, 3))
    intervals = [stratified_iqm(study).interval for study in studies]
    assert np.mean([low <= 0 <= high for low, high in intervals]) > 0.93


@pytest.mark.parametrize("env_is_known", [True, False])
def test_a_store_of_the_first_release_is_ranked(env_is_known):
    shutil.unpack_archive(ROOT / "tests/data/study-v1.zip", "out")
    if not env_is_known:  # its random agent's score then serves
        with closing(sqlite3.connect("out/study.sqlite")) as db, db:
            db.execute("UPDATE setups SET facts = replace(facts, '-v', '-lost-v')")
    results = sg.load("out")
    random = next(row for row in results.summary if row["agent"] == "random")
    assert results.scales[random["env"]] == pytest.approx(
        (random["mean_return"], random["ceiling"])
    )
    assert {row["agent"]: row["iqm_score"] for row in results.overall}["random"] == pytest.approx(0)
    assert bool(results.earlier[0].overall) == env_is_known


def test_generated_mazes_get_short_labels_that_differ():
    mazes = [sg.generate_maze(3, cols, seed=seed) for cols in (4, 12) for seed in (0, 1)]
    envs = [{"id": "SquirrelMaze-custom-v0", "args": {"maze": maze}} for maze in mazes]
    envs[0] = gym.make("SquirrelMaze-custom-v0", maze="\n".join(mazes[0]))
    labels = [row["env"] for row in sg.compare("random", envs, seeds=1, **QUICK).rows]
    sizes = [label.removeprefix("SquirrelMaze-custom-v0 (maze=")[:-6] for label in labels]
    assert sizes == ["3x4", "3x4", "3x12", "3x12"] and len(set(labels)) == 4


def test_the_leaderboard_ranks_a_users_agent_among_ours(command, monkeypatch):
    specs = []
    with monkeypatch.context() as patch:
        patch.setattr(leaderboards, "study", lambda spec, *_, **__: specs.append(spec))
        sg.leaderboard([Plain, {"name": "sarsa", "settings": {"alpha": 1}}])
    ((mine, variant, *ours),) = (spec["agents"] for spec in specs)
    assert (mine, variant["label"]) == (Plain, "sarsa (yours)")
    assert {"random", "sarsa", "psrl", "ucbvi"} <= set(ours)

    installed = {"random": leaderboards.plugins()["random"]}  # the others take long to compile
    monkeypatch.setattr(leaderboards, "plugins", lambda: installed)
    words = "leaderboard", "support:Plain", "--set", "alpha=0.5", "--seeds", 1, "--workers", 1
    status, out, errors = command(*words, "--total-steps", 20, "--out", "out")
    assert status == 0, errors
    assert out.index("Overall, on 8 envs") < out.index("Mean score") < out.index("Mean regret")
    exported = json.loads(Path("out/results.json").read_text())
    assert {row["agent"] for row in exported["overall"]} == {"support:Plain", "random"}
    assert exported["rows"][0]["alpha"] == 0.5 and exported["version"] == 1
