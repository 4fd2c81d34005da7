"""A TableEnv as plain data, which saved runs and stored studies carry."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..validation import check_integer
from .observers import trusted_core
from .problem import Problem
from .table import Flags, Floats, Table
from .table_env import TableEnv

# The names and types are part of the stored formats.
_OUTCOMES = {
    "probability": np.float64,
    "next_state": np.uint32,
    "reward": np.float64,
    "terminated": np.bool_,
}
_PREFIX = "table_"


@dataclass(frozen=True, eq=False)
class TableRecord:
    """All that a TableEnv does, but for its step limit. It shares the env's table."""

    name: str
    table: Table = field(repr=False)
    start: Floats = field(repr=False)
    goals: Flags | None = field(repr=False)

    @classmethod
    def of(cls, problem: Problem) -> "TableRecord | None":
        """None unless the env is a TableEnv that does just what its table says."""
        if not issubclass(problem.kinds[-1], TableEnv) or not (trusted := trusted_core(problem)):
            return None
        return cls(problem.name, trusted.table, trusted.start, trusted.goals)

    def make_env(self, step_limit: int | None) -> TableEnv:
        goals = None if self.goals is None else np.flatnonzero(self.goals).tolist()
        env = TableEnv(self.table, self.start, goal_states=goals, step_limit=step_limit)
        env.name = self.name
        return env

    def starting_in(self, state: int) -> "TableRecord":
        start = np.zeros_like(self.start)
        start[check_integer("start", state, 0, len(start) - 1)] = 1
        return replace(self, start=start)

    @cached_property
    def digest(self) -> str:
        return Problem(self.make_env(None)).digest

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        arrays = {name: getattr(self.table, name) for name in ("offsets", *_OUTCOMES, "acts_as")}
        arrays |= {"start": self.start, "goals": self.goals}
        return {_PREFIX + name: array for name, array in arrays.items() if array is not None}

    @classmethod
    def from_arrays(cls, name: str, arrays: Mapping[str, Any]) -> "TableRecord":
        """Check all of it, since compiled code trusts a table's indices. Raises ValueError."""

        def read(part: str, dtype: type, *shape: int) -> Any:
            array = np.asarray(arrays.get(_PREFIX + part))
            fits = array.shape == shape if shape else array.ndim == 1 and array.size > 0
            if not fits or not np.can_cast(array.dtype, dtype):
                raise ValueError(f"its table's {part} is missing or of the wrong kind")
            return np.ascontiguousarray(array, dtype)

        def read_optional(part: str, dtype: type, *shape: int) -> Any:
            return read(part, dtype, *shape) if _PREFIX + part in arrays else None

        start, offsets = read("start", np.float64), read("offsets", np.uint32)
        n_states = len(start)
        n_actions, left_over = divmod(len(offsets) - 1, n_states)
        if left_over or not n_actions or offsets[0] or (offsets[1:] < offsets[:-1]).any():
            raise ValueError("its table's offsets do not fit its states")
        outcomes = [read(part, dtype, int(offsets[-1])) for part, dtype in _OUTCOMES.items()]
        acts_as = read_optional("acts_as", np.int64, n_states, n_actions)
        if acts_as is not None and not _names_legal_actions(acts_as):
            raise ValueError("its table's acts_as names an action that is not legal")
        table = Table(n_states, n_actions, offsets, *outcomes, acts_as=acts_as)  # type: ignore[misc]
        table.check(lambda state, action: f"action {action} in state {state} of its table")
        record = cls(name, table, start, read_optional("goals", np.bool_, n_states))
        record.make_env(None)  # checks the start
        return record


def _names_legal_actions(acts_as: NDArray[np.int64]) -> bool:
    in_range = acts_as.min() >= 0 and acts_as.max() < acts_as.shape[1]
    return bool(in_range and (np.take_along_axis(acts_as, acts_as, axis=1) == acts_as).all())
