"""The places that hold named values, behind one interface: objects, classes, modules, closures."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from types import CellType, MemberDescriptorType
from typing import Any, Protocol

#: The value of a name that is not there.
ABSENT: Any = type("Absent", (), {"__repr__": lambda _: "unset"})()


class Namespace(Protocol):
    @property
    def read(self) -> Callable[[], dict[Any, Any]]: ...

    def write(self, name: Any, value: Any) -> None: ...


class Entries:
    def __init__(self, entries: dict[Any, Any]) -> None:
        self._entries, self.read = entries, entries.copy

    def write(self, name: Any, value: Any) -> None:
        if value is ABSENT:
            self._entries.pop(name, None)
        else:
            self._entries[name] = value


class SomeEntries(Entries):
    """Of a module's globals, only those that the env's code names are its affair."""

    def __init__(self, entries: dict[str, Any], names: list[str]) -> None:
        self._entries, self.names = entries, names
        self.read = lambda: {name: entries[name] for name in names if name in entries}


class ClassAttributes:
    def __init__(self, kind: type) -> None:
        self._kind, self.read = kind, vars(kind).copy

    def write(self, name: str, value: Any) -> None:
        if value is not ABSENT:
            type.__setattr__(self._kind, name, value)
        elif name in vars(self._kind):
            type.__delattr__(self._kind, name)


class Slots:
    def __init__(self, owner: object) -> None:
        kind: Any = type(owner)
        self._owner, self._slots = owner, _slots_of(kind)
        self._others = Entries(getattr(owner, "__dict__", {}))

    def read(self) -> dict[str, Any]:
        values = self._others.read()
        for name, slot in self._slots.items():
            with suppress(AttributeError):
                values[name] = slot.__get__(self._owner)
        return values

    def write(self, name: str, value: Any) -> None:
        if name not in self._slots:
            self._others.write(name, value)
        elif value is not ABSENT:
            self._slots[name].__set__(self._owner, value)
        elif name in self.read():
            self._slots[name].__delete__(self._owner)


class Cell:
    def __init__(self, name: str, cell: CellType) -> None:
        self._name, self._cell = name, cell

    def read(self) -> dict[str, Any]:
        with suppress(ValueError):  # not yet assigned
            return {self._name: self._cell.cell_contents}
        return {}

    def write(self, name: str, value: Any) -> None:
        if value is ABSENT:
            del self._cell.cell_contents
        else:
            self._cell.cell_contents = value


def attributes(owner: object) -> Namespace | None:
    kind: Any = type(owner)
    if _slots_of(kind):
        return Slots(owner)
    return Entries(vars(owner)) if kind.__dictoffset__ else None


def write_all(namespace: Namespace, values: dict[Any, Any]) -> None:
    now = namespace.read()
    for name in now.keys() - values.keys():
        namespace.write(name, ABSENT)
    for name, value in values.items():
        if now.get(name, ABSENT) is not value:
            namespace.write(name, value)


@cache
def _slots_of(kind: type) -> dict[str, MemberDescriptorType]:
    members = (vars(base).items() for base in kind.__mro__ if "__slots__" in vars(base))
    return {k: v for each in members for k, v in each if isinstance(v, MemberDescriptorType)}
