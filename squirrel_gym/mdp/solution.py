"""What solving returns, or raises."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..display import Overview, Shown
from ..numerals import number
from .table import ROUNDING, Flags, Floats, Integers, Table

_STATES_SHOWN = 6


class ConvergenceError(ValueError):
    """The optimal values are not finite, or were not reached."""


@dataclass(frozen=True, eq=False, repr=False)
class Solution(Shown):
    """The optimum of an env. `residual` is the largest Bellman error.

    With a `horizon`, each array has a first axis for the steps already taken.
    """

    values: Floats
    q: Floats
    policy: Integers
    gamma: float
    residual: float
    # Only the solver knows how sure each entry of `q` is, and finding out can take a while.
    _find_ties: Callable[[], Flags] | None = field(default=None, repr=False, kw_only=True)

    @property
    def horizon(self) -> int | None:
        """The number of steps that it was solved for, or None for no limit."""
        return len(self.q) if self.q.ndim == 3 else None

    @cached_property
    def optimal_actions(self) -> Flags:
        """For each state and action, whether no other action is better by more than its error."""
        if self._find_ties:
            return self._find_ties()
        return ties(self.q, ROUNDING * np.abs(self.q))

    def within(self, table: Table) -> "Solution":
        """The same, but naming only the table's legal actions."""
        if table.acts_as is None:
            return self
        policy = table.acts_as[np.arange(table.n_states), self.policy]
        return replace(self, policy=policy, _find_ties=(self.optimal_actions & table.legal).copy)

    def _overview(self) -> Overview:
        n_states, n_actions = self.q.shape[-2:]
        values, policy = (each.reshape(-1, n_states)[0] for each in (self.values, self.policy))
        facts = {
            "size": f"{n_states:,} states, {n_actions:,} actions",
            "values": f"from {number(values.min())} to {number(values.max())}",
            "residual": f"{self.residual:.1e}",
        }
        firsts = enumerate(zip(values[:_STATES_SHOWN], policy, strict=False))
        rows = [(str(state), number(value), str(action)) for state, (value, action) in firsts]
        title, headings = f"Solution for gamma {self.gamma:g}", ("state", "value", "action")
        if self.horizon:
            title += f", at the first of {self.horizon:,} steps"
        return Overview(title, facts, [headings, *rows], n_states)


def refuse_overflow(values: Floats) -> None:
    if not np.isfinite(values).all():
        raise ConvergenceError("the values are too large for a float. Use smaller rewards")


def ties(q: Floats, errors: Floats) -> Flags:
    """For each state and action, whether it may be the best, given the error of each entry."""
    return np.asarray(q + errors >= (q - errors).max(axis=-1, keepdims=True))
