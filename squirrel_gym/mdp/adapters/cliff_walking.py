"""Gymnasium's CliffWalking."""

from typing import Any

import numpy as np
from gymnasium.envs.toy_text import CliffWalkingEnv

from ..table import Flags
from .adapter import CLIFF, DOWN, LEFT, RIGHT, UP, Adapter, GridMap


class CliffWalking(Adapter):
    kind = CliffWalkingEnv
    safe_options = ("is_slippery",)

    def goals(self, env: Any) -> Flags:
        return np.asarray(np.arange(env.nS) == env.nS - 1)

    def grid_map(self, env: Any) -> GridMap:
        return GridMap(env.shape, "." * 36 + "S" + CLIFF * 10 + "G", (UP, RIGHT, DOWN, LEFT))
