import numpy as np
import pytest
from scipy import stats

import squirrel_gym as sg
from squirrel_gym.reports import wording
from squirrel_gym.studies import statistics


def test_the_interval_of_a_mean_is_near_the_normal_one():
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


def difference(first, second, tests=1):
    returns = dict(enumerate(first)), dict(enumerate(second))
    return statistics.paired_difference("env", ("a", "b"), *returns, tests)


@pytest.mark.parametrize("seeds", [3, 5, 10, 30])
@pytest.mark.parametrize("estimate", [statistics.mean, statistics.interquartile_mean])
def test_intervals_cover_normal_returns(estimate, seeds):
    # With this many, either bound is over four standard errors from 95%.
    samples = np.random.default_rng(0).normal(size=(10_000, seeds))
    intervals = (estimate(sample).interval for sample in samples)
    assert 0.94 <= np.mean([low <= 0 <= high for low, high in intervals]) <= 0.965


@pytest.mark.parametrize("seeds", [3, 5, 10, 30])
@pytest.mark.parametrize("estimate", [statistics.mean, statistics.interquartile_mean])
def test_intervals_cover_two_valued_returns_at_every_chance(estimate, seeds):
    """Exactly: each count of successes is weighed by its chance, among those with an interval."""
    found = {k: estimate([1.0] * k + [0.0] * (seeds - k)).interval for k in range(seeds + 1)}
    counts = [k for k in found if found[k]]
    low, high = np.array([found[k] for k in counts]).T
    assert (low < high).all()
    for chance in np.arange(0.1, 0.905, 0.01):
        truth = chance if estimate is statistics.mean else np.clip(2 * chance - 0.5, 0, 1)
        weights = stats.binom.pmf(counts, seeds, chance)
        assert np.average((low <= truth) & (truth <= high), weights=weights) >= 0.93, chance


def test_the_methods_are_the_textbook_ones():
    values = [3.0, 1, 4, 1.5, 9, 2.6, 5, 35]
    student = stats.ttest_1samp(values, 0).confidence_interval()
    assert statistics.mean(values).interval == pytest.approx(student)
    # The middle four have mean 3.65; winsorized, the squares about 3.725 sum to 9.275.
    margin = stats.t.ppf(0.98, 3) * np.sqrt(9.275 / (4 * 3))
    yuen = statistics.interquartile_mean(values).interval
    assert yuen == pytest.approx((3.65 - margin, 3.65 + margin))
    rare = [1.0] * 9 + [0.0]
    wilson = stats.binomtest(9, 10).proportion_ci(method="wilson")
    student = stats.ttest_1samp(rare, 0).confidence_interval()
    assert statistics.mean(rare).interval == pytest.approx((wilson.low, student.high))


@pytest.mark.parametrize("estimate", [statistics.mean, statistics.interquartile_mean])
def test_equal_seeds_claim_no_interval(estimate):
    for seeds in (1, 2, 3, 5, 30):
        assert estimate([0.1] * seeds) == statistics.Estimate(0.1, None)
    assert estimate([0.1 + 0.2, 0.3, 0.3, 0.3, 0.1 + 0.2]).interval is None


@pytest.mark.parametrize("scale", [1e-200, 1e200])
@pytest.mark.parametrize("estimate", [statistics.mean, statistics.interquartile_mean])
def test_intervals_scale_with_the_returns(estimate, scale):
    values = np.array([1.0, 2, 4, 8, 16])
    assert np.divide(estimate(values * scale).interval, scale) == pytest.approx(
        estimate(values).interval
    )


@pytest.mark.parametrize(
    "first, second, cell, verdict",
    [
        ([210] * 5, [-30] * 5, "240.0 (all 5 seeds)", "a is ahead"),
        ([-30] * 5, [210] * 5, "-240.0 (all 5 seeds)", "b is ahead"),
        ([210] * 4, [-30] * 4, "240.0 (all 4 seeds)", "no clear difference (too few seeds)"),
        ([0.1 + 0.2] * 5, [0.3] * 5, "0.000 (all 5 seeds)", "no clear difference"),
        (np.arange(5) + 0.1, np.arange(5), "0.1000 (all 5 seeds)", "a is ahead"),
        ([1], [0], "1.000", "no clear difference (too few seeds)"),
        ([], [0], "0.000", "no clear difference (too few seeds)"),
    ],
)
def test_equal_differences_have_a_verdict_but_no_interval(first, second, cell, verdict):
    gap = difference(first, second)
    assert (gap.interval, wording.difference_cell(gap), wording.verdict(gap)) == (
        None,
        cell,
        verdict,
    )


def test_the_report_says_when_seeds_agree(tmp_path):
    results = sg.compare(["q-learning", "random"], "SquirrelMaze-v0", seeds=5, out=tmp_path)
    assert [row["mean_interval"] for row in results.summary] == [None, None]
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "210.0 (all 5 seeds)" in page and "180.6 (all 5 seeds)" in page
    assert "q-learning is ahead" in page


def test_a_study_widens_its_differences_by_the_pairs_on_each_env():
    agents = ["q-learning", "sarsa", "double-q", "random"]  # six pairs, and twelve in all
    envs = ["SquirrelMaze-stoch-v0", "SquirrelMaze-classic-stoch-v0"]
    results = sg.compare(agents, envs, seeds=6, episodes=50, checkpoints=0)
    assert len(results.differences) == 12
    for gap in results.differences:
        first, second = (
            [r["mean_return"] for r in results.rows if (r["agent"], r["env"]) == (name, gap.env)]
            for name in (gap.first, gap.second)
        )
        expected = stats.ttest_rel(first, second).confidence_interval(1 - 0.05 / 6)
        assert gap.interval == pytest.approx(expected)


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
