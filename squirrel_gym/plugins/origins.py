"""How each living agent was made. It is kept here, so that an agent holds only what is its own."""

import weakref
from contextlib import suppress
from typing import Any, NamedTuple


class Origin(NamedTuple):
    name: str
    settings: dict[str, Any]
    #: The numbers of states and of actions.
    sizes: tuple[int, int]
    step_limit: int


# By id, since an agent need not be hashable.
_origins: dict[int, Origin] = {}


def note_origin(agent: object, origin: Origin) -> None:
    if id(agent) not in _origins:
        with suppress(TypeError):  # with __slots__, nothing would tell us when it is gone
            weakref.finalize(agent, _origins.pop, id(agent))
            _origins[id(agent)] = origin


def origin_of(agent: object) -> Origin | None:
    """None for an agent that its user made or copied."""
    return _origins.get(id(agent))
