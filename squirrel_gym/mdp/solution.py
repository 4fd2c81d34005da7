"""What solving returns, or raises."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from .table import ROUNDING, Flags, Floats, Integers


class ConvergenceError(ValueError):
    """The optimal values are not finite, or were not reached."""


@dataclass(frozen=True, eq=False)
class Solution:
    """The optimum of an env with no step limit. `residual` is the largest Bellman error."""

    values: Floats
    q: Floats
    policy: Integers
    gamma: float
    residual: float
    # Only the solver knows how sure each entry of `q` is, and finding out can take a while.
    _find_ties: Callable[[], Flags] | None = field(default=None, repr=False, kw_only=True)

    @cached_property
    def optimal_actions(self) -> Flags:
        """For each state and action, whether no other action is better by more than its error."""
        if self._find_ties:
            return self._find_ties()
        return ties(self.q, ROUNDING * np.abs(self.q))


def refuse_overflow(values: Floats) -> None:
    if not np.isfinite(values).all():
        raise ConvergenceError("the values are too large for a float. Use smaller rewards")


def ties(q: Floats, errors: Floats) -> Flags:
    """For each state and action, whether it may be the best, given the error of each entry."""
    return np.asarray(q + errors >= (q - errors).max(axis=1, keepdims=True))
