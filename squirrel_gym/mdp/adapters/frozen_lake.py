"""Gymnasium's FrozenLake."""

from typing import Any

import numpy as np
from gymnasium.envs.toy_text import frozen_lake

from ..table import Flags
from .adapter import DOWN, LEFT, RIGHT, UP, Adapter, GridMap


class FrozenLake(Adapter):
    kind = frozen_lake.FrozenLakeEnv
    safe_options = ("desc", "map_name", "is_slippery", "success_rate", "reward_schedule")
    naming_options = ("map_name",)

    def goals(self, env: Any) -> Flags:
        return np.isin(env.desc, b"G").ravel()

    def grid_map(self, env: Any) -> GridMap:
        letters = np.asarray(env.desc).tobytes().decode().replace("F", ".")
        return GridMap((env.nrow, env.ncol), letters, (LEFT, DOWN, RIGHT, UP))

    def portable_arguments(self, env: Any, given: dict[str, Any]) -> dict[str, Any]:
        drawn_at_random = given.get("map_name", "") is None
        if drawn_at_random or given.get("desc") is not None:
            return given | {"desc": [row.tobytes().decode() for row in np.asarray(env.desc)]}
        return given

    def module_data(self) -> object:
        return frozen_lake.MAPS
