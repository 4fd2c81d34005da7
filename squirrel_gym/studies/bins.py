"""A run's training returns, cut down to the few numbers that a study keeps."""

import numpy as np

from ..mdp.table import Floats, Integers
from ..plugins.budget import Budget

MOST_BINS = 100


def bin_edges(budget: Budget) -> Integers:
    """How much of the budget is spent at the start, and at the end of each bin."""
    bins = min(MOST_BINS, budget.size)
    return np.arange(bins + 1) * budget.size // bins


def whole_episodes(lengths: Integers, step_limit: int) -> int:
    """Of a run that was counted in steps: all but a last one that may have been cut short."""
    return len(lengths) - int(len(lengths) > 1 and lengths[-1] < step_limit)


def binned(returns: Floats, lengths: Integers, budget: Budget, step_limit: int) -> Floats:
    """Each bin's mean return. Under a budget of steps, then how many episodes ended in each."""
    edges = bin_edges(budget)
    if not budget.in_steps:
        return np.asarray(np.add.reduceat(returns, edges[:-1]) / np.diff(edges))
    whole = whole_episodes(lengths, step_limit)
    bins = edges[1:].searchsorted(lengths[:whole].cumsum())
    counts = np.bincount(bins, minlength=len(edges) - 1)
    totals = np.bincount(bins, returns[:whole], len(counts))
    return np.append(totals / np.maximum(counts, 1), counts)
