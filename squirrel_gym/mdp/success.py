"""Whether an episode ended well."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from .adapters import adapter_for
from .spaces import numbering
from .table import Flags
from .trust import Env


class Success:
    def __init__(self, env: Env) -> None:
        self._base: Any = env.unwrapped
        self._adapter = adapter_for(type(self._base))
        self._keeps_states = env.observation_space is self._base.observation_space

    @cached_property
    def goals(self) -> Flags | None:
        """For each state of the unwrapped env, whether ending there is a success, if known."""
        base = self._base
        if self._adapter:
            return self._adapter.goals(base)
        if getattr(base, "goal_states", None) is not None:
            states = numbering(base.observation_space)
            return np.isin(np.arange(states.size), [*map(states.index, base.goal_states)])
        return None

    def of(self, state: int | None, info: Mapping[str, Any]) -> bool | None:
        """Whether the episode that has just ended in `state` was a success, if that is known."""
        goals = self.goals
        if self._adapter and goals is not None and not hasattr(self._base, "goal_states"):
            return bool(goals[self._adapter.state(self._base)])  # a wrapper may change `state`
        if "is_success" in info:
            return bool(info["is_success"])
        is_known = goals is not None and state is not None and self._keeps_states
        return bool(goals[state]) if is_known else None  # type: ignore[index]
