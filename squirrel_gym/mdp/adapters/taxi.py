"""Gymnasium's Taxi."""

from typing import Any

import numpy as np
from gymnasium.envs.toy_text import taxi

from ..table import Flags
from .adapter import Adapter


class Taxi(Adapter):
    kind = taxi.TaxiEnv

    def goals(self, env: Any) -> Flags:
        _, _, passenger, destination = np.array([[*env.decode(state)] for state in env.P]).T
        return np.asarray(passenger == destination)

    def unsafe_option(self, env: Any) -> str | None:
        return "fickle_passenger" if getattr(env, "fickle_passenger", False) else None
