"""An env seen through the numbers of its states and actions."""

import math
import operator
from typing import Any

import numpy as np

from .old_api import check_reset_pair, explain_failure, method_name
from .problem import Problem
from .space_advice import brief
from .success import Success
from .table import Flags
from .trust import Env

KEEP_TO_THE_SPACE = "Return an element of observation_space, or declare a space that holds this one"


class SteppedWorld:
    """Steps the env itself. The first reset seeds it."""

    def __init__(self, problem: Problem, seed: int) -> None:
        self.problem, self.env = problem, problem.env
        self.n_actions, self.step_limit = problem.actions.size, problem.step_limit
        self._index, self._element = problem.states.index, problem.actions.element
        self._success = Success(self.env)
        self._seed: int | None = seed
        self.info: dict[str, Any] = {}

    def reset(self) -> int:
        try:
            observation, self.info = self.env.reset(seed=self._seed)
        except Exception as error:
            if clearer := explain_failure(self.env, error, "reset"):
                raise clearer from error
            raise
        self._seed = None
        if type(self.info) is not dict:
            check_reset_pair(self.env, observation, self.info)
        try:
            return self._index(observation)
        except ValueError as error:
            check_reset_pair(self.env, observation, self.info)
            raise _wrong_observation(self.env, "reset", error) from None

    def step(self, state: int, action: int) -> tuple[int, float, bool, bool]:
        element = self._element(action_number(action))
        try:
            observation, reward, terminated, truncated, self.info = self.env.step(element)
        except Exception as error:
            if clearer := explain_failure(self.env, error, "step"):
                raise clearer from error
            raise
        try:
            result = self._index(observation), float(reward), bool(terminated), bool(truncated)
        except (TypeError, ValueError) as error:
            check_outcome(self.env, reward, terminated, truncated)
            raise _wrong_observation(self.env, "step", error) from None
        if reward != reward:  # only NaN, which would spread through all that the agent learns
            check_outcome(self.env, reward, terminated, truncated)
        return result

    def succeeded(self, state: int) -> bool | None:
        """Whether the episode that has just ended in `state` was a success, if that is known."""
        return self._success.of(state, self.info or {})


def action_number(action: int) -> int:
    try:
        return operator.index(action)
    except TypeError:
        raise TypeError(f"an action must be an int, not {action!r}") from None


def action_mask(mask: Any, n_actions: int) -> Flags | None:
    """An env's `info["action_mask"]` as flags, or None if it is absent or allows nothing."""
    return np.ravel(mask).astype(bool) if np.size(mask) == n_actions and np.any(mask) else None


def check_outcome(env: Env, reward: Any, terminated: Any, truncated: Any) -> None:
    """Raise a ValueError unless a step gave one number and two flags."""
    returned = f"{method_name(env, 'step')} returned"
    try:
        is_number = not math.isnan(reward)
    except TypeError:
        is_number = False
    if not is_number:
        raise ValueError(
            f"{returned} the reward {brief(reward)}. A reward must be one number on every step: "
            "0 if nothing is earned"
        ) from None
    for name, flag in ("terminated", terminated), ("truncated", truncated):
        try:
            bool(flag)
        except ValueError:
            raise ValueError(
                f"{returned} {name}={brief(flag)}, which must be one bool. To compare two "
                "positions, use np.array_equal"
            ) from None


def _wrong_observation(env: Env, call: str, error: Exception) -> ValueError:
    return ValueError(f"{method_name(env, call)}: the observation {error}. {KEEP_TO_THE_SPACE}")
