"""An env seen through the numbers of its states and actions."""

import operator
from typing import Any

from .problem import Problem


class SteppedWorld:
    """Steps the env itself. The first reset seeds it."""

    def __init__(self, problem: Problem, seed: int) -> None:
        self.problem, self.env = problem, problem.env
        self.n_actions, self.step_limit = problem.actions.size, problem.step_limit
        self._index, self._element = problem.states.index, problem.actions.element
        self._seed: int | None = seed
        self.info: dict[str, Any] = {}

    def reset(self) -> int:
        observation, self.info = self.env.reset(seed=self._seed)
        self._seed = None
        return self._index(observation)

    def step(self, state: int, action: int) -> tuple[int, float, bool, bool]:
        observation, reward, terminated, truncated, self.info = self.env.step(
            self._element(action_number(action))
        )
        return self._index(observation), float(reward), bool(terminated), bool(truncated)

    def succeeded(self, state: int) -> bool | None:
        """Whether the episode that has just ended in `state` was a success, if that is known."""
        base, goals, adapter = self.problem.base, self.problem.goals, self.problem.adapter
        if adapter and goals is not None and not hasattr(base, "goal_states"):
            return bool(goals[adapter.state(base)])  # a wrapper may have changed `state`
        if "is_success" in self.info:
            return bool(self.info["is_success"])
        unchanged = self.env.observation_space is base.observation_space
        return bool(goals[state]) if goals is not None and unchanged else None


def action_number(action: int) -> int:
    try:
        return operator.index(action)
    except TypeError:
        raise TypeError(f"an action must be an int, not {action!r}") from None
