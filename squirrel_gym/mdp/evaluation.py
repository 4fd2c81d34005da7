"""Scoring a policy within the env's step limit."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from ..validation import check_integer
from .backups import Backups, passes_at_once, push_forward
from .making import EnvLike, as_problem
from .policies import as_probabilities, sample_episodes
from .problem import Problem
from .table import Table

# For each table, by step limit and start.
_ceilings: WeakKeyDictionary[Table, dict[tuple[int, bytes], float]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Score:
    """What a policy earns, undiscounted, within `step_limit` steps.

    `ceiling` is the highest mean return of any policy. A sampled score has none; it has a 95%
    `interval` for its mean return, and says `why_sampled`. `success_rate` is None if unknown.
    """

    mean_return: float
    success_rate: float | None
    mean_length: float
    ceiling: float | None
    exact: bool
    step_limit: int
    interval: tuple[float, float] | None = None
    why_sampled: str | None = None


def evaluate(
    policy: ArrayLike,
    env: EnvLike,
    *,
    episodes: int = 1000,
    seed: int = 0,
    reset_options: Mapping[str, Any] | None = None,
) -> Score:
    """Score a policy exactly or, where the env has no table to trust, by sampling episodes.

    Args:
        policy: An action for each state, or one row of probabilities per state.
        env: An id, `file.py:Class`, `module:Class` or an instance.
        episodes: How many episodes a sampled score rests on.
        seed: Seeds those episodes.
        reset_options: Given to every `reset` as its `options`. The score is then sampled, unless
            they only choose the start of a TableEnv.

    Returns:
        The policy's `Score`.
    """
    episodes, seed = check_integer("episodes", episodes, 2), check_integer("seed", seed, 0)
    problem = as_problem(env, reset_options)
    if problem.why_stepped:
        return _sampled_score(policy, problem, episodes, seed)
    total, success_rate, length, _ = expect(policy, problem)
    return Score(total, success_rate, length, ceiling(problem), True, problem.step_limit)


class Expectation(NamedTuple):
    mean_return: float
    success_rate: float | None
    mean_length: float
    #: The chance that the episode is still going at the step limit.
    unfinished: float


def expect(policy: ArrayLike, problem: Problem) -> Expectation:
    """What the table says of `policy` within the step limit."""
    table, goals, limit = problem.table, problem.goals, problem.step_limit
    rows = as_probabilities(policy, table.n_states, table.n_actions)
    outcomes = table.offsets, table.next_state, table.probability, table.terminated
    counted = np.zeros(table.n_states, np.bool_) if goals is None else goals
    chance, total, successes, length = problem.start.copy(), 0.0, 0.0, 0.0
    batch, rewards = passes_at_once(table), table.expected_reward
    # A chance costs time to follow, so drop it once even the largest reward cannot make it count.
    negligible = 1e-24 * table.smallest_reward / max(table.smallest_reward, table.reward_size.max())
    for done in range(0, limit, batch):
        steps = min(batch, limit - done)
        part = push_forward(*outcomes, rewards, counted, rows, chance, steps, float(negligible))
        total, successes, length = total + part[0], successes + part[1], length + part[2]
        if steps == batch and not chance.any():
            break
    success_rate = None if goals is None else min(successes, 1.0)
    return Expectation(total, success_rate, length, float(chance.sum()))


def ceiling(problem: Problem) -> float:
    """The highest mean return within the step limit, by backward induction."""
    table, key = problem.table, (problem.step_limit, problem.start.tobytes())
    known = _ceilings.setdefault(table, {})
    if key not in known:
        backups = Backups(table, 1.0, in_place=False, start=problem.start)
        backups.repeat(problem.step_limit, 1e-15 * table.smallest_reward)
        known[key] = float((problem.start * backups.values).sum())
    return known[key]


def _sampled_score(policy: ArrayLike, problem: Problem, episodes: int, seed: int) -> Score:
    from scipy.special import stdtrit  # exact scores do without SciPy's import time

    sample = sample_episodes(policy, problem, episodes, seed)
    returns, lengths, successes = zip(*sample, strict=True)
    mean = float(np.mean(returns))
    margin = float(stdtrit(episodes - 1, 0.975) * np.std(returns, ddof=1) / math.sqrt(episodes))
    known = any(success is not None for success in successes)
    return Score(
        mean_return=mean,
        success_rate=successes.count(True) / episodes if known else None,
        mean_length=float(np.mean(lengths)),
        ceiling=None,
        exact=False,
        step_limit=problem.step_limit,
        interval=(mean - margin, mean + margin),
        why_sampled=problem.why_stepped,
    )
