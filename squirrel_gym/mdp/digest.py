"""A digest of what a table-backed env does. Saved runs hold it, so its recipe must not change."""

import hashlib
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from .table import Table

if TYPE_CHECKING:
    from .problem import Problem

_digests: WeakKeyDictionary[Table, str] = WeakKeyDictionary()


def table_digest(problem: "Problem") -> str:
    """A digest of the env's table, start and goals, but not of its step limit.

    Raises ValueError if it publishes no valid table. Whether its steps follow that table is for
    `problem.why_stepped` to say. `problem.digest` keeps the result.
    """
    own = _own_digest(problem)
    if problem.chosen_start is None:
        return own
    return _digest([np.frombuffer(own.encode(), np.uint8), np.array([problem.chosen_start], "<i8")])


def _own_digest(problem: "Problem") -> str:
    # A maze's table can take gigabytes, and the map and rules that decide it far less.
    if recipe := getattr(problem.base, "table_recipe", None):
        return _digest(recipe)
    table = problem.published_table
    if table not in _digests:
        outcomes = table.probability, table.next_state, table.reward, table.terminated
        legal = [] if table.acts_as is None else [table.acts_as]
        _digests[table] = _digest([np.array([table.n_actions]), table.offsets, *outcomes, *legal])
    start = np.asarray(getattr(problem.base, "initial_state_distrib", ()), np.float64)
    goals = np.zeros(0, np.bool_) if problem.goals is None else problem.goals
    return _digest([np.frombuffer(_digests[table].encode(), np.uint8), start, goals])


def _digest(arrays: Iterable[NDArray[Any]]) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(array.size.to_bytes(8, "little"))
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()[:32]
