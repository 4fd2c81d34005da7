import numpy as np
import pytest
from scipy import stats

import squirrel_gym as sg
from squirrel_gym.reports import wording
from squirrel_gym.studies import statistics


def test_the_bootstrap_interval_of_a_mean_is_near_the_normal_one():
    values = [0.0, 1.0] * 200
    estimate = statistics.mean(values)
    assert (estimate.value, *estimate.interval) == pytest.approx((0.5, 0.451, 0.549), abs=0.004)
    assert statistics.mean([3.0]).interval is None


def test_the_interquartile_mean_ignores_outliers():
    assert statistics.interquartile_mean([-900, 1, 2, 3, 4, 7, 8, 1000]).value == 4


def test_differences_are_paired_by_seed():
    first = {0: 11.0, 1: 22.0, 2: 31.5, 3: 41.0, 4: 52.0, 5: 999.0}
    second = {4: 50.0, 3: 40.0, 2: 30.0, 1: 20.0, 0: 10.0}
    gap = statistics.paired_difference("env", ("a", "b"), first, second, tests=5)
    expected = stats.ttest_1samp([1, 2, 1.5, 1, 2], 0).confidence_interval(0.99)
    assert (gap.mean, gap.seeds, gap.clear) == (1.5, 5, True)
    assert gap.interval == pytest.approx(expected)
    few = statistics.paired_difference("env", ("a", "b"), {0: 1, 1: 1}, {0: 0, 1: 0}, tests=1)
    assert wording.verdict(few) == "no clear difference (too few seeds)"


def test_steps_to_95_follow_from_exact_scores():
    env = "SquirrelMaze-stoch-v0"
    results = sg.compare(["q-learning", "random"], env, seeds=1, gamma=0.95)
    floor = sg.evaluate(np.full((64, 4), 0.25), env).mean_return
    run = sg.train("q-learning", env, gamma=0.95, checkpoints=20)
    first = next(row for row in run.checkpoints if row[2] >= floor + 0.95 * (153.417781 - floor))
    assert [row["steps_to_95"] for row in results.rows] == [first[1], None]
    assert wording.cells(results.samples[1])["steps"] == "not reached"
    assert results.summary[1]["gap"] == pytest.approx(153.713275 - floor)


def test_a_sweeps_winner_is_scored_again_on_fresh_seeds():
    env = "SquirrelMaze-stoch-v0"
    results = sg.compare(
        ["q-learning", "random"], env, seeds=6, episodes=2000, alpha=[0, 0.05, 0.0500001]
    )
    (sweep,) = results.sweeps
    assert len(results.rows) == 24 and len(results.retest_rows) == 18
    assert not sweep.retest.returns.keys() & sweep.winner.returns.keys()
    seed, value = next(iter(sweep.retest.returns.items()))
    run = sg.train("q-learning", env, episodes=2000, seed=seed, **sweep.winner.setup.settings)
    assert sg.evaluate(run.policy, env).mean_return == value
    text = " ".join(wording.conclusions(results)[env])
    assert "clearly ahead of random" in text and text.endswith("no clear difference.")
