"""What a map says of a policy in each state: its actions, its value and its mistakes."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..mdp.moments import Moments, moments_of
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
    #: The policy's action values or, if it has none, those that it earns. None if unknown.
    q: Floats | None
    #: When each state is shown, if the policy counts steps.
    moments: Moments | None


def marks_of(
    source: Any, policy: Policy, layout: Layout, gamma: float | None, step: int | None
) -> Marks:
    """`source` is what the `policy` was read from, since a Solution knows more."""
    model, moments = layout.model, moments_of(policy, layout.model, step)
    # Steps are counted for the sake of the score, which has no discount.
    usual = 1.0 if moments else DEFAULT_GAMMA
    gamma = next(each for each in (gamma, policy.gamma, usual) if each is not None)
    gamma, best, shown = check_number("gamma", gamma, 0, 1), None, policy
    with suppress(ValueError):  # no finite optimum, or one too large to hold
        best = solve(model, gamma, horizon=len(policy.rows) if moments else None) if model else None
    if moments:
        shown, best = moments.of_policy(policy), best and moments.of_solution(best)
        source = moments.of_solution(source) if isinstance(source, Solution) else source
    blank, why_blank = _blank_states(source, shown, layout, best)
    # A state that is blank at one step may be known at the step when the route gets there.
    routes = _routes(policy, layout, ~blank | (bool(moments) and policy.visits is None))
    if moments and moments.step:
        routes = [route[moments.step :] for route in routes if len(route) > moments.step + 1]
    if moments and policy.visits is None and moments.out_of_reach.any():
        why_blank = f"{why_blank}, or " * bool(blank.any()) + "out of reach"
    blank = blank | moments.out_of_reach if moments else blank

    weights, q, label = shown.rows / shown.rows.max(axis=1, keepdims=True), shown.q, "Value"
    if isinstance(source, Solution):
        weights, values = np.maximum(weights, source.optimal_actions), source.values
    elif q is not None:
        values = q.max(axis=1)
    else:
        values, q = _earned(policy, layout, gamma, moments)
        label += f" for gamma {gamma:g}" * (q is not None)
    weights = np.where(blank[:, None] | (weights < _LEAST_WEIGHT), 0.0, weights)
    values = np.where(blank | ~np.isfinite(values), np.nan, values)

    wrong = None if best is None else (weights > 0) & ~best.optimal_actions
    if model and best and wrong is not None and gamma == 1 and not moments:
        wrong |= (weights > 0) & _dawdling(model.table.following(policy.rows), wrong, best)[:, None]
    return Marks(weights, values, label, blank, why_blank, wrong, gamma, routes, q, moments)


def _routes(policy: Policy, layout: Layout, known: Flags) -> list[list[int]]:
    model = layout.model
    most_starts = MOST_ROUTES_SHOWN if layout.grid.maze else 1  # only a maze marks several
    if not model or len(starts := starts_of(model)) > most_starts:
        return []
    return [route_to_draw(model.table, policy.rows, s, goals_of(model), known) for s in starts]


def _earned(
    policy: Policy, layout: Layout, gamma: float, moments: Moments | None
) -> tuple[Floats, Floats | None]:
    """The policy's exact values and action values; NaN and None if they are unknown."""
    if (model := layout.model) and moments:
        q = moments.action_values(policy.rows, model.table, gamma)
        return (moments.pick(policy.rows) * q).sum(axis=1), q
    if model:
        with suppress(ValueError):  # no finite total
            values = policy_values(policy, model, gamma)
            is_over = np.resize(layout.grid.final_states(), len(values))
            onward = np.where(is_over, 0.0, np.where(policy.known, values, np.nan))
            return values, model.table.action_values(onward, gamma)
    return np.full(len(policy.known), np.nan), None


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
