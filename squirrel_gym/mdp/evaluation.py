"""Scoring a policy within the env's step limit."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from ..display import Overview, Shown
from ..numerals import number, share, with_interval
from ..validation import check_integer, check_number
from .ceilings import ceiling
from .expectation import Expectation, push
from .making import EnvLike, as_problem
from .policies import NotATable, Policy, as_probabilities
from .problem import Problem
from .reading import own_env, read_policy
from .sampling import sample_episodes
from .table import Floats


@dataclass(frozen=True, repr=False)
class Score(Shown):
    """What `evaluate` returns: how well a policy does within the env's step limit.

    Attributes:
        mean_return: The mean of an episode's total reward, discounted by `gamma`.
        success_rate: The chance of a good ending, such as home; None if the env does not say.
        mean_length: The mean number of steps in an episode.
        ceiling: The highest mean return of any policy; None if the env has no table.
        exact: Whether the figures were worked out from the table, rather than sampled.
        step_limit: The most steps that an episode could take.
        interval: If sampled, the 95% interval of `mean_return`; otherwise None.
        why_sampled: If sampled, the reason; otherwise None.
        std_return: The standard deviation of one episode's return.
        gamma: The discount of the returns and of the ceiling.

    Example:
        >>> at_random = np.full((16, 4), 0.25)
        >>> score = sg.evaluate(at_random, "FrozenLake-v1")
        >>> round(score.mean_return, 3), round(score.ceiling, 3), score.exact
        (0.014, 0.744, True)
    """

    mean_return: float
    success_rate: float | None
    mean_length: float
    ceiling: float | None
    exact: bool
    step_limit: int
    interval: tuple[float, float] | None = None
    why_sampled: str | None = None
    std_return: float = math.nan
    gamma: float = 1.0

    def facts(self) -> dict[str, str]:
        """Its figures, in words."""
        kind = "exact" if self.exact else f"sampled, as {self.why_sampled}"
        return {
            "return": f"{with_interval(self.mean_return, self.interval)} ({kind})",
            "spread": f"{number(self.std_return)} (standard deviation of an episode's return)",
            "ceiling": number(self.ceiling),
            "success": share(self.success_rate),
            "length": f"{number(self.mean_length)} steps, within a limit of {self.step_limit:,}",
        }

    def _overview(self) -> Overview:
        return Overview("Score" + f" for gamma {self.gamma:g}" * (self.gamma < 1), self.facts())


def evaluate(
    policy: Any,
    env: EnvLike | None = None,
    *,
    gamma: float = 1.0,
    episodes: int = 1000,
    seed: int = 0,
    reset_options: Mapping[str, Any] | None = None,
    progress: bool | None = None,
) -> Score:
    """Score a policy exactly or, where there is no table to trust, by sampling episodes.

    Args:
        policy: An array with an action, or a row of probabilities, for each state, or one of
            those for each step; a Run, a Solution or a trained agent; a dict or a function from
            observation to action; or `greedy_policy(q)`.
        env: An id, `file.py:Class`, `module:Class` or an instance. A Run knows its own.
        gamma: The discount of the return and of the ceiling.
        episodes: How many episodes a sampled score rests on.
        seed: Seeds those episodes.
        reset_options: Given to every `reset` as its `options`. The score is then sampled, unless
            they only choose the start of a maze or a TableEnv.
        progress: Whether a slow score shows a progress bar. None does in terminals and notebooks.

    Returns:
        The policy's `Score`.

    Example:
        >>> round(sg.evaluate(sg.solve("FrozenLake-v1"), "FrozenLake-v1").success_rate, 3)
        0.74
    """
    episodes, seed = check_integer("episodes", episodes, 2), check_integer("seed", seed, 0)
    gamma = check_number("gamma", gamma, 0, 1)
    if isinstance(policy, str | gym.Env) and not isinstance(env, str | gym.Env | None):
        raise TypeError("the policy comes first, and then the env")
    problem = as_problem(own_env(policy, env), reset_options)
    policy = read_policy(policy, problem)
    if reason := problem.why_stepped:
        return _sampled_score(policy, problem, episodes, seed, gamma, reason)
    try:
        rows = policy.rows
    except NotATable as error:
        return _sampled_score(policy, problem, episodes, seed, gamma, str(error))
    expected = _push(rows, problem, gamma=gamma, with_variance=True, progress=progress)
    top, spread = ceiling(problem, gamma, progress), math.sqrt(expected.variance)
    return Score(*expected[:3], top, True, problem.step_limit, std_return=spread, gamma=gamma)


def expect(policy: ArrayLike, problem: Problem) -> Expectation:
    """What the table says of `policy` within the step limit."""
    table = problem.table
    rows = as_probabilities(policy, table.n_states, table.n_actions, problem.step_limit)
    return _push(rows, problem)


def _push(rows: Floats, problem: Problem, **how: Any) -> Expectation:
    return push(rows, problem.table, problem.start, problem.step_limit, goals=problem.goals, **how)


def _sampled_score(
    policy: Policy, problem: Problem, episodes: int, seed: int, gamma: float, reason: str
) -> Score:
    from scipy.special import stdtrit  # exact scores do without SciPy's import time

    sample = sample_episodes(policy, problem, episodes, seed, gamma)
    returns, lengths, successes = zip(*sample, strict=True)
    mean, spread = float(np.mean(returns)), float(np.std(returns, ddof=1))
    margin = float(stdtrit(episodes - 1, 0.975) * spread / math.sqrt(episodes))
    known = any(success is not None for success in successes)
    return Score(
        mean_return=mean,
        success_rate=successes.count(True) / episodes if known else None,
        mean_length=float(np.mean(lengths)),
        ceiling=None if problem.why_stepped else ceiling(problem, gamma),
        exact=False,
        step_limit=problem.step_limit,
        interval=(mean - margin, mean + margin),
        why_sampled=reason,
        std_return=spread,
        gamma=gamma,
    )
