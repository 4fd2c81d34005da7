"""Backward induction over the states that a model has acted in.

It works on whole arrays, since `policy()`, and training on an env with no table, run as Python.
"""

import numpy as np
from numpy.typing import NDArray

from .model import ACTION, COUNT, NEXT_STATE, NONE, STATE, Model

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
#: For each outcome: its flat index among actions and columns, its next column and its weight.
Outcomes = tuple[Integers, Integers, Floats]

# A plan has a column for each state acted in, after one for all other states and one for the end.
UNKNOWN, END, FIRST_STATE = range(3)


def columns_of(model: Model) -> Integers:
    """The column of each state. One more entry follows, so that NONE indexes END."""
    is_known = model.tries.sum(axis=1) > 0
    columns = np.full(len(is_known) + 1, END)
    columns[:NONE] = np.where(is_known, FIRST_STATE - 1 + np.cumsum(is_known), UNKNOWN)
    return columns


def by_column(table: NDArray[np.generic], columns: Integers) -> Floats:
    """A table of states and actions, as one of actions and columns. UNKNOWN and END have zeros."""
    known = table[np.flatnonzero(columns >= FIRST_STATE)]
    arranged = np.zeros((table.shape[1], FIRST_STATE + len(known)))
    arranged[:, FIRST_STATE:] = known.T
    return arranged


def outcomes_of(model: Model, columns: Integers, width: int) -> Outcomes:
    """Those of the model, weighted by their counts, for a plan of `width` columns."""
    rows = model.outcomes[: model.n_outcomes]
    origins = rows[:, ACTION] * width + columns[rows[:, STATE]]
    targets = columns[rows[:, NEXT_STATE]]
    # END leads to itself. With no outcomes at all, `bincount` would change its type.
    return np.append(origins, END), np.append(targets, END), np.append(rows[:, COUNT], 1.0)


def induct(
    rewards: Floats,
    guessed: NDArray[np.bool_],
    outcomes: Outcomes,
    depth: int,
    gamma: float,
) -> Floats:
    """Action values, indexed by the steps that will be left afterwards, action and column.

    Args:
        rewards: For each action and column. Minus infinity rules an action out.
        guessed: Marks the actions without outcomes, which are taken to pay on every step left.
        outcomes: Their weights need not sum to 1.
        depth: The most steps to look ahead.
        gamma: The discount.
    """
    origins, targets, weights = outcomes
    chances = gamma * weights / np.bincount(origins, weights, rewards.size)[origins]
    q = np.empty((depth, rewards.shape[0], rewards.shape[1]))
    gains, guesses = rewards.copy(), np.where(guessed, rewards, 0.0)
    values = np.zeros(rewards.shape[1])
    for left in range(depth):
        future = np.bincount(origins, chances * values[targets], rewards.size)
        q[left] = gains + future.reshape(rewards.shape)
        values = q[left].max(axis=0)
        values[END] = 0.0
        gains += guesses
    return q
