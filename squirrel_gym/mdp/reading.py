"""The one reading of "a policy", for scoring, watching and plotting."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np

from ..global_random import GlobalRandom
from .greedy import GreedyPolicy, best_actions
from .policies import (
    FOR_ACTION_VALUES,
    Answers,
    Policy,
    as_probabilities,
    counts_steps,
    unmistakable,
    within_limit,
)
from .problem import Problem
from .solution import Solution
from .space_advice import brief
from .table import PROBABILITY_TOLERANCE, Floats
from .terms import Terms

_WHAT_WOULD_DO = (
    "a policy is an array with an action or a row of probabilities for each state, or one of "
    "those for each step; a Run, a Solution or a trained agent; a dict or a function from "
    "observation to action; or sg.greedy_policy(q)"
)


def own_env(policy: Any, env: Any) -> Any:
    """`env` or, if that is None, the one that a Run was trained on."""
    if env is not None:
        return env
    if not hasattr(policy, "make_env"):
        raise TypeError("name the env too, as in (policy, env): only a Run knows its own")
    return policy.make_env()


def read_policy(given: Any, problem: Problem) -> Policy:
    """Raises a ValueError that says what would do."""
    if isinstance(given, Policy):
        return given
    terms = Terms(problem)
    if isinstance(given, GreedyPolicy):
        return _greedy(given, terms)
    if isinstance(given, str | type | gym.Env) or given is None:
        raise ValueError(_refusal(given))
    if hasattr(given, "policy") and not hasattr(given, "predict"):
        return _learned(given, terms)
    if hasattr(given, "iloc"):  # pandas's rows and columns need not be in order
        is_one_column = given.ndim == 1 or given.shape[1] == 1
        answers = np.ravel(given) if is_one_column else (row for _, row in given.iterrows())
        given = dict(zip(given.index, answers, strict=True))
    if isinstance(given, Mapping):
        return _asking("the policy", _dict_lookup(given, terms), terms)
    if callable(given):
        name = getattr(given, "__name__", "").removeprefix("<lambda>") or "the policy"
        return _asking(name, partial(_call, given, terms), terms, given)
    if np.ndim(np.asarray(given, object)) == 0:
        raise ValueError(_refusal(given))
    return Policy.of_rows("the policy", _rows(given, terms))


def _refusal(given: Any) -> str:
    advice = ""
    if isinstance(given, gym.Env):
        advice = ". The policy comes first, and then the env"
    elif isinstance(given, str | type):
        advice = ". Train an agent with sg.train, read a file with sg.load, or use sg.solve(env)"
    elif hasattr(given, "predict"):
        advice = ". Pass lambda observation: model.predict(observation, deterministic=True)[0]"
    return f"{_WHAT_WOULD_DO}; not {type(given).__name__} {brief(given)}{advice}"


def _rows(array: Any, terms: Terms) -> Floats:
    """As `as_probabilities`, but the actions may also be laid out like the map."""
    array, shape = np.asarray(array), terms.shape
    by_step = counts_steps(array.shape, *shape) and terms.problem.step_limit == 1
    if array.ndim > 1 and array.shape != shape and array.size == shape[0] and not by_step:
        _check_axes(array.shape, terms)
        array = array.ravel()
    return as_probabilities(array, *shape, terms.problem.step_limit)


def _check_axes(shape: tuple[int, ...], terms: Terms) -> None:
    """An array with an axis for each part of the observation must have them in that order."""
    last = terms.observation_of(terms.shape[0] - 1) if terms.states else None
    if len(shape) > 1 and isinstance(last, tuple | np.ndarray) and np.shape(last) == (len(shape),):
        sizes = tuple((np.subtract(last, terms.observation_of(0)) + 1).tolist())
        if shape != sizes:
            raise ValueError(f"the parts of the observation take {sizes} values, not {shape}")


def _learned(given: Any, terms: Terms) -> Policy:
    """A Run, a Solution or an agent."""
    is_agent = callable(given.policy)
    policy, q = given.policy() if is_agent else given.policy, getattr(given, "q", None)
    if is_agent:
        policy = within_limit(policy, *terms.shape, terms.problem.step_limit)
    elif isinstance(given, Solution) and given.horizon:
        check_steps("the solution", given.horizon, terms.problem)
        policy = unmistakable(policy, terms.shape[1])
    rows = _rows(policy, terms)
    gamma = getattr(given, "gamma", getattr(given, "settings", {}).get("gamma"))
    name = type(given).__name__ if is_agent else getattr(given, "agent", "the solution")
    return Policy.of_rows(
        name,
        rows,
        q=fitting_q(q, rows),
        gamma=float(gamma) if isinstance(gamma, int | float) else None,
        visits=None if is_agent else getattr(given, "visits", None),
    )


def fitting_q(q: Any, rows: Floats) -> Floats | None:
    """An agent's `q` may hold anything. It counts only if it has a value for each probability."""
    fits = isinstance(q, np.ndarray | list) and np.shape(q) == rows.shape
    return np.array(q, np.float64) if fits else None


