"""The one place that encodes and decodes a maze's state."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from .errors import MazeError

MAX_STATES = 4_194_304


class Parts(NamedTuple):
    """Each is an int, or an array of them."""

    cell: Any
    #: Bit i says whether the i-th acorn is gone.
    eaten: Any = 0
    #: The steps taken, modulo the period of the patrols.
    phase: Any = 0


@dataclass(frozen=True)
class States:
    """A state is `(phase * 2 ** acorns + eaten) * n_cells + cell`.

    The states that differ only in their cell make up a *layer*.
    """

    n_cells: int
    #: The cells of the acorns that can be used up, in reading order.
    acorns: tuple[int, ...] = ()
    period: int = 1

    @property
    def n_layers(self) -> int:
        return self.period << len(self.acorns)

    @property
    def size(self) -> int:
        return self.n_layers * self.n_cells

    def encode(self, cell: Any, eaten: Any = 0, phase: Any = 0) -> Any:
        return (phase * (1 << len(self.acorns)) + eaten) * self.n_cells + cell

    def decode(self, state: Any) -> Parts:
        layer, cell = divmod(state, self.n_cells)
        phase, eaten = divmod(layer, 1 << len(self.acorns))
        return Parts(cell, eaten, phase)

    def eaten_cells(self, state: int) -> list[int]:
        eaten = self.decode(state).eaten
        return [cell for bit, cell in enumerate(self.acorns) if eaten >> bit & 1]


def check_count(n_cells: int, n_acorns: int = 0, period: int = 1) -> None:
    """Refuse a maze that would have too many states."""
    if (n_cells * period) << min(n_acorns, 64) > MAX_STATES:
        causes = [f"{n_cells:,} cells"]
        causes += [f"{n_acorns:,} acorns, each of which doubles the states,"] * (n_acorns > 0)
        causes += [f"patrols that repeat only after {period:,} steps"] * (period > 1)
        raise MazeError(
            f"a maze of {' and '.join(causes)} has more than the limit of {MAX_STATES:,} states"
        )
