"""Lets tests that are written for the newest Gymnasium run on the older ones that we support."""

import functools
import os
from typing import NamedTuple

import gymnasium as gym
import pytest

VERSION = tuple(int(part) for part in gym.__version__.split(".")[:3] if part.isdigit())
_EARLIER_IDS = {"Taxi-v4": "Taxi-v3", "CliffWalking-v1": "CliffWalking-v0"}
_STAND_INS = {new: old for new, old in _EARLIER_IDS.items() if new not in gym.registry}
_OPTIONS_SINCE = {
    "is_rainy": (1, 2, 0),
    "fickle_passenger": (1, 2, 0),
    "success_rate": (1, 2, 1),
    "reward_schedule": (1, 2, 1),
    "rainy_probability": (1, 3, 0),
    "fickle_probability": (1, 3, 0),
}
_LACKING = {option for option, since in _OPTIONS_SINCE.items() if since > VERSION}


class MissingEnv(NamedTuple):
    reason: str


def installed_id(env_id):
    """The id by which a process that has not called `adapt` knows the env."""
    return _STAND_INS.get(env_id, env_id)


def adapt():
    """Register the newer ids, and skip a test when it asks for an option that came later."""
    for new, old in _STAND_INS.items():
        spec = gym.spec(old)
        gym.register(new, spec.entry_point, max_episode_steps=spec.max_episode_steps)
    if not _LACKING:
        return
    released = gym.make

    @functools.wraps(released)
    def make(id, *args, **options):
        if lacking := _LACKING & options.keys():
            reason = f"Gymnasium {gym.__version__} has no option {min(lacking)}"
            if "PYTEST_CURRENT_TEST" in os.environ:
                pytest.skip(reason)
            return MissingEnv(reason)  # a parameter: skipping now would skip its whole file
        return released(id, *args, **options)

    gym.make = make


def skip_if_env_is_missing(item):
    for value in item.callspec.params.values() if hasattr(item, "callspec") else ():
        if isinstance(value, MissingEnv):
            item.add_marker(pytest.mark.skip(reason=value.reason))
