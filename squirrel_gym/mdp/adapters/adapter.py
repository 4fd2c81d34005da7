"""What an adapter tells of its env. Each method takes the unwrapped env."""

import inspect
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from ..table import Flags

RIGHT, LEFT, UP, DOWN = (0, 1), (0, -1), (-1, 0), (1, 0)
HOLE, CLIFF = "H", "C"
_UNKNOWN: Any = object()


class GridMap(NamedTuple):
    """A letter for each state, row by row: S start, G goal, H hole, C cliff, "." the rest."""

    shape: tuple[int, int]
    letters: str
    #: Each action, as (down, right).
    moves: tuple[tuple[int, int], ...]


class Adapter(ABC):
    #: The env's class. It samples its `P` with one draw in each reset and each step.
    kind: type[Any]
    #: The options whose whole effect shows in `P` and the start. Any other must be at its default.
    safe_options: tuple[str, ...]
    #: The options whose text picks a part of `module_data`.
    naming_options: tuple[str, ...] = ()

    @abstractmethod
    def goals(self, env: Any) -> Flags:
        """For each state, whether ending there is a success."""

    def state(self, env: Any) -> int:
        return int(env.s)

    def grid_map(self, env: Any) -> GridMap | None:
        return None

    def portable_arguments(self, env: Any, given: dict[str, Any]) -> dict[str, Any]:
        """The arguments that make this env again, from those that it was `given`."""
        return given

    def module_data(self) -> object:
        """What the env is built from besides its arguments. Users can edit it."""
        return None

    def unsafe_option(self, env: Any) -> str | None:
        """Name an option that is, or may be, in use and is not known to be safe."""
        parameters = inspect.signature(self.kind).parameters.values()
        defaults = {p.name: p.default for p in parameters if p.default is not p.empty}
        values = dict(env.spec.kwargs) if env.spec else {}
        if type(env) is not self.kind:  # a subclass's own options are its own affair
            values = defaults | {name: values[name] for name in values.keys() & defaults.keys()}
        elif env.spec:
            values = defaults | values
        for name in defaults | values:
            if name not in ("render_mode", *self.safe_options):
                # An env that was not made by id shows an option only as an attribute, if at all.
                value = getattr(env, name, values.get(name, _UNKNOWN))
                if name not in defaults or not np.array_equal(value, defaults[name]):
                    return name
        return None
