"""A maze in the characters of its own map."""

from collections.abc import Sequence

from ..maze.rules import Dynamics
from ..maze.tiles import GROUND, Tile

SQUIRREL = "@"


def patrol_mark(dynamics: Dynamics) -> str:
    """P, unless the map has a use for that."""
    return next((mark for mark in "P&!" if mark not in dynamics.layout.tiles), "P")


def ground_mark(dynamics: Dynamics) -> str:
    """What an eaten acorn leaves. A map may use the dot for something else, even for acorns."""
    tiles, plain = dynamics.layout.tiles, Tile(GROUND)
    return next((mark for mark in ". _" if tiles.get(mark, plain) == plain), GROUND)


def characters_in(dynamics: Dynamics, state: int) -> list[str]:
    """The character of each cell, with the patrols and without the eaten acorns."""
    characters = list(dynamics.layout.characters)
    for cell in dynamics.states.eaten_cells(state):
        characters[cell] = ground_mark(dynamics)
    for cell in dynamics.hunter_cells(state):
        characters[cell] = patrol_mark(dynamics)
    return characters


def in_rows(marks: Sequence[str], n_cols: int) -> str:
    return "\n".join(" ".join(marks[i : i + n_cols]) for i in range(0, len(marks), n_cols))
