"""The interquartile mean of runs on several envs, with a stratified bootstrap interval.

The method is that of Agarwal et al. (2021), "Deep reinforcement learning at the edge of the
statistical precipice". With few seeds its percentile interval is too narrow, so it is widened;
docs/statistics.md gives the coverage before and after.
"""

import math
from collections.abc import Iterable, Sequence
from statistics import NormalDist

import numpy as np

from ..mdp.table import Floats
from .statistics import CONFIDENCE, Estimate, Interval, t_quantile

MIN_SEEDS_FOR_INTERVAL = 3
#: Scores that differ by less differ only by rounding.
RESOLUTION = 1e-9
_RESAMPLES, _MOST_SCORES_AT_ONCE = 2000, 2**21


def stratified_iqm(scores_by_env: Iterable[Sequence[float]]) -> Estimate:
    """The interval is None with too few seeds on any env, and if it would have no width."""
    # Sorted, so that the order of a study's envs and seeds does not change the draws.
    strata = [np.array(each, np.float64) for each in sorted(map(sorted, scores_by_env))]
    value = float(_middle(np.concatenate(strata)).mean())
    if min(map(len, strata)) < MIN_SEEDS_FOR_INTERVAL:
        return Estimate(value, None)
    low, high = percentile_interval(strata)
    if not high - low > RESOLUTION:
        return Estimate(value, None)
    margin = _widening(strata) * max(value - low, high - value)
    return Estimate(value, (value - margin, value + margin))


def percentile_interval(strata: Sequence[Floats]) -> Interval:
    """The plain bootstrap's interval, with each env's seeds resampled among themselves."""
    rng, means = np.random.default_rng(0), []
    at_once = max(1, _MOST_SCORES_AT_ONCE // sum(map(len, strata)))
    for done in range(0, _RESAMPLES, at_once):
        count = min(at_once, _RESAMPLES - done)
        resampled = np.hstack([rng.choice(each, (count, len(each))) for each in strata])
        means.append(_middle(resampled).mean(axis=1))
    low, high = np.quantile(np.concatenate(means), [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return float(low), float(high)


def _middle(scores: Floats) -> Floats:
    """Along the last axis, all but the lowest and highest quarter, rounded down."""
    size = scores.shape[-1]
    return np.sort(scores)[..., size // 4 : size - size // 4]


def _widening(strata: Sequence[Floats]) -> float:
    """Resampling n seeds shows only (n - 1) / n of their variance, and takes that as known.

    So this undoes the first, and trades the normal quantile for Student's. The degrees of freedom
    are Satterthwaite's, from the spread that each env has within the middle half.
    """
    middle, sizes = _middle(np.concatenate(strata)), np.array([*map(len, strata)])
    spreads = sizes * np.array([each.clip(middle[0], middle[-1]).var(ddof=1) for each in strata])
    seeds = int(sizes.min())
    freedom = seeds - 1.0
    if spreads.sum() > RESOLUTION**2:
        freedom = float(spreads.sum() ** 2 / (spreads**2 / (sizes - 1)).sum())
    normal = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)
    return math.sqrt(seeds / (seeds - 1)) * t_quantile(1 - CONFIDENCE, freedom) / normal
