"""A tree of plain Python objects, taken apart into the values that compiled code can hold."""

from typing import Any, NamedTuple

import numba
import numpy as np

from ..plugins.fingerprint import Scope
from .streams import generator_addresses

_SCALARS = (bool, int, float, np.bool_, np.number)


class Field(NamedTuple):
    """An attribute. `place` is its index among the objects or, for any other kind, the leaves."""

    name: str
    kind: str
    place: int
    #: The length of an array's rows if that is the number of actions, for the compiler to build in.
    width: int | None = None


OBJECT, GENERATOR, ARRAY = "object", "generator", "array"


class Snapshot:
    """Lists `objects`, parts before their owners, with the `fields` of each, and the `leaves`."""

    def __init__(self, root: object, scope: Scope, n_actions: int) -> None:
        self._scope, self._n_actions = scope, n_actions
        self.objects: list[object] = []
        self.fields: list[tuple[Field, ...]] = []
        self.leaves: list[Any] = []
        #: The attributes that compiled code cannot hold, with the names of their types.
        self.left_out: dict[str, str] = {}
        self._places: dict[int, int | None] = {}
        self._generators: dict[int, int] = {}
        self._add_object(root)

    def _add_object(self, owner: object) -> int | None:
        if id(owner) not in self._places:
            self._places[id(owner)] = None  # a part that points back to its owner is left out
            fields = [self._field(name, value) for name, value in _attributes(owner).items()]
            self._places[id(owner)] = len(self.objects)
            self.objects.append(owner)
            self.fields.append(tuple(filter(None, fields)))
        return self._places[id(owner)]

    def _field(self, name: str, value: Any) -> Field | None:
        place, width = len(self.leaves), None
        if isinstance(value, _SCALARS) and not (type(value) is int and abs(value) >= 2**63):
            kind = type(value).__name__
        elif type(value) is np.ndarray and value.dtype.kind in "biufcV" and value.dtype.isnative:
            flags = value.flags
            kind = f"{ARRAY} {value.dtype.str} {value.dtype.names} {value.ndim} "
            kind += f"{flags.c_contiguous} {flags.f_contiguous} {flags.writeable}"
            if value.ndim == 2 and flags.c_contiguous and value.shape[1] == self._n_actions:
                width = self._n_actions
        elif isinstance(value, np.random.Generator) and (addresses := generator_addresses(value)):
            if self._generators.setdefault(id(value), place) == place:
                self.leaves.append(addresses)
            return Field(name, GENERATOR, self._generators[id(value)])
        elif self._is_plain_object(value) and (part := self._add_object(value)) is not None:
            return Field(name, OBJECT, part)
        elif (kind := _numba_name(value)) == "":
            self.left_out[name] = type(value).__name__
            return None
        self.leaves.append(value)
        return Field(name, kind, place, width)

    def _is_plain_object(self, value: object) -> bool:
        return (
            type(value).__new__ is object.__new__
            and bool(hasattr(value, "__dict__") or _slots(type(value)))
            and self._scope.includes(type(value))
        )


def _slots(cls: type) -> list[str]:
    return [name for base in cls.__mro__ for name in vars(base).get("__slots__", ())]


def _attributes(owner: object) -> dict[str, Any]:
    """The instance's attributes, and its classes' constants."""
    constants = {
        name: value
        for base in type(owner).__mro__[-2::-1]
        for name, value in vars(base).items()
        if not name.startswith("__") and not hasattr(value, "__get__")
    }
    slots = {name: getattr(owner, name) for name in _slots(type(owner)) if hasattr(owner, name)}
    return constants | slots | getattr(owner, "__dict__", {})


def _numba_name(value: object) -> str:
    """Empty for what numba cannot hold, or would change only in a copy."""
    if type(value) in (list, set, dict) or callable(value):
        return ""
    try:
        return str(numba.typeof(value))
    except (ValueError, numba.NumbaError):
        return ""
