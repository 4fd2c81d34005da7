"""`Loop.advance` in machine code, with an agent and a world built in."""

import ctypes
import io
import pickle
import sys
from collections.abc import Sequence
from types import MethodType
from typing import Any, NamedTuple

from .. import jit
from .failures import INTERRUPTED, CompileError, Trap
from .observer import COLLECTIONS
from .snapshot import Snapshot

_POINTER, _INTEGER = ctypes.c_void_p, ctypes.c_int64
_SIGNATURE = ctypes.PYFUNCTYPE(None, _POINTER, _POINTER, _INTEGER, _INTEGER, _INTEGER)
_NAMELESS = (*COLLECTIONS, MethodType)  # pickle finds no name for such classes as dict_keys


class Kernel(NamedTuple):
    """It can be pickled, and serves any run whose snapshot has the same digest."""

    machine_code: jit.MachineCode
    #: The objects that the code needs, from `pack_objects`.
    objects: bytes
    traps: list[Trap]
    #: If not, it runs without the GIL, and cannot draw from the global random generators.
    calls_python: bool


def pack_objects(objects: Sequence[object], snapshot: Snapshot) -> bytes:
    """A snapshot's own objects go by their index, so that another run can put in its own."""
    indices = {id(each): index for index, each in enumerate(snapshot.objects)}

    class Packer(pickle.Pickler):
        def persistent_id(self, item: object) -> int | None:
            return indices.get(id(item))

        def reducer_override(self, item: Any) -> Any:
            nameless = isinstance(item, type) and item in _NAMELESS
            return (_nameless, (_NAMELESS.index(item),)) if nameless else NotImplemented

    file = io.BytesIO()
    Packer(file).dump(objects)
    return file.getvalue()


def _nameless(index: int) -> type:
    return _NAMELESS[index]


class _Unpacker(pickle.Unpickler):
    def __init__(self, kernel: Kernel, snapshot: Snapshot) -> None:
        super().__init__(io.BytesIO(kernel.objects))
        self._objects = snapshot.objects

    def persistent_load(self, index: int) -> Any:
        return self._objects[index]


def _objects_of(kernel: Kernel, snapshot: Snapshot) -> Any:
    # Attribute names are looked up far sooner if they are interned.
    loaded = _Unpacker(kernel, snapshot).load()
    objects: list[Any] = [sys.intern(each) if type(each) is str else each for each in loaded]
    return (ctypes.py_object * len(objects))(*objects)


class CompiledLoop:
    """Stands in for the loop of each snapshot, and leaves every object as Python would."""

    def __init__(self, kernel: Kernel, *snapshots: Snapshot) -> None:
        self._traps, self._function = kernel.traps, _SIGNATURE(jit.address_of(kernel.machine_code))
        self._objects = [_objects_of(kernel, snapshot) for snapshot in snapshots]
        self._lanes = (_POINTER * len(snapshots))(*map(ctypes.addressof, self._objects))

    def advance(self, mark: int, max_steps: int) -> None:
        """After a CompileError the agent is half way through a step, and of no further use."""
        number = _INTEGER(0)
        try:
            self._function(self._lanes, ctypes.byref(number), mark, max_steps, len(self._lanes))
        except Exception:
            if not number.value or self._traps[number.value - 1].reason == INTERRUPTED:
                raise
        if number.value:
            raise CompileError(str(self._traps[number.value - 1]))
