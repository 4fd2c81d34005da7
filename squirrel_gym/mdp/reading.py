"""The one reading of "a policy", for scoring, watching and plotting."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np

from .greedy import GreedyPolicy, best_actions
from .policies import FOR_ACTION_VALUES, Answers, Policy, as_probabilities
from .problem import Problem
from .space_advice import brief
from .table import PROBABILITY_TOLERANCE, Floats

_WHAT_WOULD_DO = (
    "a policy is an array with an action or a row of probabilities for each state; a Run, a "
    "Solution or a trained agent; a dict or a function from observation to action; or "
    "sg.greedy_policy(q)"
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
    if isinstance(given, GreedyPolicy):
        return _greedy(given, problem)
    if isinstance(given, str | type | gym.Env) or given is None:
        raise ValueError(_refusal(given))
    if hasattr(given, "policy") and not hasattr(given, "predict"):
        return _learned(given, problem)
    if hasattr(given, "iloc") and given.ndim == 1:  # a Series need not be in order
        given = dict(given.items())
    if isinstance(given, Mapping):
        return _asking("the policy", _dict_lookup(given, problem), problem)
    if callable(given):
        name = getattr(given, "__name__", "").removeprefix("<lambda>") or "the policy"
        return _asking(name, partial(_call, given, problem), problem, given)
    if np.ndim(np.asarray(given, object)) == 0:
        raise ValueError(_refusal(given))
    return Policy.of_rows("the policy", _rows(given, problem))


def _refusal(given: Any) -> str:
    advice = ""
    if isinstance(given, gym.Env):
        advice = ". The policy comes first, and then the env"
    elif isinstance(given, str | type):
        advice = ". Train an agent with sg.train, read a file with sg.load, or use sg.solve(env)"
    elif hasattr(given, "predict"):
        advice = ". Pass lambda observation: model.predict(observation, deterministic=True)[0]"
    return f"{_WHAT_WOULD_DO}; not {type(given).__name__} {brief(given)}{advice}"


def _rows(array: Any, problem: Problem) -> Floats:
    """As `as_probabilities`, but the actions may also be laid out like the map."""
    array, shape = np.asarray(array), (problem.states.size, problem.actions.size)
    if array.ndim > 1 and array.shape != shape and array.size == shape[0]:
        _check_axes(array.shape, problem)
        array = array.ravel()
    return as_probabilities(array, *shape)


def _check_axes(shape: tuple[int, ...], problem: Problem) -> None:
    """An array with an axis for each part of the observation must have them in that order."""
    last = problem.states.element(problem.states.size - 1)
    if len(shape) > 1 and isinstance(last, tuple | np.ndarray) and np.shape(last) == (len(shape),):
        sizes = tuple((np.subtract(last, problem.states.element(0)) + 1).tolist())
        if shape != sizes:
            raise ValueError(f"the parts of the observation take {sizes} values, not {shape}")


def _learned(given: Any, problem: Problem) -> Policy:
    """A Run, a Solution or an agent."""
    is_agent = callable(given.policy)
    rows = _rows(given.policy() if is_agent else given.policy, problem)
    q = getattr(given, "q", None)
    has_q = isinstance(q, np.ndarray | list) and np.shape(q) == rows.shape
    gamma = getattr(given, "gamma", getattr(given, "settings", {}).get("gamma"))
    name = type(given).__name__ if is_agent else getattr(given, "agent", "the solution")
    return Policy.of_rows(
        name,
        rows,
        q=np.array(q, np.float64) if has_q else None,
        gamma=float(gamma) if isinstance(gamma, int | float) else None,
        visits=None if is_agent else getattr(given, "visits", None),
    )


def _greedy(given: GreedyPolicy, problem: Problem) -> Policy:
    shape = problem.states.size, problem.actions.size
    q = given.table(shape, partial(_state_of, problem), problem.actions.index)
    if q.shape != shape:
        advice = ". Pass q.T" if q.shape == shape[::-1] else ""
        raise ValueError(
            f"{problem.name} has {shape[0]:,} states and {shape[1]} actions, but the Q-table has "
            f"{q.shape[0]:,} and {q.shape[1]:,}{advice}"
        )
    if not isinstance(given.q, dict):
        _check_axes(given.q.shape[:-1], problem)
    return Policy.of_rows("the Q-table", as_probabilities(best_actions(q), *shape), q=q)


def _state_of(problem: Problem, key: Any) -> int:
    """An observation that cannot be a key, such as a dict, may go by its number."""
    if isinstance(key, int | np.integer) and not np.isscalar(problem.states.element(0)):
        return int(range(problem.states.size)[key])
    try:
        return problem.states.index(key)
    except ValueError as error:
        raise ValueError(f"the keys must be observations of {problem.name}, but {error}") from None


def _dict_lookup(given: Mapping[Any, Any], problem: Problem) -> Callable[[int], Floats]:
    rows = {_state_of(problem, key): _row(given[key], key, problem) for key in given}
    default = getattr(given, "default_factory", None)

    def ask(state: int) -> Floats:
        if state in rows:
            return rows[state]
        observation = problem.states.element(state)
        if default is None:
            raise ValueError(f"the policy reaches {brief(observation)}, but has no action for it")
        return _row(default(), observation, problem)

    return ask


def _call(function: Callable[[Any], Any], problem: Problem, state: int) -> Floats:
    observation = problem.states.element(state)
    return _row(function(observation), observation, problem)


def _row(answer: Any, observation: Any, problem: Problem) -> Floats:
    """From an action or, if actions are numbers, from the probability of each."""
    actions, row = problem.actions, np.zeros(problem.actions.size)
    try:
        if isinstance(answer, Mapping) and np.isscalar(actions.element(0)):
            row[list(map(actions.index, answer))] = list(answer.values())
        elif np.isscalar(actions.element(0)) and np.shape(answer) == row.shape:
            row[:] = answer
        else:
            row[actions.index(answer)] = 1.0
            return row
    except (TypeError, ValueError) as error:
        raise ValueError(f"for {brief(observation)}, the policy gives no action: {error}") from None
    if not (row.min() >= 0 and abs(row.sum() - 1) <= PROBABILITY_TOLERANCE):
        raise ValueError(
            f"for {brief(observation)}, the policy gives {brief(answer)}, which is neither an "
            f"action nor probabilities that sum to 1. {FOR_ACTION_VALUES}"
        )
    return np.asarray(row / row.sum())


def _asking(
    name: str, ask: Callable[[int], Floats], problem: Problem, function: Any = None
) -> Policy:
    def find_answers() -> Answers:
        from .asking import answers_of, answers_of_function  # arrays need none of tabulation

        if function is None:
            return answers_of(ask, problem)
        return answers_of_function(function, ask, problem)

    return Policy(name, find_answers, ask)
