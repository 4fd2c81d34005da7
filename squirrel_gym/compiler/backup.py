"""Undoing what an abandoned run did to objects that outlive its agent, such as a global list."""

import io
import random
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from types import FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from ..containers import refill
from ..global_random import GLOBAL_GENERATORS
from ..plugins.bytecode import code_facts
from ..plugins.fingerprint import CACHED_FUNCTION, Fingerprint, Scope, attributes_of

_OURS = __name__.partition(".")[0]
# The agent's own tables can be huge, and are thrown away with it.
_LARGE_BYTES = 2**20
_last_followed: dict[type, tuple[Fingerprint, list[object]]] = {}


def reached_by_init(cls: type) -> list[object]:
    """The objects, classes and functions that making an agent may change."""
    code, reached = _last_followed.get(cls, (None, []))
    if not (code and code.has_same_bindings()):
        code = Fingerprint([cls], Scope(cls), ["__init__", "__post_init__"], _stop_at_arrays)
        reached = [each for each in code.seen if not _is_ours(each)]
        _last_followed.clear()
        _last_followed[cls] = code, reached
    return reached


def _is_ours(thing: object) -> bool:
    return str(getattr(thing, "__module__", "")).partition(".")[0] == _OURS


def _stop_at_arrays(value: object) -> tuple[()] | None:
    return () if isinstance(value, np.ndarray) else None


def beyond_undoing(things: Iterable[object]) -> str | None:
    """The type of any of these that is used up by reading, such as a generator."""
    for each in things:
        if isinstance(each, Iterator) and not hasattr(each, "__dict__"):
            return type(each).__name__
        if (
            isinstance(each, io.IOBase)
            and not each.closed
            and each.readable()
            and not each.writable()
        ):
            return "file that is open for reading"
    return None


class Backup:
    """Saves all of `shared`. Any of an agent's objects may be shared too, but its large arrays."""

    def __init__(self, scope: Scope, shared: Iterable[object], agent: object = None) -> None:
        self._scope, self._seen = scope, set(map(id, GLOBAL_GENERATORS))
        self._undo: list[Callable[[], object]] = []
        #: The sets among them. These get their items back, but perhaps in another order.
        self.sets: list[set[Any]] = []
        self._save(shared, shared=True)
        self._save([agent], shared=False)

    def restore(self) -> None:
        for undo in self._undo:
            undo()

    def _save(self, values: Iterable[Any], shared: bool) -> None:
        waiting = list(values)
        while waiting:
            value = waiting.pop()
            if not isinstance(value, (int, float, str)) and id(value) not in self._seen:
                self._seen.add(id(value))
                waiting += self._save_one(value, shared)

    def _save_one(self, value: Any, shared: bool) -> Iterable[Any]:
        """Note how to put `value` back as it is now, and return its parts."""
        if isinstance(value, np.ndarray):
            if value.flags.writeable and (shared or value.nbytes < _LARGE_BYTES):
                self._undo.append(partial(np.copyto, value, value.copy()))
        elif isinstance(value, np.random.Generator):
            bits = value.bit_generator
            self._undo.append(partial(setattr, bits, "state", bits.state))
        elif isinstance(value, np.random.RandomState):
            self._undo.append(partial(value.set_state, value.get_state(legacy=False)))
        elif type(value) is random.Random:
            self._undo.append(partial(value.setstate, value.getstate()))
        elif isinstance(value, (list, deque, set, dict)):
            self._undo.append(partial(refill, value, value.copy()))
            if isinstance(value, set):
                self.sets.append(value)
            return value.values() if isinstance(value, dict) else value
        elif type(value) is CACHED_FUNCTION:
            if not value.cache_info().currsize:
                self._undo.append(value.cache_clear)
        elif isinstance(value, tuple):
            return value
        elif isinstance(value, MethodType):
            return [value.__self__]
        elif isinstance(value, FunctionType):
            self._save_variables(value)
        elif isinstance(value, ModuleType):
            if self._scope.includes(value):
                self._undo.append(partial(vars(value).update, dict(vars(value))))
        elif isinstance(value, type):
            if self._scope.includes(value):
                self._undo.append(partial(_reassign, value, attributes_of(value), type))
        elif type(value) is SimpleNamespace or self._scope.includes(type(value)):
            attributes = attributes_of(value)
            self._undo.append(partial(_reassign, value, attributes, object))
            return attributes.values()
        return ()

    def _save_variables(self, function: FunctionType) -> None:
        facts, names = code_facts(function.__code__), function.__globals__
        if facts.outer_assignment is not None:
            held = {name: names[name] for name in facts.global_names if name in names}
            self._undo.append(partial(names.update, held))
            for cell in function.__closure__ or ():
                self._undo.append(partial(setattr, cell, "cell_contents", cell.cell_contents))


def _reassign(owner: object, attributes: dict[str, Any], plain: Any) -> None:
    """`plain` is the base class whose way of setting attributes runs no code of the user's."""
    now = attributes_of(owner)
    for name in now.keys() - attributes.keys():
        plain.__delattr__(owner, name)
    for name, value in attributes.items():
        if name not in now or now[name] is not value:
            plain.__setattr__(owner, name, value)