def _greedy(given: GreedyPolicy, terms: Terms) -> Policy:
    q, shape = given.table(terms), terms.shape
    if q.shape != shape and not isinstance(given.q, dict) and given.q.shape[1:] == shape:
        return _greedy_by_step(given.q, terms.problem)
    if q.shape != shape:
        advice = ". Pass q.T" if q.shape == shape[::-1] else ""
        raise ValueError(
            f"{terms.problem.name} has {shape[0]:,} states and {shape[1]} actions, but the Q-table "
            f"has {q.shape[0]:,} and {q.shape[1]:,}{advice}"
        )
    if isinstance(given.q, dict):
        terms.refuse_revealed()
    else:
        _check_axes(given.q.shape[:-1], terms)
    return Policy.of_rows("the Q-table", as_probabilities(best_actions(q), *shape), q=q)


def _greedy_by_step(q: Floats, problem: Problem) -> Policy:
    check_steps("the Q-table", len(q), problem)
    return Policy.of_rows("the Q-table", np.eye(q.shape[2])[best_actions(q)], q=q)


def check_steps(subject: str, n_steps: int, problem: Problem) -> None:
    if n_steps != problem.step_limit:
        raise ValueError(
            f"{subject} is for {n_steps:,} steps, but the step limit of {problem.name} is "
            f"{problem.step_limit:,}"
        )


def _dict_lookup(given: Mapping[Any, Any], terms: Terms) -> Callable[[int], Floats]:
    rows = {terms.state_of(key): _row(given[key], key, terms) for key in given}
    default = getattr(given, "default_factory", None)
    with GlobalRandom(0):
        others = [_row(default(), "other states", terms) for _ in range(100 if default else 0)]  # type: ignore[misc]
    is_fixed = len({row.tobytes() for row in others}) == 1

    def ask(state: int) -> Floats:
        if state in rows:
            return rows[state]
        if is_fixed:
            return others[0]
        remark = ", and its default is drawn at random" if others else ""
        place = brief(terms.observation_of(state))
        raise ValueError(f"the policy reaches {place}, but has no action for it{remark}")

    return ask


def _call(function: Callable[[Any], Any], terms: Terms, state: int) -> Floats:
    observation = terms.observation_of(state)
    return _row(function(observation), observation, terms)


def _row(answer: Any, observation: Any, terms: Terms) -> Floats:
    """From an action or, if actions are numbers, from the probability of each."""
    row, are_numbers = np.zeros(terms.shape[1]), np.isscalar(terms.actions.element(0))
    try:
        if are_numbers and hasattr(answer, "items"):  # a dict or a Series
            labels, chances = zip(*answer.items(), strict=True)
            row[terms.action_numbers(labels)] = chances
        elif are_numbers and np.shape(answer) == row.shape:
            row[:] = answer
        else:
            row[terms.actions.index(answer)] = 1.0
            return row
    except (TypeError, ValueError) as error:
        raise ValueError(f"for {brief(observation)}, the policy gives no action: {error}") from None
    if not (row.min() >= 0 and abs(row.sum() - 1) <= PROBABILITY_TOLERANCE):
        raise ValueError(
            f"for {brief(observation)}, the policy gives {brief(answer)}, which is neither an "
            f"action nor probabilities that sum to 1. {FOR_ACTION_VALUES}"
        )
    return np.asarray(row / row.sum())


def _asking(name: str, ask: Callable[[int], Floats], terms: Terms, function: Any = None) -> Policy:
    terms.refuse_revealed()

    def find_answers() -> Answers:
        from .asking import answers_of, answers_of_function  # arrays need none of tabulation

        if function is None:
            return answers_of(ask, terms.problem)
        return answers_of_function(function, ask, terms.problem)

    return Policy(name, find_answers, lambda state, step: ask(state))
