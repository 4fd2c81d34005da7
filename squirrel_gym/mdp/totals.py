"""A policy's undiscounted values, from its linear equations."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .backups import Backups
from .solution import refuse_overflow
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
    chosen = table.under(np.maximum(policy, 0))
    stops = (policy == STOP)[chosen.pair]
    chosen = replace(chosen, reward=chosen.reward * ~stops, terminated=chosen.terminated | stops)
    # Rounding errors are a share of `sizes`, the absolute rewards met from each state onwards.
    if len(stops) == table.n_states and not advantages(chosen, guess).any():
        # Without chance, value iteration's guess is usually right already.
        backups = Backups(chosen.paying(chosen.reward_size), 1.0, in_place=True)
        backups.repeat(table.n_states, 0.0)
        return Totals(guess, ROUNDING * backups.values, np.zeros_like(stops))
    solve = _equation_solver(chosen)
    sizes = solve(chosen.reward_size)
    values = np.where(sizes > 0, guess, 0.0)
    for _ in range(_MAX_REFINEMENTS):
        correction = solve(advantages(chosen, values)[:, 0])
        values += correction
        refuse_overflow(values)
        rounding = ROUNDING * np.maximum(sizes, np.abs(values))
        if (np.abs(correction) <= rounding).all():
            break
    errors = np.maximum(rounding, np.abs(correction))
    return Totals(values, errors, errors > 1e4 * rounding)


def _equation_solver(chosen: Table) -> Callable[[Floats], Floats]:
    """The function from rewards to values, for a table with one action in each state."""
    from scipy.sparse import csc_array  # slow to import, and seldom needed
    from scipy.sparse.linalg import splu

    states, moves = np.arange(chosen.n_states), _moves(chosen)
    # Summing the ways out keeps the digits that 1 - P[state, state] would lose.
    diagonal = chosen.sum_by_pair(moves) * (1 + _LEAK)
    places = np.append(states, chosen.pair), np.append(states, chosen.next_state).astype(int)
    matrix = csc_array((np.append(diagonal, -moves * ~chosen.terminated), places))
    # Pivots stay on the diagonal, so a huge value cannot blur the states that never lead to it.
    return splu(matrix, diag_pivot_thresh=0, relax=1, panel_size=1).solve


def advantages(table: Table, values: Floats) -> Floats:
    """For each state and action, q minus the state's value.

    Subtracting before summing keeps small differences between large values, and a loop gains
    nothing from probabilities that sum to a little more than 1.
    """
    after = np.where(table.terminated, 0.0, values[table.next_state])
    change = table.sum_by_pair(table.probability * (after - values[table.state]))
    return (table.expected_reward + change).reshape(table.n_states, -1)


def advantage_errors(table: Table, errors: Floats) -> Floats:
    """How far each advantage may be from the truth, given the `errors` of the values."""
    after = np.where(table.terminated, 0.0, errors[table.next_state])
    change = table.sum_by_pair(_moves(table) * (after + errors[table.state]))
    return (ROUNDING * table.reward_size + change).reshape(table.n_states, -1)


def _moves(table: Table) -> Floats:
    """Each outcome's probability, or 0 where the episode goes on in the same state."""
    stays = ~table.terminated & (table.next_state == table.state)
    return np.where(stays, 0.0, table.probability)
