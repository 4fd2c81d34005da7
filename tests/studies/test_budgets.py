"""Budgets in steps, regret, and agents that count steps, in studies and their plots."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from support import ROOT, Plain

import squirrel_gym as sg
from squirrel_gym.reports import folder

LAKE = "FrozenLake-v1"
HERE = {"workers": 1, "engine": "stepwise"}


@pytest.fixture(autouse=True)
def no_plots_in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(folder, "MOST_ENVS_PLOTTED", 0)


def slot_machine():
    """Every episode has 4 steps. Action 0 pays 1 and action 1 pays 3, so the ceiling is 12."""
    return sg.TableEnv([[[(1.0, 0, 1.0, False)], [(1.0, 0, 3.0, False)]]], step_limit=4)


class Stubborn(Plain):
    def act(self, state):
        return 0


def curve(figure):
    return figure.axes[0].lines[0].get_xydata()


def test_rows_are_what_train_gives_for_the_same_steps():
    rows = sg.compare(Plain, LAKE, seeds=3, total_steps=300, workers=1).rows
    for row in rows:
        run = sg.train(Plain, LAKE, seed=row["seed"], total_steps=300)
        assert (row["steps"], row["episodes"], row["regret"]) == (300, run.episodes, run.regret[-1])
    assert len({row["episodes"] for row in rows}) > 1


@pytest.mark.parametrize(
    ("budget", "episodes", "total", "unit", "slope"),
    [({"episodes": 250}, 250, 2000, "Episode", 8), ({"total_steps": 402}, 101, 804, "Step", 2)],
)
def test_regret_is_two_for_each_step(budget, episodes, total, unit, slope):
    sg.compare(Stubborn, slot_machine(), seeds=2, out="out", **budget, **HERE)
    results = sg.load("out")
    assert {(row["episodes"], row["regret"]) for row in results.rows} == {(episodes, total)}
    assert results.summary[0]["regret"] == total and ",regret," in results.to_csv()
    for source in (results, sg.train(Stubborn, slot_machine(), **budget)):
        times, regrets = curve(figure := sg.plots.regret(source)).T
        assert figure.axes[0].get_xlabel() == unit and regrets[-1] == total == slope * times[-1]
        assert np.allclose(regrets, slope * times, atol=6)  # an episode counts when it ends
        # The last episode is cut short at 2 steps, and must not pull the curve down.
        times, returns = curve(sg.plots.training_returns(source)).T
        assert np.allclose(returns, 4) and times[-1] == total / slope


def test_curves_go_by_steps_though_seeds_differ_in_episodes():
    how = {"total_steps": 400, "checkpoints": 4}
    runs = [sg.train("q-learning", LAKE, seed=seed, engine="stepwise", **how) for seed in range(3)]
    results = sg.compare("q-learning", LAKE, seeds=3, **how, **HERE)
    for source in (results, [runs]):
        assert curve(sg.plots.greedy_returns(source))[:, 0].tolist() == [25, 100, 225, 400]
        epsilon = dict(curve(sg.plots.epsilon_schedule(source)))
        assert (epsilon[1], epsilon[161], epsilon[400]) == pytest.approx((1, 0.55, 0.1))
        assert np.isfinite(curve(sg.plots.episode_lengths(source))).all()
    # Each episode counts once, whatever its length.
    whole = np.mean([run.lengths[:-1].mean() for run in runs])
    assert curve(sg.plots.episode_lengths([runs], window=400))[-1, 1] == pytest.approx(whole)


def test_with_no_ceiling_there_is_no_regret():
    results = sg.compare(Plain, "Blackjack-v1", seeds=1, episodes=2, checkpoints=0, **HERE)
    assert results.rows[0]["regret"] is results.summary[0]["regret"] is None
    assert (results.overall, results.unscaled) == ([], {"Blackjack-v1": "it has no ceiling"})
    for plot in (sg.plots.regret, sg.plots.overall):
        with pytest.raises(sg.plots.NothingToPlot, match="ceiling"):
            plot(results)


def test_the_budget_and_its_unit_are_part_of_the_resume_key():
    budgets = [{"total_steps": 20}, {"episodes": 20}, {"total_steps": 21}, {"total_steps": 20}]
    ran = [sg.compare("random", LAKE, seeds=1, out="out", **each, **HERE).ran for each in budgets]
    assert ran == [1, 1, 1, 0] and len(sg.load("out").earlier) == 2


class Scheduled(Plain):
    def __init__(self, n_states, n_actions, rng, *, total_steps=7):
        super().__init__(n_states, n_actions, rng)


def test_an_agents_own_total_steps_still_reaches_it():
    rows = sg.compare([Scheduled, Plain], LAKE, seeds=1, episodes=3, total_steps=9, **HERE).rows
    assert [(row["total_steps"], row["episodes"]) for row in rows] == [(9, 3), (None, 3)]
    both = sg.compare(Scheduled, LAKE, seeds=1, total_steps=30, settings={"total_steps": 9}, **HERE)
    assert (both.rows[0]["total_steps"], both.rows[0]["steps"]) == (9, 30)


def test_commands_take_steps_but_not_with_episodes(command):
    study = f'agents = ["random"]\nenvs = ["{LAKE}"]\nseeds = 1\nepisodes = 5\n'
    Path("one.toml").write_text(study)
    Path("both.toml").write_text(study + "total_steps = 5")
    compare = "compare", "--agent", "random", "--env", LAKE, "--seeds", 1, "--workers", 1
    for words in (compare, ("study", "one.toml", "--out", "out", "--workers", 1)):
        assert (
            json.loads(command(*words, "--total-steps", 33, "--json")[1])["rows"][0]["steps"] == 33
        )
    assert "--total-steps 33" in Path("out/report.html").read_text(encoding="utf-8")
    train = "train", "random", LAKE, "--total-steps", 33
    facts, run = json.loads(command(*train, "--json")[1]), sg.train("random", LAKE, total_steps=33)
    assert (facts["steps"], facts["regret"]) == (33, run.regret[-1])
    assert "regret" in command(*train)[1]
    both = [(*train, "--episodes", 3), (*compare, "--total-steps", 3, "--episodes", 3)]
    for words in (*both, ("study", "both.toml", "--out", "no")):
        assert "episodes or total_steps, but not both" in command(*words)[2]


class Counting(Stubborn):
    def __init__(self, n_states, n_actions, rng, task):
        self.q = np.zeros((task.step_limit, n_states, n_actions))
        self.q[1:, :, 1] = 1

    def learn(self, *step):
        pass

    def policy(self):
        return self.q.argmax(axis=2)


def test_an_agent_that_counts_steps_is_stored_and_reported(monkeypatch):
    monkeypatch.setattr(folder, "MOST_ENVS_PLOTTED", 1)
    ran = sg.compare(Counting, slot_machine(), seeds=1, total_steps=8, out="out", **HERE)
    assert ran.rows[0]["mean_return"] == 1 + 3 * 3 and sg.load("out").to_json() == ran.to_json()
    assert 'alt="Regret on' in Path("out/report.html").read_text(encoding="utf-8")


def test_regret_is_derived_from_the_bins_that_the_first_release_stored():
    shutil.unpack_archive(ROOT / "tests/data/study-v1.zip", "out")
    row = sg.load("out").earlier[0].rows[0]
    run = sg.train("sarsa", row["env"], episodes=7, seed=0, engine="stepwise")
    assert row["regret"] == pytest.approx(run.regret[-1])


def test_a_policy_that_counts_steps_is_timed_against_the_ceiling():
    env, how = "SquirrelMaze-classic-stoch-v0", {"episodes": 60, "checkpoints": 10}
    (row,) = sg.compare("ucbvi", env, seeds=1, **how, **HERE).rows
    _, steps, returns, _ = sg.train("ucbvi", env, engine="stepwise", **how).checkpoints.T
    to_ceiling, to_optimum = (
        steps[returns >= 52.1 + 0.95 * (top - 52.1)] for top in (280.53, 249.32)
    )
    assert row["steps_to_95"] == to_ceiling[0] > to_optimum[0]
