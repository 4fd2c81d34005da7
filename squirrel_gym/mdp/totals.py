"""A policy's undiscounted values, from its linear equations."""

from typing import NamedTuple

import numpy as np

from .solution import ConvergenceError
from .table import ROUNDING, Flags, Floats, Integers, Table

#: In a policy, in place of an action: earn nothing more.
STOP = -1
# Added to the diagonal, so that a policy that almost never ends cannot make the matrix singular.
_LEAK = 1e-14
_MAX_REFINEMENTS = 12


class Totals(NamedTuple):
    values: Floats
    #: How far each value may be from the truth.
    errors: Floats
    #: Where the corrections did not die down, as the policy takes some 1e13 steps or more to end.
    unsure: Flags


def total_rewards(table: Table, policy: Integers, guess: Floats) -> Totals:
    """The values of a `policy` that is sure to end or `STOP`, found by correcting a `guess`."""
    from scipy.sparse import csc_array  # slow to import, and only gamma 1 needs it
    from scipy.sparse.linalg import splu

    chosen, going = table.under(np.maximum(policy, 0)), policy != STOP
    moves = _moves(chosen) * going[chosen.pair]
    # Summing the ways out keeps the digits that 1 - P[state, state] would lose.
    diagonal = np.where(going, chosen.sum_by_pair(moves) * (1 + _LEAK), 1.0)
    states = np.arange(table.n_states)
    places = np.append(states, chosen.pair), np.append(states, chosen.next_state)
    matrix = csc_array((np.append(diagonal, -moves * ~chosen.terminated), places))
    # Pivots stay on the diagonal, so a huge value cannot blur the states that never lead to it.
    factors = splu(matrix, diag_pivot_thresh=0, relax=1, panel_size=1)
    sizes = factors.solve(chosen.reward_size * going)
    values = np.where(sizes > 0, guess, 0.0)
    for _ in range(_MAX_REFINEMENTS):
        correction = factors.solve(advantages(chosen, values)[:, 0] * going)
        values += correction
        if not np.isfinite(values).all():
            raise ConvergenceError("the values are too large for a float. Use smaller rewards")
        rounding = ROUNDING * np.maximum(sizes, np.abs(values))
        if (np.abs(correction) <= rounding).all():
            break
    errors = np.maximum(rounding, np.abs(correction))
    return Totals(values, errors, errors > 1e4 * rounding)


def advantages(table: Table, values: Floats) -> Floats:
    """For each state and action, q minus the state's value.

    Subtracting before summing keeps small differences between large values, and a loop gains
    nothing from probabilities that sum to a little more than 1.
    """
    after = np.where(table.terminated, 0.0, values[table.next_state])
    change = table.sum_by_pair(table.probability * (after - values[table.pair // table.n_actions]))
    return (table.expected_reward + change).reshape(table.n_states, -1)


def advantage_errors(table: Table, errors: Floats) -> Floats:
    """How far each advantage may be from the truth, given the `errors` of the values."""
    after = np.where(table.terminated, 0.0, errors[table.next_state])
    change = table.sum_by_pair(_moves(table) * (after + errors[table.pair // table.n_actions]))
    return (ROUNDING * table.reward_size + change).reshape(table.n_states, -1)


def _moves(table: Table) -> Floats:
    """Each outcome's probability, or 0 where the episode goes on in the same state."""
    return table.probability - table.onward * (table.next_state == table.pair // table.n_actions)
