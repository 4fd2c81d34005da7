"""Giving each observation a number: that of `numbering` if there is one, or else the next."""

import copy
import enum
import hashlib
from collections.abc import Hashable, Mapping
from contextlib import suppress
from typing import Any

import gymnasium as gym
import numpy as np

from ..spaces import Numbering, numbering
from ..table import check_size
from .namespaces import attributes
from .survey import PLAIN
from .texts import text_of


class Observations:
    def __init__(self, space: gym.Space[Any], n_actions: int) -> None:
        self.numbering: Numbering | None = None
        with suppress(ValueError):
            listed = numbering(space)
            check_size("", listed.size, n_actions)
            self.numbering = listed
        #: Says so if the space does not even hold the first observation, and is disregarded.
        self.misfit: str | None = None
        self.numbers: dict[Hashable, int] = {}
        self.texts: dict[int, str] = {}
        #: By their numbers, if there is no `numbering` to give them back.
        self.examples: list[Any] = []

    def number(self, observation: Any) -> int:
        key = observation_key(observation)
        if self.numbering and not self.numbers:
            try:
                self.numbering.index(observation)
            except ValueError as error:  # such as a grid, where Discrete(16) was declared
                self.numbering, self.misfit = None, f"the observation {error}"
        if (number := self.numbers.get(key)) is None:
            number = self.numbering.index(observation) if self.numbering else len(self.numbers)
            self.numbers[key] = number
            self.texts.setdefault(number, text_of(observation))
            if not self.numbering:
                self.examples.append(copy.deepcopy(observation))
        return number


def observation_key(value: Any) -> Hashable:
    """Plain data that is equal for equal observations."""
    if type(value) in PLAIN:
        return value if value == value else "nan"
    if isinstance(value, np.ndarray):
        if value.size <= 32 or value.dtype == object:
            return observation_key(value.tolist())
        plain = value.astype(np.float64) + 0.0  # whatever the dtype, and -0.0 is 0.0
        return value.shape, hashlib.blake2b(plain.tobytes(), digest_size=16).digest()
    if isinstance(value, list | tuple):
        return tuple(value if set(map(type, value)) <= {int} else map(observation_key, value))
    if isinstance(value, Mapping):
        return frozenset((observation_key(k), observation_key(v)) for k, v in value.items())
    if isinstance(value, set | frozenset):
        return frozenset(map(observation_key, value))
    if isinstance(value, enum.Enum):
        return observation_key(value.value)
    if isinstance(value, Hashable):
        hash(value)  # a uniform draw objects
    if namespace := attributes(value):
        return type(value).__name__, observation_key(namespace.read())
    raise ValueError(f"is a {type(value).__name__}, which cannot be told from another")
