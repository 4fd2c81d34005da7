"""A maze's map, and its text format."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..files import FilePath, read_text
from .errors import MazeError as MazeError
from .paths import distances
from .text import MAX_CHARACTERS, Maze, Row, read_rows

START, HOME, GROUND, WALL = "S", "G", ".", "#"
ACORN, BIG_ACORN, HUNTER, FIERCE_HUNTER = "A", "B", "H", "X"
ACORNS, HUNTERS = ACORN + BIG_ACORN, HUNTER + FIERCE_HUNTER

MAX_STATES = 4_194_304


@dataclass(frozen=True)
class Layout:
    """A valid map. Cells are numbered in reading order."""

    rows: tuple[str, ...]

    def __str__(self) -> str:
        return "\n".join(self.rows)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.rows[0])

    @cached_property
    def letters(self) -> str:
        """The letter of each cell."""
        return "".join(self.rows)

    @property
    def n_cells(self) -> int:
        return len(self.letters)

    @property
    def start(self) -> int:
        return self.letters.index(START)

    @cached_property
    def acorns(self) -> list[int]:
        """The cells with an acorn. Bit i of the `eaten` mask belongs to the i-th of them."""
        return [int(cell) for cell in np.flatnonzero(self.holds(ACORNS))]

    @cached_property
    def distance_home(self) -> NDArray[np.int32]:
        """Each cell's steps to the nearest home, around walls; -1 if there is no way."""
        return distances(~self.holds(WALL), self.holds(HOME), self.shape)

    def holds(self, letters: str) -> NDArray[np.bool_]:
        """For each cell, whether it is one of `letters`."""
        wanted = np.zeros(128, np.bool_)
        wanted[list(letters.encode())] = True
        return wanted[np.frombuffer(self.letters.encode(), np.uint8)]


def count_states(n_cells: int, n_eatable: int) -> int:
    """The number of states of a maze, which must be within the limit."""
    if n_cells << min(n_eatable, 64) > MAX_STATES:
        cause = f"{n_cells:,} cells"
        if n_eatable:
            cause += f" and {n_eatable:,} acorns, each of which doubles the states,"
        raise MazeError(f"a maze of {cause} has more than the limit of {MAX_STATES:,} states")
    return n_cells << n_eatable


def read_maze(path: FilePath, *, regrow_acorns: bool = False) -> Layout:
    try:
        return parse_maze(read_text(path, MAX_CHARACTERS), regrow_acorns=regrow_acorns)
    except ValueError as error:
        raise MazeError(f"{path}: {error}") from None


def parse_maze(maze: Maze, *, regrow_acorns: bool = False) -> Layout:
    """Read a maze from text or from rows. Acorns that regrow do not count against the limit."""
    rows: list[Row] = []
    for row in read_rows(maze):
        rows.append(row)
        count_states(len(rows) * len(row.cells), 0)
    layout = Layout(tuple(row.cells.upper().replace("F", GROUND) for row in rows))
    letters = layout.letters

    def place(cell: int) -> str:
        row, col = divmod(cell, layout.shape[1])
        return rows[row].place(col)

    if START not in letters:
        raise MazeError("the maze has no start; mark exactly one cell S")
    if (second := letters.find(START, layout.start + 1)) >= 0:
        raise MazeError(f"{place(second)}: a second start; mark exactly one cell S")
    if HOME not in letters:
        raise MazeError("the maze has no home; mark a cell G")
    count_states(len(letters), 0 if regrow_acorns else sum(map(letters.count, ACORNS)))
    if letters.count(HOME) > 1 or layout.distance_home[layout.start] < 0:
        from_start = distances(~layout.holds(WALL), layout.holds(START), layout.shape)
        if (cut_off := layout.holds(HOME) & (from_start < 0)).any():
            raise MazeError(
                f"{place(int(cut_off.argmax()))}: this home cannot be reached from the start"
            )
    return layout
