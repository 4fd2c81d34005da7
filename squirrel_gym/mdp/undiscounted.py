"""The optimum for gamma 1, by policy iteration (Sutton and Barto, 2018, section 4.3).

Value iteration is not enough here. A loop that pays nothing keeps whatever value it was once
given, and in a long episode a small Bellman error hides a large error in the values.

A policy has a total if it *settles*: it is sure to end the episode, or to come to *rest* among
actions that pay nothing. Resting is treated as one more action, `STOP`.
"""

from typing import NamedTuple

import numpy as np

from .backups import Backups
from .graph import Graph
from .solution import ConvergenceError, Solution, refuse_overflow
from .table import ROUNDING, Flags, Floats, Integers, Table
from .totals import STOP, Totals, advantage_errors, advantages, total_rewards

MAX_IMPROVEMENTS = 10_000
_GAINS = "the values are infinite: the best policy can collect reward for ever"
_LOSES = "there is no finite total: every policy loses reward for ever, or wins and loses by turns,"
_SWINGS = "the total has no limit: the best policy wins and loses reward by turns for ever"


class Optimum(NamedTuple):
    policy: Integers
    totals: Totals
    advantages: Floats
    #: The actions that are as good as the policy's own.
    tied: Flags


def solve_undiscounted(table: Table) -> Solution:
    """The best policy that settles. Raises if there is none, or if never settling pays more."""
    graph, everything = Graph(table), np.ones((table.n_states, table.n_actions), np.bool_)
    unpaid = np.abs(table.expected_reward) <= ROUNDING * table.reward_size
    resting = graph.lasting(unpaid.reshape(everything.shape))
    can_rest = np.asarray(resting.any(axis=1))

    policy, guess = _first_policy(table, graph, can_rest)
    best = _improve(table, graph, policy, guess, everything, can_rest, _GAINS)
    values, errors, unsure = best.totals
    if unsure.any():
        raise _error("the episode lasts too long for its total to be computed", unsure)
    _refuse_better_loops(table, graph, best)

    # Dawdling ties with progress, so break ties towards an ending.
    at_rest = can_rest & (values <= errors)
    policy = _settling_policy(graph, best.tied, at_rest)[0]
    if (policy != best.policy).any():
        # Losses too small to see in one step can add up over a very long episode.
        earned = total_rewards(table, policy, values)
        if (earned.values < values - 1000 * errors).any():
            policy = np.where(at_rest, STOP, best.policy)
    policy = np.where(policy == STOP, resting.argmax(axis=1), policy)
    q = values[:, None] + best.advantages
    residual = float(np.abs(q.max(axis=1) - values).max())
    return Solution(values, q, policy, 1.0, residual, _find_ties=best.tied.copy)


def _first_policy(table: Table, graph: Graph, can_rest: Flags) -> tuple[Integers, Floats]:
    """A policy that settles, and a guess at its values. Value iteration makes it a good one."""
    backups = Backups(table, 1.0, in_place=True)
    backups.repeat(1024, 1e-6 * table.smallest_reward)
    refuse_overflow(backups.values)
    q = table.action_values(backups.values, 1.0)
    top = q.max(axis=1)
    policy, lost = _settling_policy(graph, q == top[:, None], can_rest & (top <= 0))
    if lost.any():
        everything = np.ones(q.shape, np.bool_)
        any_way, doomed = _settling_policy(graph, everything, can_rest)
        if doomed.any():
            _improve_on_stopping(table, graph, everything & doomed[:, None], _GAINS)
            raise _error(_LOSES, doomed)
        policy = np.where(lost, any_way, policy)
    return policy, backups.values


def _settling_policy(graph: Graph, allowed: Flags, may_stop: Flags) -> tuple[Integers, Flags]:
    """Head for an ending, or else for a place to stop. Also flags the states with neither."""
    policy = graph.first_steps(allowed, graph.ending)
    if (lost := policy < 0).any():
        stops = np.broadcast_to(may_stop[:, None], allowed.shape)
        to_rest = graph.first_steps(allowed | stops, stops)
        policy = np.where(lost, np.where(may_stop, STOP, to_rest), policy)
        lost &= to_rest < 0
    return policy, lost


def _improve(
    table: Table,
    graph: Graph,
    policy: Integers,
    values: Floats,
    allowed: Flags,
    may_stop: Flags,
    fault: str,
) -> Optimum:
    """Improve a `policy` that settles, until no `allowed` action is surely better."""
    for _ in range(MAX_IMPROVEMENTS):
        values, errors, _ = totals = total_rewards(table, policy, values)
        gains, slack = advantages(table, values), advantage_errors(table, errors)
        sure_gains = np.where(allowed, gains - slack, 0.0)
        better = np.where(sure_gains.max(axis=1) > 0, sure_gains.argmax(axis=1), policy)
        better[may_stop & (values < -errors)] = STOP
        if (better == policy).all():
            return Optimum(policy, totals, gains, allowed & (gains >= -slack))
        policy = better
        # Only sure gains were taken, so a new loop with no way out gains on every lap.
        taken = policy[:, None] == np.arange(table.n_actions)
        if (trapped := _settling_policy(graph, taken, policy == STOP)[1]).any():
            raise _error(fault, trapped)
    raise ConvergenceError("policy iteration did not converge. Use a gamma below 1")


def _improve_on_stopping(table: Table, graph: Graph, allowed: Flags, fault: str) -> Optimum:
    """The optimum if one may stop anywhere. It raises if, and only if, some loop gains."""
    policy = np.full(table.n_states, STOP)
    return _improve(table, graph, policy, np.zeros(len(policy)), allowed, policy == STOP, fault)


def _refuse_better_loops(table: Table, graph: Graph, best: Optimum) -> None:
    """Raise if a loop of tied actions, which never settles, does better than `best`."""
    values, errors, _ = best.totals
    loops = graph.lasting(best.tied & ~graph.ending)
    inside = loops.any(axis=1)
    if not (inside & ((values < -errors) | (errors > 1e-6 * table.smallest_reward))).any():
        return
    # Beside a huge value, a loop that gains or loses a little looks tied. So judge it alone.
    before = np.zeros_like(loops)
    while not np.array_equal(loops, before):
        before, loops = loops, graph.lasting(_improve_on_stopping(table, graph, loops, _GAINS).tied)
    # Tied steps from s to t pay values[s] - values[t] in all. So going round for ever beats
    # settling if the values on the loop are negative on average.
    _improve_on_stopping(table.paying(-values - errors), graph, loops, _SWINGS)


def _error(fault: str, states: Flags) -> ConvergenceError:
    return ConvergenceError(
        f"with gamma 1 {fault} from state {states.argmax()}. Use a gamma below 1"
    )
