"""From a maze as users write it to rows of cells.

`characters` are those that the user lists in `tiles`. Each is masked as a `.` before a line is
looked at, so that it cannot pass for a separator or a quote.
"""

import re
from collections.abc import Iterable, Iterator
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from .errors import MazeError
from .pasted import QUOTED, pasted_rows

MAX_CHARACTERS = 2**25

Maze = str | bytes | Iterable[str | bytes | Iterable[str | bytes | float]]

_UNKNOWN = re.compile(r"[^SGABHXFsgabhxf.#,;\s]")
_EMPTY_CELL = re.compile(r"(?:^|[,;])\s*[,;]|[^,;\s] *\t *\t(?=\s*\S)")
_CELL = re.compile(r"[^,;\s]")
_GROUP = re.compile(r"[^,;\s]+")
_QUOTED_OR_SPACES = re.compile(rf" *+{QUOTED.pattern} *| +")
_OTHER_BLANK = re.compile(r"[^\S \t]")
_SPACE_BETWEEN_CELLS = re.compile(r"(?<=[^,;\s])[^\S\t]++(?=[^,;\s])")
_SEVERAL_CELLS = re.compile(r"\S\s*+\S|  ")
_ABOUT_SPACES = (
    'Spaces are not cells: write . for open ground, or pass tiles={" ": "."} to make them cells'
)
_ABOUT_CUT_SPACES = (
    "Spaces are cells here, and editors cut them from the ends of lines: give each row in full"
)

_HEADER = "0123456789"


class Row(NamedTuple):
    #: Where it was written, as in "line 3".
    label: str
    #: With the user's tiles masked, and spaces for its quotes.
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
    gap = None
    for label, written, text in _texts(maze, characters):
        cells = "".join(written[slice(*group.span())] for group in _GROUP.finditer(text))
        row = Row(label, text, cells)
        if cells:  # or else a blank line, or a spreadsheet's empty row
            if gap:
                raise MazeError(f"{gap}: an empty line among the rows. {_ABOUT_CUT_SPACES}")
            rows.append(row)
            _check_letters(row, characters)
            _check_row(row, rows[0], characters)
            yield row
        elif rows and " " in characters and not text:
            gap = gap or label
    # Only now, since a ragged row is the better clue to a slip of the hand.
    for row in rows:
        _check_grouping(row, characters)
    _check_margins(rows)
    is_csv = rows and isinstance(maze, str) and "line" in rows[0].label and "," in rows[0].text
    if is_csv and rows[0].cells == _HEADER[: max(len(rows[0].cells), 3)]:
        raise MazeError(
            f"{rows[0].label} numbers the columns, as a header does. Leave the header out or, if "
            "these are cells, write them with no commas"
        )


def _texts(maze: Maze, characters: str) -> Iterator[tuple[str, str, str]]:
    """The label of each row, the row as it was written, and its `Row.text`."""
    text, unit = _as_text(maze, characters).removeprefix("\ufeff"), "line"
    if len(text) > MAX_CHARACTERS:
        raise MazeError(f"the maze is longer than the limit of {MAX_CHARACTERS:,} characters")
    if (pasted := pasted_rows(text, characters)) is not None:
        text, unit = _as_text(pasted, characters), "row"
    elif " " in characters:
        _check_stray_spaces(text, characters)
    for number, written in enumerate(text.splitlines(), 1):
        line = _masked(written, characters)
        spans = [slice(*quoted.span("string")) for quoted in QUOTED.finditer(line)]
        is_all_quoted = len(spans) > 1 and not _CELL.search(QUOTED.sub("", line))
        if is_all_quoted and any(_SEVERAL_CELLS.search(line[span]) for span in spans):
            for count, span in enumerate(spans, 1):
                yield f"{unit} {number}, string {count}", written[span], line[span]
        else:  # quotes as spreadsheets put them around cells; columns stay put
            yield f"{unit} {number}", written, QUOTED.sub(_without_quotes, line)


def _masked(line: str, characters: str) -> str:
    line = line.translate({ord(each): "." for each in characters if each != " "})
    return _QUOTED_OR_SPACES.sub(_with_spaces_masked, line) if " " in characters else line


def _with_spaces_masked(found: re.Match[str]) -> str:
    """Spaces just outside quotes are left, since the quotes say where the cells end."""
    start, end = found.span("string") if found["quote"] else found.span()
    line = found.string
    return line[found.start() : start] + line[start:end].replace(" ", ".") + line[end : found.end()]


def _without_quotes(quoted: re.Match[str]) -> str:
    return f"{quoted['string']} ".rjust(len(quoted[0]))


def _as_text(maze: Any, characters: str) -> str:
    given = maze.tolist() if isinstance(maze, np.ndarray) else maze
    if isinstance(given, str | bytes):
        return _decoded(given)
    try:
        return "\n".join(_as_line(row, n, characters) for n, row in enumerate(given, 1))
    except TypeError:
        raise MazeError(
            f"maze takes text or rows of text, not {type(maze).__name__}; a path goes in maze_file"
        ) from None


