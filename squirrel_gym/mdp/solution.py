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
    """Raised when values are not finite, or were not reached. A gamma below 1 often cures it.

    Example:
        >>> endless = {0: {0: [(1.0, 0, 1.0, False)]}}  # pays 1 on every step, for ever
        >>> try:
        ...     sg.solve(endless, gamma=1)
        ... except sg.ConvergenceError:
        ...     print(sg.solve(endless, gamma=0.9).values.round(6))
        [10.]
    """


@dataclass(frozen=True, eq=False, repr=False)
class Solution(Shown):
    """An env's optimum, from `solve`; or a step towards it, from value or policy iteration.

    It serves wherever a policy is asked for. With a `horizon`, each array has a first axis for
    the steps already taken.

    Attributes:
        values: The discounted return to expect from each state.
        q: The same for each state and first action, as `q[state, action]`.
        policy: A best action for each state. `optimal_actions` flags all the best.
        gamma: The discount that it was solved for.
        residual: The largest Bellman error: how far `values` are from their own backup.

    Example:
        >>> best = sg.solve("FrozenLake-v1", gamma=0.99)
        >>> round(float(best.values[0]), 3), int(best.policy[0])
        (0.542, 0)
        >>> best.optimal_actions[6].tolist()  # between two holes, left and right are as good
        [True, False, True, False]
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
