"""What a map says of a policy in each state: its actions, its value and its mistakes."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..mdp.planning import policy_values
from ..mdp.policies import Policy
from ..mdp.solving import DEFAULT_GAMMA, Solution, solve
from ..mdp.table import Flags, Floats, Table
from ..validation import check_number
from .routes import MOST_ROUTES_SHOWN, route_to_draw
from .shapes import Layout, goals_of, starts_of

#: An action that is rarer than this share of the state's likeliest gets no arrow.
_LEAST_WEIGHT = 0.1


@dataclass(frozen=True)
class Marks:
    #: For each state and action, its probability as a share of the likeliest's; 0 if not shown.
    weights: Floats
    #: NaN where unknown.
    values: Floats
    value_label: str
    #: The states of which the policy knows nothing, and why not.
    blank: Flags
    why_blank: str
    #: The actions that are not optimal for `gamma`; None if the optimum is unknown.
    wrong: Flags | None
    gamma: float
    #: One from each start.
    routes: list[list[int]]


def marks_of(source: Any, policy: Policy, layout: Layout, gamma: float | None) -> Marks:
    """`source` is what the `policy` was read from, since a Solution knows more."""
    gamma = next(each for each in (gamma, policy.gamma, DEFAULT_GAMMA) if each is not None)
    gamma, model, best = check_number("gamma", gamma, 0, 1), layout.model, None
    with suppress(ValueError):  # no finite optimum
        best = solve(model, gamma) if model else None
    blank, why_blank = _blank_states(source, policy, layout, best)

    weights = policy.rows / policy.rows.max(axis=1, keepdims=True)
    values, label = np.full(len(weights), np.nan), "Value"
    if isinstance(source, Solution):
        weights, values = np.maximum(weights, source.optimal_actions), source.values
    elif policy.q is not None:
        values = policy.q.max(axis=1)
    elif model:
        with suppress(ValueError):  # no finite total
            values, label = policy_values(policy, model, gamma), f"Value for gamma {gamma:g}"
    weights = np.where(blank[:, None] | (weights < _LEAST_WEIGHT), 0.0, weights)
    values = np.where(blank | ~np.isfinite(values), np.nan, values)

    routes: list[list[int]] = []
    most_starts = MOST_ROUTES_SHOWN if layout.grid.maze else 1  # only a maze marks several
    if model and 0 < len(starts := starts_of(model)) <= most_starts:
        chain, goals = model.table.following(policy.rows), goals_of(model)
        routes = [route_to_draw(chain, start, goals, ~blank) for start in starts]
    wrong = None if best is None else (weights > 0) & ~best.optimal_actions
    if model and best and wrong is not None and gamma == 1:
        wrong |= (weights > 0) & _dawdling(model.table.following(policy.rows), wrong, best)[:, None]
    return Marks(weights, values, label, blank, why_blank, wrong, gamma, routes)


def _dawdling(chain: Table, wrong: Flags, best: Solution) -> Flags:
    """With gamma 1 each step of a loop can be optimal, though the loop never earns anything."""
    ends = chain.sum_by_pair(chain.probability * chain.terminated) > 0
    is_worth_something = best.values > 1e-9 * chain.smallest_reward
    stuck = ~chain.leading_to(ends | wrong.any(axis=1) | ~is_worth_something)
    return np.asarray(stuck)


def _blank_states(
    source: Any, policy: Policy, layout: Layout, best: Solution | None
) -> tuple[Flags, str]:
    if policy.visits is not None:
        return policy.visits.reshape(len(policy.visits), -1).sum(axis=1) == 0, "never visited"
    if policy.q is None or isinstance(source, Solution):
        return ~policy.known, "no action given"
    untouched = _as_initialised(policy.q, layout)
    if best:  # a row may be level because its actions really are as good as each other
        untouched &= ~np.isclose(policy.q, best.q).all(axis=1)
    return untouched | np.isnan(policy.q).all(axis=1), "never updated"


def _as_initialised(q: Floats, layout: Layout) -> Flags:
    """The level rows that hold 0, the table's top, or what a cell that is never acted in holds."""
    tops, final = q.max(axis=1), np.flatnonzero(layout.grid.final)
    is_level = ((q == tops[:, None]) | np.isneginf(q)).all(axis=1)
    optimism = np.nanmax(tops) if (np.isfinite(q).sum(axis=1) > 1).all() else 0.0
    return np.asarray(is_level & np.isin(tops, [0.0, optimism, *tops[final][is_level[final]]]))
