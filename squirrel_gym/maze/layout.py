"""A maze's map."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..files import FilePath, read_text
from .errors import MazeError as MazeError
from .paths import distances
from .states import check_count
from .text import MAX_CHARACTERS, Maze, Row, read_rows
from .tiles import ACORNS, HOME, SPELLINGS, START, WALL, Tile, read_tiles


@dataclass(frozen=True)
class Layout:
    """A valid map. Cells are numbered in reading order."""

    rows: tuple[str, ...]
    #: The characters of `rows` to which the user has given a meaning.
    tiles: Mapping[str, Tile] = field(default_factory=dict)

    def __str__(self) -> str:
        return "\n".join(self.rows)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.rows[0])

    @cached_property
    def characters(self) -> str:
        """The character of each cell, as the map has it."""
        return "".join(self.rows)

    @cached_property
    def letters(self) -> str:
        """For each cell, which of our letters it behaves as."""
        likes = SPELLINGS | {character: tile.like for character, tile in self.tiles.items()}
        return self.characters.translate(str.maketrans(likes))

    @property
    def n_cells(self) -> int:
        return len(self.letters)

    @cached_property
    def starts(self) -> list[int]:
        return list(map(int, np.flatnonzero(self.holds(START))))

    @cached_property
    def acorns(self) -> list[int]:
        return list(map(int, np.flatnonzero(self.holds(ACORNS))))

    @cached_property
    def special_cells(self) -> list[tuple[Tile, NDArray[np.intp]]]:
        """Each tile that has a reward or a push of its own, with the cells that hold it."""
        special = {key: tile for key, tile in self.tiles.items() if tile != Tile(tile.like)}
        codes = np.frombuffer(self.characters.encode("utf-32-le") if special else b"", "<u4")
        found = ((tile, np.flatnonzero(codes == ord(key))) for key, tile in sorted(special.items()))
        return [(tile, cells) for tile, cells in found if len(cells)]

    @cached_property
    def distance_home(self) -> NDArray[np.int32]:
        """Each cell's steps to the nearest home, around walls; -1 if there is no way."""
        return distances(~self.holds(WALL), self.holds(HOME), self.shape)

    def holds(self, letters: str) -> NDArray[np.bool_]:
        """For each cell, whether it is one of `letters`."""
        wanted = np.zeros(128, np.bool_)
        wanted[list(letters.encode())] = True
        return wanted[np.frombuffer(self.letters.encode(), np.uint8)]

    def cell_at(self, name: str, place: tuple[int, int]) -> int:
        (row, col), (n_rows, n_cols) = place, self.shape
        if not (0 <= row < n_rows and 0 <= col < n_cols):
            raise ValueError(f"{name} {place} lies outside the {n_rows}x{n_cols} maze")
        return row * n_cols + col


def read_maze(path: FilePath, *, regrow_acorns: bool = False, tiles: Any = None) -> Layout:
    meanings = read_tiles(tiles)  # a fault in these is none of the file's
    try:
        text = read_text(path, MAX_CHARACTERS)
        if " " in meanings:  # so that its margins are checked, however its last line ends
            text += "\n"
        return parse_maze(text, regrow_acorns=regrow_acorns, tiles=tiles)
    except ValueError as error:
        raise MazeError(f"{path}: {error}") from None


def parse_maze(maze: Maze, *, regrow_acorns: bool = False, tiles: Any = None) -> Layout:
    """Read a maze from text or from rows. Acorns that regrow do not count against the limit."""
    meanings, rows = read_tiles(tiles), list[Row]()
    for row in read_rows(maze, "".join(meanings)):
        rows.append(row)
        check_count(len(rows) * len(row.cells))
    # Our own letters are spelled one way, unless the user has taken that spelling for a tile.
    usual = {k: v for k, v in SPELLINGS.items() if k not in meanings and v not in meanings}
    spelling = str.maketrans(usual)
    layout = Layout(tuple(row.cells.translate(spelling) for row in rows), meanings)

    def refuse(cells: NDArray[np.bool_], fault: str) -> None:
        if cells.any():
            row, col = divmod(int(cells.argmax()), layout.shape[1])
            raise MazeError(f"{rows[row].place(col)}: {fault}")

    letters, or_tile = layout.letters, ", or with a tile that is like it" if meanings else ""
    if START not in letters:
        raise MazeError("the maze has no start; mark a cell S" + or_tile)
    if HOME not in letters:
        raise MazeError("the maze has no home; mark a cell G" + or_tile)
    check_count(len(letters), 0 if regrow_acorns else sum(map(letters.count, ACORNS)))
    is_stranded = layout.holds(START) & (layout.distance_home < 0)
    if letters.count(HOME) > 1 or is_stranded.any():
        from_start = distances(~layout.holds(WALL), layout.holds(START), layout.shape)
        refuse(layout.holds(HOME) & (from_start < 0), "this home cannot be reached from the start")
        refuse(is_stranded, "no home can be reached from this start")
    return layout
