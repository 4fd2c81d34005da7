"""What to do about a space that cannot be numbered.

The code in this advice runs as given on every Gymnasium that we support, and tests run it.
"""

import textwrap
from contextlib import suppress
from typing import Any

import numpy as np
from gymnasium import spaces

# Three bins for each of more numbers than this give more states than training could visit.
_MOST_BINNED = 12
# Many envs write the largest float or int for "no bound".
_LARGEST_BOUND = 1e9


def brief(thing: object) -> str:
    """Its repr, on one short line."""
    return textwrap.shorten(repr(thing), 120, placeholder=" ...")


def advice_on_observations(space: spaces.Space[Any]) -> str:
    advice = (
        "A table needs a row for each state. If the env only ever shows a few of these values, "
        "sg.tabulate(env) numbers them as it finds them. If not, "
    )
    if not (edges := _bin_edges(space)):
        return advice + "let it observe a few whole numbers instead"
    is_flat = isinstance(space, spaces.Box) and len(space.shape) == 1
    env = "env" if is_flat else "gym.wrappers.FlattenObservation(env)"
    return advice + (
        f"sort them into bins, with edges that suit the task: `env = "
        f"gym.wrappers.TransformObservation({env}, lambda x: np.array([*map(np.digitize, x, "
        f"{edges})]), gym.spaces.MultiDiscrete([3] * {len(edges)}))`"
    )


def advice_on_actions(space: spaces.Space[Any]) -> str:
    choices = "[env.action_space.sample() for _ in range(5)]"
    if isinstance(space, spaces.Box) and space.is_bounded() and space.low.dtype.kind == "f":
        choices = (
            f"np.linspace(env.action_space.low, env.action_space.high, 5, dtype='{space.dtype}')"
        )
    return (
        f"A table needs a column for each action, so choose a few, for example: `choices = "
        f"{choices}; env = gym.wrappers.TransformAction(env, choices.__getitem__, "
        "gym.spaces.Discrete(5))`"
    )


def _bin_edges(space: spaces.Space[Any]) -> list[list[float]]:
    """For each number of an observation, two edges that cut its range in thirds, if that helps."""
    with suppress(NotImplementedError, ValueError):  # as for a Graph, which is no row of numbers
        if spaces.flatdim(space) <= _MOST_BINNED:
            box: Any = spaces.flatten_space(space)
            return list(map(_thirds, box.low.tolist(), box.high.tolist()))
    return []


def _thirds(low: float, high: float) -> list[float]:
    low = low if low > -_LARGEST_BOUND else min(high, 1) - 2
    high = high if high < _LARGEST_BOUND else low + 2
    return [float(f"{edge:.3g}") for edge in np.linspace(low, high, 4)[1:3]]
