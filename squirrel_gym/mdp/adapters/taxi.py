"""Gymnasium's Taxi."""

from typing import Any

import numpy as np
from gymnasium.envs.toy_text import taxi

from ..table import Flags
from .adapter import Adapter


class Taxi(Adapter):
    kind = taxi.TaxiEnv
    # Not fickle_passenger, which leaves P as it is. Without it, fickle_probability does nothing.
    safe_options = ("is_rainy", "rainy_probability", "fickle_probability")

    def goals(self, env: Any) -> Flags:
        _, _, passenger, destination = np.array([[*env.decode(state)] for state in env.P]).T
        return np.asarray(passenger == destination)

    def module_data(self) -> object:
        return taxi.MAP
