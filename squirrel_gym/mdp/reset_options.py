"""An env that is given the same options at every reset."""

import copy
from collections.abc import Mapping
from typing import Any

import gymnasium as gym


class ResetOptions(gym.Wrapper[Any, Any, Any, Any]):
    """Each reset gets a copy of its own, since an env may keep what it is given and change it."""

    def __init__(self, env: gym.Env[Any, Any], options: Mapping[str, Any]) -> None:
        super().__init__(env)
        self.options = copy.deepcopy(dict(options))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        chosen = copy.deepcopy(self.options) if options is None else options
        return self.env.reset(seed=seed, options=chosen)
