"""A maze's map, and its text format."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..files import FilePath, read_text
from .paths import distances

START, HOME, GROUND, WALL = "S", "G", ".", "#"
ACORN, BIG_ACORN, HUNTER, FIERCE_HUNTER = "A", "B", "H", "X"
ACORNS, HUNTERS = ACORN + BIG_ACORN, HUNTER + FIERCE_HUNTER

MAX_STATES = 4_194_304
MAX_CHARACTERS = 8 * MAX_STATES

_UNKNOWN = re.compile(r"[^SGABHXFsgabhxf.#,;\s]")
_EMPTY_CELL = re.compile(r"(?:^|[,;])\s*[,;]|[^,;\s] *\t *\t(?=\s*\S)")
_QUOTED = re.compile(r'"([^",;]*)"')
_CELL = re.compile(r"[^,;\s]")

Maze = str | Iterable[str | Sequence[str]]


class MazeError(ValueError):
    """A maze that cannot be read or played."""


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
    text = _as_text(maze)
    if len(text) > MAX_CHARACTERS:
        raise MazeError(f"the maze is longer than the limit of {MAX_CHARACTERS:,} characters")
    rows: list[str] = []
    lines: list[tuple[int, str]] = []
    for number, line, row in _rows(text):
        if rows and len(row) != len(rows[0]):
            raise MazeError(
                f"{_place(number, line, min(len(row), len(rows[0])))}: ragged row of "
                f"{len(row)} cells, where the first row has {len(rows[0])}"
            )
        if "\t" in line and lines and _indent(line) != _indent(lines[0][1]):
            raise MazeError(f"line {number}, column 1: empty cell; write . for open ground")
        rows.append(row)
        lines.append((number, line))
        count_states(len(rows) * len(row), 0)
    layout = Layout(tuple(rows))
    letters = layout.letters

    def place(cell: int) -> str:
        row, col = divmod(cell, layout.shape[1])
        return _place(*lines[row], col)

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


def _as_text(maze: Maze) -> str:
    try:
        return maze if isinstance(maze, str) else "\n".join(map(_as_line, maze))
    except TypeError:
        raise MazeError(
            f"maze takes text or rows of text, not {type(maze).__name__}; a path goes in maze_file"
        ) from None


def _as_line(row: str | Sequence[str]) -> str:
    return row if isinstance(row, str) else ",".join(row)


def _rows(text: str) -> Iterator[tuple[int, str, str]]:
    """The number, the text and the cells of each line that has any."""
    for number, line in enumerate(text.removeprefix("\ufeff").splitlines(), 1):
        line = _QUOTED.sub(r" \1 ", line)  # as some spreadsheets save cells; columns stay put
        if unknown := _UNKNOWN.search(line):
            raise MazeError(
                f"line {number}, column {unknown.start() + 1}: unknown letter {unknown[0]!r}; "
                "the cells are S G A B H X # . and F"
            )
        row = "".join(line.replace(",", " ").replace(";", " ").split())
        if not row:  # a blank line, or a spreadsheet's empty row
            continue
        if empty := _EMPTY_CELL.search(line):
            raise MazeError(
                f"line {number}, column {empty.end()}: empty cell; write . for open ground"
            )
        yield number, line, row.upper().replace("F", GROUND)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip("\t"))


def _place(number: int, line: str, col: int) -> str:
    """Where a row's cell stands in the text, or the line's end if the row is shorter."""
    starts = (cell.start() for index, cell in enumerate(_CELL.finditer(line)) if index == col)
    return f"line {number}, column {next(starts, len(line.rstrip())) + 1}"
