"""One step for each state, so that a policy that counts steps fits in one picture."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..validation import check_integer
from .policies import Policy
from .problem import Problem
from .solution import Solution
from .table import Flags, Floats, Integers, Table

# Chances that differ by less are level, and the earlier step is then taken.
_LEAST_GAIN = 1 + 1e-9


@dataclass(frozen=True, eq=False)
class Moments:
    """For each state, the step at which it is shown."""

    steps: Integers
    #: The states in which no episode can be at any step. Their `steps` mean nothing.
    out_of_reach: Flags
    #: The step, if all states share one.
    step: int | None = None

    @classmethod
    def at(cls, step: int, n_steps: int, n_states: int) -> "Moments":
        step = check_integer("step", step, 0, n_steps - 1)
        return cls(np.full(n_states, step), np.zeros(n_states, np.bool_), step)

    def words(self, place: str) -> str:
        return (
            f"each {place} at its likeliest step" if self.step is None else f"at step {self.step}"
        )

    def pick(self, by_step: NDArray[Any]) -> NDArray[Any]:
        """From an array `[step, state, ...]`, each state's entry."""
        return np.asarray(by_step[self.steps, np.arange(len(self.steps))])

    def of_policy(self, policy: Policy) -> Policy:
        """What is shown. It is no policy to follow or to score."""
        q = None if policy.q is None else self.pick(policy.q)
        rows = self.pick(policy.rows)
        return Policy.of_rows(policy.name, rows, q=q, gamma=policy.gamma, visits=policy.visits)

    def of_solution(self, best: Solution) -> Solution:
        values, q, policy = map(self.pick, (best.values, best.q, best.policy))
        ties = self.pick(best.optimal_actions)
        return Solution(values, q, policy, best.gamma, best.residual, _find_ties=ties.copy)

    def action_values(self, rows: Floats, table: Table, gamma: float) -> Floats:
        """What each action earns in the steps that remain, if `rows` is followed after it."""
        shown, values = np.empty(rows.shape[1:]), np.zeros(table.n_states)
        for step in reversed(range(self.steps.min(), len(rows))):
            q, is_now = table.action_values(values, gamma), self.steps == step
            shown[is_now], values = q[is_now], (rows[step] * q).sum(axis=1)
        return shown


def moments_of(policy: Policy, model: Problem | None, step: int | None = None) -> Moments | None:
    """`step` or else each state's likeliest, which needs a table. None if no steps are counted."""
    if not policy.counts_steps:
        refuse_step(step)
        return None
    if step is None and model:
        try:
            table, start = model.table, model.start
        except ValueError:  # it has no table, or publishes no start
            pass
        else:
            return _likeliest(policy.rows, table, start)
    return Moments.at(0 if step is None else step, *policy.rows.shape[:2])


def refuse_step(step: int | None) -> None:
    if step is not None:
        raise ValueError("step= is for a policy that counts steps; this one is the same at each")


def _likeliest(rows: Floats, table: Table, start: Floats) -> Moments:
    """When the policy is likeliest to be in each state or, if never, when an episode first can."""
    steps, top = np.full(table.n_states, -1), np.zeros(table.n_states)
    chance, possible = start, start > 0
    for step, now in enumerate(rows):
        steps[(chance > top * _LEAST_GAIN) | (possible & (steps < 0))] = step
        top = np.maximum(top, chance)
        flow = (chance[:, None] * now).ravel()[table.pair] * table.onward
        chance = np.bincount(table.next_state, flow, table.n_states).astype(np.float64)
        possible[table.next_state[possible[table.state] & (table.onward > 0)]] = True
    return Moments(np.maximum(steps, 0), steps < 0)
