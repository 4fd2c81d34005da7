"""What a cell of the map can be: our own kinds of tile, and those that users derive from them."""

from collections.abc import Mapping
from enum import IntEnum
from numbers import Integral
from typing import Any, NamedTuple

from ..validation import check_integer, check_names, check_number
from .errors import MazeError


class Event(IntEnum):
    """What a step in a maze led to. `info["event"]` holds the value, as a plain int.

    Attributes:
        START: No step yet: the env was just reset.
        BUMP: The squirrel stayed where it was, as after hitting a wall or the border.
        MOVE: It entered a cell with nothing in it.
        ACORN: It ate an acorn, plain or big.
        HUNTER: It met a hunter of any kind.
        HOME: It got home.

    Example:
        >>> env = gym.make("SquirrelMaze-v0")
        >>> state, info = env.reset(seed=0)
        >>> state, reward, terminated, truncated, info = env.step(1)  # left, into the border
        >>> sg.Event(info["event"]).name
        'BUMP'
    """

    START = 0
    BUMP = 1
    MOVE = 2
    ACORN = 3
    HUNTER = 4
    HOME = 5


class Kind(NamedTuple):
    letter: str
    #: That of its sprite and, if it has one, of its entry in `rewards`.
    name: str
    #: What entering it means, and what that pays by default. None leaves it to `closer` and `away`.
    event: Event = Event.MOVE
    reward: float | None = None


KINDS = {
    kind.letter: kind
    for kind in (
        Kind("S", "start"),
        Kind(".", "ground"),
        Kind("#", "wall", Event.BUMP),
        Kind("A", "acorn", Event.ACORN, 50.0),
        Kind("B", "big_acorn", Event.ACORN, 80.0),
        Kind("H", "hunter", Event.HUNTER, -20.0),
        Kind("X", "fierce_hunter", Event.HUNTER, -50.0),
        Kind("G", "home", Event.HOME, 10.0),
    )
}
START, GROUND, WALL, ACORN, BIG_ACORN, HUNTER, FIERCE_HUNTER, HOME = KINDS
ACORNS, HUNTERS = ACORN + BIG_ACORN, HUNTER + FIERCE_HUNTER
#: Each character that a map may hold without `tiles`, and our letter for it.
SPELLINGS = {each: letter for letter in KINDS for each in (letter, letter.lower())}
SPELLINGS |= {"F": GROUND, "f": GROUND}

_FURTHEST_PUSH = 2**22


class Tile(NamedTuple):
    #: The letter that it behaves as and is drawn from.
    like: str
    #: Paid on entering, in place of what that letter would pay.
    reward: float | None = None
    #: How far, as (down, right), the squirrel is carried after any move from it.
    push: tuple[int, int] = (0, 0)


def read_tiles(tiles: Any) -> dict[str, Tile]:
    """Check `{character: meaning}`, where a meaning is one of our letters or a dict."""
    if not isinstance(tiles, Mapping | None):
        raise MazeError(f'tiles must be a dict such as {{"%": "#"}}, not {tiles!r}')
    read = {}
    for key, meaning in (tiles or {}).items():
        character = str(key) if isinstance(key, Integral) else key  # as for a map of 0 and 1
        try:
            if not (isinstance(character, str) and len(character) == 1 and character.isprintable()):
                raise ValueError("a tile is one character that can be printed")
            if character in read:
                raise ValueError("it is listed twice")
            read[character] = _tile(meaning)
        except ValueError as error:
            raise MazeError(f"tile {key!r}: {error}") from None
    return read


def _tile(meaning: Any) -> Tile:
    parts = dict(meaning) if isinstance(meaning, Mapping) else {"like": meaning}
    check_names("key", parts, Tile._fields)
    like, reward, push = map(parts.get, Tile._fields)
    if not (isinstance(like, str) and like in SPELLINGS):
        raise ValueError(f"it must be like one of {' '.join(KINDS)}, not {like!r}")
    if SPELLINGS[like] == WALL and (reward, push) != (None, None):
        raise ValueError("a wall is never entered, so it takes no reward or push")
    reward = None if reward is None else check_number("reward", reward)
    return Tile(SPELLINGS[like], reward, (0, 0) if push is None else read_pair("push", push))


def read_pair(name: str, pair: Any) -> tuple[int, int]:
    """Two whole numbers: a (row, col), or a (down, right)."""
    try:
        first, second = (check_integer(name, n, -_FURTHEST_PUSH, _FURTHEST_PUSH) for n in pair)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be two whole numbers such as [0, 2], not {pair!r}") from None
    return first, second
