"""Intervals and paired differences across seeds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

Interval = tuple[float, float]

CONFIDENCE = 0.95
RESAMPLES = 2000
#: With fewer seeds, a few equal results say too little about the rest for any verdict.
MIN_SEEDS = 5


@dataclass(frozen=True)
class Estimate:
    """`interval` is a 95% percentile bootstrap interval, or None for a single seed."""

    value: float
    interval: Interval | None


def mean(values: Sequence[float]) -> Estimate:
    return _estimate(values, np.mean)


def interquartile_mean(values: Sequence[float]) -> Estimate:
    from scipy import stats

    return _estimate(values, lambda sample, axis: stats.trim_mean(sample, 0.25, axis=axis))


def _estimate(values: Sequence[float], statistic: Any) -> Estimate:
    from scipy import stats  # takes longer to import than a small study takes to run

    sample = np.array(values)
    if np.ptp(sample) == 0:
        return Estimate(values[0], (values[0], values[0]) if len(values) > 1 else None)
    low, high = stats.bootstrap(
        (sample,),
        statistic,
        n_resamples=RESAMPLES,
        batch=max(1, 2**21 // len(sample)),
        confidence_level=CONFIDENCE,
        method="percentile",
        rng=np.random.default_rng(0),
    ).confidence_interval
    return Estimate(float(statistic(sample, axis=0)), (float(low), float(high)))


@dataclass(frozen=True)
class Difference:
    """How much more `first` earns than `second` on `env`, seed by seed."""

    env: str
    first: str
    second: str
    mean: float
    interval: Interval | None
    seeds: int

    @property
    def clear(self) -> bool:
        """Whether there are enough seeds, and the interval leaves out zero."""
        if self.interval is None or self.seeds < MIN_SEEDS:
            return False
        return self.interval[0] > 0 or self.interval[1] < 0


def paired_difference(
    env: str,
    names: tuple[str, str],
    first: Mapping[int, float],
    second: Mapping[int, float],
    tests: int,
) -> Difference:
    """Compare returns by seed with a t interval, widened (Bonferroni) for `tests` comparisons."""
    from scipy import stats

    pairs = np.array([(first[seed], second[seed]) for seed in first if seed in second]).reshape(
        -1, 2
    )
    gaps = pairs[:, 0] - pairs[:, 1]
    gaps[np.isclose(pairs[:, 0], pairs[:, 1], rtol=1e-12, atol=0)] = 0  # rounding is no difference
    average = float(gaps.mean()) if len(gaps) else 0.0
    interval = None
    if len(gaps) > 1:
        quantile = stats.t.ppf(1 - (1 - CONFIDENCE) / (2 * tests), len(gaps) - 1)
        margin = float(quantile * gaps.std(ddof=1) / np.sqrt(len(gaps)))
        interval = average - margin, average + margin
    return Difference(env, *names, average, interval, len(gaps))
