"""What an adapter tells of its env. Each method takes the unwrapped env."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

from ..table import Flags

RIGHT, LEFT, UP, DOWN = (0, 1), (0, -1), (-1, 0), (1, 0)


class GridMap(NamedTuple):
    """A letter for each state, row by row: S start, G goal, H hazard and "." anything else."""

    shape: tuple[int, int]
    letters: str
    #: Each action, as (down, right).
    moves: tuple[tuple[int, int], ...]


class Adapter(ABC):
    #: The env's class. It samples its `P` with one draw in each reset and each step.
    kind: type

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
        """Name an option in use that `P` does not show."""
        return None
