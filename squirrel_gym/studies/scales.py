"""One scale for the returns of different envs: 0 for the random policy, 1 for the ceiling."""

import math
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from .bootstrap import RESOLUTION
from .landmarks import random_return
from .remaking import remade_env
from .samples import Sample
from .store import Store


class Scale(NamedTuple):
    random: float
    ceiling: float

    def score(self, mean_return: float) -> float:
        return (mean_return - self.random) / (self.ceiling - self.random)


def find_scale(samples: list[Sample], store: Store) -> Scale | str:
    """The scale of the env that these setups share, or why it has none."""
    if not (samples := [sample for sample in samples if sample.finished]):
        return "no run finished"
    if (ceiling := samples[0].ceiling) is None:
        return "it has no ceiling"
    if (random := _random_return(samples, store)) is None:
        return "the random policy's return was not stored, and the env cannot be made again"
    if math.isclose(random, ceiling, rel_tol=RESOLUTION):
        return "the random policy reaches the ceiling"
    return Scale(random, ceiling)


def _random_return(samples: list[Sample], store: Store) -> float | None:
    """0.1.0 did not store it, but may hold a uniform policy's score, or name a known env."""
    if (stored := samples[0].finished[0].facts.get("random_return")) is not None:
        return float(stored)
    problem = samples[0].setup.env.problem
    if problem is None and (example := store.example(samples[0].setup.key)):
        with suppress(Exception):  # the store must open, whatever an env makes of its arguments
            problem = remade_env(samples[0], example["policy"])
    if problem and not problem.why_stepped:
        return random_return(problem)
    return next((each.mean_return for each in samples if _is_uniform(each, store)), None)


def _is_uniform(sample: Sample, store: Store) -> bool:
    # The stored policy is that of any one run, so they must all have its score.
    if len(set(sample.returns.values())) > 1:
        return False
    policy = store.example(sample.setup.key).get("policy", np.empty(0))
    return bool(policy.ndim == 2 and policy.dtype.kind == "f" and np.ptp(policy) == 0)
