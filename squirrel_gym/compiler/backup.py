"""Undoing what an abandoned run did to objects that outlive its agent, such as a global list."""

from collections import deque
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np

from .kinds import Instance
from .snapshot import Snapshot, attributes_of

# The agent's own tables can be huge, and are thrown away with it.
_LARGE_BYTES = 2**20


class Backup:
    """Any of an agent's objects may be shared, so all are saved but its own large arrays."""

    def __init__(self, snapshot: Snapshot, settings: Iterable[object]) -> None:
        self._snapshot, self._seen = snapshot, set[int]()
        self._undo: list[Callable[[], object]] = []
        self._save((*snapshot.shared, *settings), shared=True)
        self._save([snapshot.loop.agent], shared=False)

    def restore(self) -> None:
        for undo in self._undo:
            undo()

    def _save(self, values: Iterable[Any], shared: bool) -> None:
        for value in values:
            if not isinstance(value, (int, float, str)) and id(value) not in self._seen:
                self._seen.add(id(value))
                self._save(self._save_one(value, shared), shared)

    def _save_one(self, value: Any, shared: bool) -> Iterable[Any]:
        """Note how to put `value` back as it is now, and return its parts."""
        if isinstance(value, np.ndarray):
            if value.flags.writeable and (shared or value.nbytes < _LARGE_BYTES):
                self._undo.append(partial(np.copyto, value, value.copy()))
        elif isinstance(value, np.random.Generator):
            bits = value.bit_generator
            self._undo.append(partial(setattr, bits, "state", bits.state))
        elif isinstance(value, (list, deque, set, dict)):
            self._undo.append(partial(_refill, value, value.copy()))
            return value.values() if isinstance(value, dict) else value
        elif isinstance(self._snapshot.known.get(id(value), (None, None))[1], Instance):
            attributes = attributes_of(value)
            self._undo.append(partial(_reassign, value, attributes))
            return attributes.values()
        return value if isinstance(value, tuple) else ()


def _refill(container: Any, saved: Any) -> None:
    if isinstance(container, set):
        if container != saved:  # filling it anew can change its order
            container.clear()
            container.update(saved)
    elif isinstance(container, dict):
        container.clear()
        for key, item in saved.items():  # a Counter's update would add
            container[key] = item
    else:
        container.clear()
        container.extend(saved)


def _reassign(owner: object, attributes: dict[str, Any]) -> None:
    for name in attributes_of(owner).keys() - attributes.keys():
        object.__delattr__(owner, name)
    for name, value in attributes.items():
        object.__setattr__(owner, name, value)
