"""Whether a run depends on its seed alone, and asking for the policy leaves it as it was."""

import pickle
import random
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ..plugins.fingerprint import Fingerprint, Scope
from . import probes
from .attributes import attributes_of
from .candidate import SHORT_RUN, Candidate


def repeatable(candidate: Candidate) -> str | None:
    before = _global_generators()
    candidate.start(probes.doors(), SHORT_RUN).learned_policy()
    if _global_generators() != before:
        return "it uses global randomness (random or np.random); draw from the rng it is given"
    if candidate.record() != candidate.record():
        return (
            "one seed gave two results; draw only from the rng it is given, and keep no state in "
            "the class or in globals"
        )
    return None


def _global_generators() -> bytes:
    return pickle.dumps((random.getstate(), np.random.get_state()))


def policy_changes_nothing(candidate: Candidate) -> str | None:
    trial, scope = candidate.start(probes.doors(), SHORT_RUN), Scope(candidate.cls)
    for episode in range(SHORT_RUN // 4, SHORT_RUN + 1, SHORT_RUN // 4):
        trial.run_until(episode)
        before = Fingerprint([trial.agent], scope).digest
        known_keys = [(each, set(each)) for each in _dicts_in(attributes_of(trial.agent).values())]
        trial.agent.policy()
        # Reading a defaultdict adds the rows that any later read would have added.
        for table, keys in known_keys:
            for key in table.keys() - keys:
                del table[key]
        if Fingerprint([trial.agent], scope).digest != before:
            return (
                "calling policy() changed the agent; it must not assign, update q or draw from rng"
            )
    return None


def _dicts_in(values: Iterable[Any], depth: int = 3) -> Iterator[dict[Any, Any]]:
    for value in values if depth else ():
        if isinstance(value, dict):
            yield value
            yield from _dicts_in(value.values(), depth - 1)
        elif isinstance(value, list | tuple):
            yield from _dicts_in(value, depth - 1)
