"""From a maze as users write it to rows of cells."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from .errors import MazeError
from .pasted import QUOTED, pasted_rows

MAX_CHARACTERS = 2**25

Maze = str | bytes | Iterable[str | bytes | Iterable[str | bytes]]

_UNKNOWN = re.compile(r"[^SGABHXFsgabhxf.#,;\s]")
_EMPTY_CELL = re.compile(r"(?:^|[,;])\s*[,;]|[^,;\s] *\t *\t(?=\s*\S)")
_CELL = re.compile(r"[^,;\s]")
_SEPARATORS = re.compile(r"[,;\s]+")
_SPACE_BETWEEN_CELLS = re.compile(r"(?<=[^,;\s])[^\S\t]++(?=[^,;\s])")
_SEVERAL_CELLS = re.compile(r"\S\s*+\S|  ")
_ABOUT_SPACES = (
    'Spaces are not cells: write . for open ground, or pass tiles={" ": "."} to make them cells'
)


class Row(NamedTuple):
    #: Where it was written, as in "line 3".
    label: str
    text: str
    cells: str

    def place(self, col: int) -> str:
        """Where a cell stands in the text, or the text's end if the row is shorter."""
        cells = enumerate(_CELL.finditer(self.text))
        starts = (cell.start() for index, cell in cells if index == col)
        return self.at(next(starts, len(self.text.rstrip())))

    def at(self, position: int) -> str:
        return f"{self.label}, column {position + 1}"

    def indent(self, blank: str) -> int:
        return len(self.text) - len(self.text.lstrip(blank))


def read_rows(maze: Maze, characters: str = "") -> Iterator[Row]:
    """Each row that has cells. All are of one length, and of known letters."""
    rows: list[Row] = []
    for label, text in _texts(maze):
        row = Row(label, text, _SEPARATORS.sub("", text))
        if row.cells:  # or else a blank line, or a spreadsheet's empty row
            rows.append(row)
            _check_row(row, rows[0], characters)
            yield row
    # Only now, since a ragged row is the better clue to a slip of the hand.
    for row in rows:
        _check_grouping(row)
    _check_margins(rows)


def _texts(maze: Maze) -> Iterator[tuple[str, str]]:
    """The label and the text of each row."""
    text, unit = _as_text(maze).removeprefix("\ufeff"), "line"
    if len(text) > MAX_CHARACTERS:
        raise MazeError(f"the maze is longer than the limit of {MAX_CHARACTERS:,} characters")
    if (pasted := pasted_rows(text)) is not None:
        text, unit = _as_text(pasted), "row"
    for number, line in enumerate(text.splitlines(), 1):
        strings = [quoted["string"] for quoted in QUOTED.finditer(line)]
        is_all_quoted = len(strings) > 1 and not _CELL.search(QUOTED.sub("", line))
        if is_all_quoted and any(map(_SEVERAL_CELLS.search, strings)):
            for count, string in enumerate(strings, 1):
                yield f"{unit} {number}, string {count}", string
        else:  # quotes as spreadsheets put them around cells; columns stay put
            yield f"{unit} {number}", QUOTED.sub(_without_quotes, line)


def _without_quotes(quoted: re.Match[str]) -> str:
    return f"{quoted['string']} ".rjust(len(quoted[0]))


def _as_text(maze: Any) -> str:
    given = maze.tolist() if isinstance(maze, np.ndarray) else maze
    if isinstance(given, str | bytes):
        return _decoded(given)
    try:
        return "\n".join(_as_line(row, number) for number, row in enumerate(given, 1))
    except TypeError:
        raise MazeError(
            f"maze takes text or rows of text, not {type(maze).__name__}; a path goes in maze_file"
        ) from None


def _as_line(row: Any, number: int) -> str:
    if isinstance(row, str | bytes):
        return _decoded(row)
    cells = list(map(_decoded, row))
    if " " in cells:
        raise MazeError(f"row {number}, cell {cells.index(' ') + 1}: a space. {_ABOUT_SPACES}")
    return ",".join(cells)


def _decoded(text: str | bytes) -> str:
    return text.decode(errors="replace") if isinstance(text, bytes) else text


def _check_row(row: Row, first: Row, characters: str) -> None:
    if unknown := _UNKNOWN.search(row.text.translate(dict.fromkeys(map(ord, characters), "."))):
        raise MazeError(
            f"{row.at(unknown.start())}: unknown letter {unknown[0]!r}; "
            "the cells are S G A B H X # . and F"
        )
    if empty := _EMPTY_CELL.search(row.text):
        raise MazeError(f"{row.at(empty.end() - 1)}: empty cell; write . for open ground")
    if len(row.cells) != len(first.cells):
        texts = row.text + first.text
        raise MazeError(
            f"{row.place(min(len(row.cells), len(first.cells)))}: ragged row of "
            f"{len(row.cells)} cells, where the first row has {len(first.cells)}"
            + (f". {_ABOUT_SPACES}" if " " in texts and not re.search("[,;\t]", texts) else "")
        )
    if "\t" in row.text and row.indent("\t") != first.indent("\t"):
        raise MazeError(f"{row.at(0)}: empty cell; write . for open ground")


def _check_grouping(row: Row) -> None:
    """Refuse `#S #` and `SF,FG`, in which what would separate cells surely means something else."""
    sizes = [len(group) for group in _SEPARATORS.split(row.text) if group]
    if len(sizes) == 1 or max(sizes) == 1:
        return
    if space := _SPACE_BETWEEN_CELLS.search(row.text):
        raise MazeError(
            f"{row.at(space.start())}: a space among cells that are run together. "
            f"{_ABOUT_SPACES}. If these are several rows, put each on a line of its own"
        )
    if min(sizes) > 1:
        raise MazeError(
            f"{row.place(sizes[0])}: these look like several rows. Put each on a line of its "
            "own, or in quotes"
        )


def _check_margins(rows: list[Row]) -> None:
    """Refuse rows such as `S  ` and `  G`, which only their spaces make a rectangle of."""
    if len({len(row.text) for row in rows}) == 1:
        for row in rows:
            if row.indent(" ") != rows[0].indent(" ") and not re.search("[,;\t]", row.text):
                raise MazeError(f"{row.at(0)}: spaces fill out the rows. {_ABOUT_SPACES}")
