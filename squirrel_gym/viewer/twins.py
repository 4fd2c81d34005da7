"""A copy of an env, to draw on while the user's own goes its way."""

import copy
from typing import Any

import gymnasium as gym

from ..maze.rules import Dynamics
from ..mdp import trust
from ..mdp.table import Table
from ..mdp.tabulation.tabulated_env import TabulatedEnv


def twin_of(env: trust.Env) -> trust.Env:
    """A copy in the same state or, if it cannot be copied, the env itself."""
    while isinstance(env, gym.Wrapper) and type(env) in trust.OBSERVING_WRAPPERS:
        env = env.env  # or the copy would record a video too
    base = env.unwrapped
    copies: dict[int, Any] = {
        id(value): value
        for layer in trust.layers(env)
        for name, value in vars(layer).items()
        if name == "P" or _can_be_shared(value)
    }
    if isinstance(base, TabulatedEnv):  # an ordinary copy would be only a table, with no pictures
        copies[id(base)] = base.twin()
    try:
        return copy.deepcopy(env, copies)
    except Exception:  # copying runs the code of whatever the env holds
        return env


def _can_be_shared(value: object) -> bool:
    """Tables are large and never change, and what pygame draws with cannot be copied."""
    if isinstance(value, dict | list):  # such as a sprite for each direction
        value = next(iter(value.values() if isinstance(value, dict) else value), None)
        return _is_pygames(value)
    return isinstance(value, Table | Dynamics) or _is_pygames(value)


def _is_pygames(value: object) -> bool:
    """Its rectangles and vectors do not count: an env may keep positions in them."""
    kind = type(value)
    return kind.__module__.startswith("pygame") and kind.__name__ in ("Surface", "Clock", "Font")
