"""Intervals and paired differences across seeds. docs/statistics.md gives their coverage."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from statistics import NormalDist

import numpy as np

from ..mdp.table import Floats

Interval = tuple[float, float]

CONFIDENCE = 0.95
#: With fewer seeds, a few equal results say too little about the rest for any verdict.
MIN_SEEDS = 5
# Asked for 95%, Yuen's interval covers only 93.5 to 94.5% of normal samples of 4 to 30.
_TRIMMED_CONFIDENCE = 0.96
# Returns that differ by less than this share of their size differ only by rounding.
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Estimate:
    """`interval` is a 95% interval, or None if the seeds show no spread to judge by."""

    value: float
    interval: Interval | None


def mean(values: Sequence[float]) -> Estimate:
    """The mean, with Student's t interval; see `_mean` for returns of just two values."""
    sample = np.array(values, np.float64)
    return _mean(sample, 1 - CONFIDENCE, _resolution(sample))


def interquartile_mean(values: Sequence[float]) -> Estimate:
    """The mean of the middle half, with Yuen's t interval for a trimmed mean."""
    sample, cut = np.sort(np.array(values, np.float64)), len(values) // 4
    if cut == 0:
        return mean(values)
    middle = sample[cut:-cut]
    # Summing equal numbers can round, and an outlier that is cut must not set the resolution.
    value = float(middle[0] if middle[0] == middle[-1] else middle.mean())
    kept, resolution = len(middle), _resolution(middle)
    winsorized = sample.clip(middle[0], middle[-1])
    error = _root_sum_of_squares(winsorized) / math.sqrt(kept * (kept - 1))
    margin = t_quantile(1 - _TRIMMED_CONFIDENCE, kept - 1) * error
    ends = [value - margin, value + margin]
    if two := _two_values(sample, 1 - CONFIDENCE, resolution):
        low, high, chances = two
        # Of the middle half, none is high below a chance of 1/4, and all above 3/4.
        ends += [_between(low, high, min(max(2 * chance - 0.5, 0), 1)) for chance in chances]
    return Estimate(value, _span(ends, resolution))


@dataclass(frozen=True)
class Difference:
    """How much more `first` earns than `second` on `env`, seed by seed.

    `interval` is None if there is one seed, or if the difference is the same on all of them.
    """

    env: str
    first: str
    second: str
    mean: float
    interval: Interval | None
    seeds: int

    @property
    def clear(self) -> bool:
        """Whether there are enough seeds, and the interval, or every seed, leaves out zero."""
        low, high = self.interval or (self.mean, self.mean)
        return self.seeds >= MIN_SEEDS and math.isfinite(self.mean) and (low > 0 or high < 0)


def paired_difference(
    env: str,
    names: tuple[str, str],
    first: Mapping[int, float],
    second: Mapping[int, float],
    tests: int,
) -> Difference:
    """Compare returns by seed, with an interval widened (Bonferroni) for `tests` comparisons."""
    pairs = np.array([(first[seed], second[seed]) for seed in first if seed in second], np.float64)
    if not len(pairs):
        return Difference(env, *names, 0.0, None, 0)
    gaps = pairs[:, 0] - pairs[:, 1]
    gaps[np.isclose(pairs[:, 0], pairs[:, 1], rtol=_ROUNDING, atol=0)] = 0
    gap = _mean(gaps, (1 - CONFIDENCE) / tests, _resolution(pairs))
    return Difference(env, *names, gap.value, gap.interval, len(gaps))


def _mean(sample: Floats, risk: float, resolution: float) -> Estimate:
    """Student's interval, stretched over Wilson's if the sample holds just two values.

    Alone, Student's is too short on the side of a rare value, and Wilson's rules out any third.
    """
    if (sample == sample[0]).all():
        return Estimate(float(sample[0]), None)
    value, size = float(sample.mean()), len(sample)
    if np.ptp(sample) <= resolution:
        return Estimate(value, None)
    error = _root_sum_of_squares(sample) / math.sqrt(size * (size - 1))
    margin = t_quantile(risk, size - 1) * error
    ends = [value - margin, value + margin]
    if two := _two_values(sample, risk, resolution):
        low, high, chances = two
        ends += [_between(low, high, chance) for chance in chances]
    return Estimate(value, _span(ends, 0))


def _two_values(
    sample: Floats, risk: float, resolution: float
) -> tuple[float, float, Interval] | None:
    """If there are just two: the lower, the higher, and Wilson's interval for its chance."""
    low, high, size = float(sample.min()), float(sample.max()), len(sample)
    highs = int(np.count_nonzero(sample >= high - resolution))
    if highs + np.count_nonzero(sample <= low + resolution) != size:
        return None
    z = NormalDist().inv_cdf(1 - risk / 2)
    centre, margin = highs + z * z / 2, z * math.sqrt(highs * (size - highs) / size + z * z / 4)
    return low, high, ((centre - margin) / (size + z * z), (centre + margin) / (size + z * z))


def _between(low: float, high: float, share: float) -> float:
    return (1 - share) * low + share * high


def _span(ends: list[float], resolution: float) -> Interval | None:
    low, high = min(ends), max(ends)
    return (low, high) if resolution < high - low < math.inf else None


def _resolution(returns: Floats) -> float:
    return _ROUNDING * float(np.abs(returns).max())


def _root_sum_of_squares(sample: Floats) -> float:
    """Of the distances from the mean. `hypot` neither overflows nor underflows."""
    return math.hypot(*(sample - sample.mean()).tolist())


@lru_cache(maxsize=256)
def t_quantile(risk: float, freedom: float) -> float:
    from scipy.special import stdtrit  # takes longer to import than a small study takes to run

    return float(stdtrit(freedom, 1 - risk / 2))