def _as_line(row: Any, number: int, characters: str) -> str:
    if isinstance(row, str | bytes):
        return _decoded(row)
    cells = []
    for count, given in enumerate(row, 1):
        cell = _decoded(given)
        if cell == " " and cell not in characters:
            raise MazeError(f"row {number}, cell {count}: a space. {_ABOUT_SPACES}")
        if not isinstance(cell, str) and isinstance(cell, Real | np.bool_):
            cell = f"{float(cell):.17g}"
            if len(cell) > 1 or cell not in characters:
                raise MazeError(
                    f"row {number}, cell {count}: unknown number {given}; maze takes text or rows "
                    'of text, and digits that tiles lists, as in tiles={"0": ".", "1": "#"}'
                )
        cells.append(cell)
    return ("\t" if "," in characters else ",").join(cells)


def _decoded(text: str | bytes) -> str:
    return text.decode(errors="replace") if isinstance(text, bytes) else text


def _check_letters(row: Row, characters: str) -> None:
    unknown = _UNKNOWN.search(row.text)
    if " " in characters:  # a no-break space looks like a cell, so it must not vanish
        unknown = unknown or _OTHER_BLANK.search(row.text)
    if unknown:
        own = f", and your tiles {' '.join(map(repr, characters))}" if characters else ""
        raise MazeError(
            f"{row.at(unknown.start())}: unknown letter {unknown[0]!r}; the cells are "
            f"S G A B H X # . and F{own}. To give it a meaning, list it in tiles"
        )


def _check_row(row: Row, first: Row, characters: str) -> None:
    if empty := _EMPTY_CELL.search(row.text):
        raise MazeError(f"{row.at(empty.end() - 1)}: empty cell; write . for open ground")
    if len(row.cells) != len(first.cells):
        texts = row.text + first.text
        raise MazeError(
            f"{row.place(min(len(row.cells), len(first.cells)))}: ragged row of "
            f"{len(row.cells)} cells, where the first row has {len(first.cells)}"
            + (f". {_ABOUT_SPACES}" if " " in texts and not re.search("[,;\t]", texts) else "")
            + (f". {_ABOUT_CUT_SPACES}" if " " in characters else "")
        )
    if "\t" in row.text and row.indent("\t") != first.indent("\t"):
        raise MazeError(f"{row.at(0)}: empty cell; write . for open ground")


def _check_grouping(row: Row, characters: str) -> None:
    """Refuse `#S #` and `SF,FG`, in which what would separate cells surely means something else."""
    sizes = list(map(len, _GROUP.findall(row.text)))
    if len(sizes) == 1 or max(sizes) == 1:
        return
    if space := _SPACE_BETWEEN_CELLS.search(row.text):
        raise MazeError(
            f"{row.at(space.start())}: a space among cells that are run together. "
            f"{_ABOUT_SPACES}. If these are several rows, put each on a line of its own"
        )
    if characters:  # as in `0,10,-1`, or in `#, S` where spaces are cells
        col = next(col for col, size in enumerate(sizes) if size > 1)
        raise MazeError(
            f"{row.place(col)}: {row.cells[col : col + sizes[col]]!r} stands for one cell, "
            "but a tile is one character. If it is a row, put it on a line of its own"
        )
    if min(sizes) > 1:
        raise MazeError(
            f"{row.place(sizes[0])}: these look like several rows. Put each on a line of its "
            "own, or in quotes"
        )


def _check_stray_spaces(text: str, characters: str) -> None:
    """Refuse spaces that may be cells, but may as well be a blank line or a margin."""
    lines = [line for line in text.splitlines() if line]
    if not all(_GROUP.fullmatch(_masked(line, characters)) for line in lines):
        for number, line in enumerate(text.splitlines(), 1):
            if set(line) == {" "}:
                raise MazeError(
                    f"line {number}: only spaces, where other rows have separators or quotes. "
                    "Remove the line, or write it like the others"
                )
    elif lines and text.strip("\r\n") != text:  # a file, or a triple-quoted block
        for edge, verb in (0, "begins"), (-1, "ends"):
            if all(line[edge] == " " for line in lines):
                raise MazeError(
                    f"every line {verb} with a space, which may be a cell or a margin. Remove "
                    "the margin; if these are cells, put each row in quotes or pass a list of rows"
                )


def _check_margins(rows: list[Row]) -> None:
    """Refuse rows such as `S  ` and `  G`, which only their spaces make a rectangle of."""
    if len({len(row.text) for row in rows}) == 1:
        for row in rows:
            if row.indent(" ") != rows[0].indent(" ") and not re.search("[,;\t]", row.text):
                raise MazeError(f"{row.at(0)}: spaces fill out the rows. {_ABOUT_SPACES}")
