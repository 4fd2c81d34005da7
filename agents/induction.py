"""Backward induction over the states that a model has acted in.

Each step of it works on whole arrays, since `policy()`, and training on an env with no table, run
as Python. What is done once a plan is in plain loops, which compile far sooner.
"""

import numpy as np
from numpy.typing import NDArray

from .model import ACTION, COUNT, NEXT_STATE, STATE, Model

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
#: For each outcome: its flat index among actions and columns, its next column and its weight.
Outcomes = tuple[Integers, Integers, Floats]

# A plan has a column for each state acted in, after one for all other states and one for the end.
UNKNOWN, END, FIRST_STATE = range(3)


def outcomes_of(model: Model, columns: Integers, width: int) -> Outcomes:
    """Those of the model, weighted by their counts, for a plan of `width` columns."""
    size = model.n_outcomes
    origins, targets, counts = np.zeros(size, np.int64), np.zeros(size, np.int64), np.zeros(size)
    for outcome in range(size):
        row = model.outcomes[outcome]
        origins[outcome] = row[ACTION] * width + columns[row[STATE]]
        targets[outcome], counts[outcome] = columns[row[NEXT_STATE]], row[COUNT]
    return origins, targets, counts


def induct(rewards: Floats, outcomes: Outcomes, depth: int, gamma: float) -> Floats:
    """Action values, indexed by the steps that will be left afterwards, action and column.

    Args:
        rewards: For each action and column. Minus infinity rules an action out.
        outcomes: Their weights need not sum to 1. An action that has none leads to UNKNOWN.
        depth: The most steps to look ahead.
        gamma: The discount.
    """
    origins, targets, weights = outcomes
    untried = np.flatnonzero(np.logical_not(np.bincount(origins, minlength=rewards.size)))
    origins = np.append(origins, untried)
    targets = np.append(targets, np.full(len(untried), UNKNOWN))
    weights = np.append(weights, np.ones(len(untried)))
    chances = gamma * weights / np.take(np.bincount(origins, weights), origins)

    n_actions, width = rewards.shape
    q, values = np.empty((depth, n_actions, width)), np.zeros(width)
    for left in range(depth):
        future = np.bincount(origins, chances * np.take(values, targets))
        for_each_action = np.add(rewards, np.reshape(future, (n_actions, width)), out=q[left])
        values = np.maximum.reduce(for_each_action)
        values[END] = 0.0
    return q
