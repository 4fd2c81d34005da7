"""Holding a new kernel against Python, before it is used or stored."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from ..plugins.fingerprint import attributes_of
from .failures import CompileError
from .kernel import CompiledLoop, Kernel
from .kinds import Instance
from .snapshot import Snapshot, class_constants

#: Makes the run afresh, for use within a `with` block that leaves no trace.
Stage = Callable[[], AbstractContextManager[Snapshot]]

# Tiny slices make every attribute cross between Python and the kernel many times.
_SLICES = (1, 1, 1, 2, 3, 5, 8, 13, 21, 34, 55, 89)


def rehearse(kernel: Kernel, stage: Stage) -> None:
    """Raise a CompileError unless the opening steps leave the same state both ways."""
    slices: tuple[int, ...] = _SLICES
    while (compiled := _play(stage, slices, kernel)) is None:
        slices = slices[: len(slices) // 2]  # a trap is no difference: compare the steps before it
    stepped = _play(stage, slices, None)
    assert stepped is not None
    for (name, ours), (other_name, theirs) in zip(compiled, stepped, strict=False):
        if name != other_name or not _agree(ours, theirs):
            raise CompileError(f"{name} came out differently in a trial of both engines")


def _play(stage: Stage, slices: tuple[int, ...], kernel: Kernel | None) -> list[Any] | None:
    with stage() as snapshot:
        loop = CompiledLoop(kernel, snapshot) if kernel else snapshot.loop
        try:
            for steps in slices:
                loop.advance(len(snapshot.loop.returns), steps)  # in either unit, within the budget
        except CompileError:
            return None
        instances = {key for key, (_, kind) in snapshot.known.items() if isinstance(kind, Instance)}
        return list(_leaves("", (snapshot.loop, *snapshot.shared), instances))


def _leaves(name: str, value: Any, instances: set[int]) -> Iterator[tuple[str, Any]]:
    yield name, type(value)
    if id(value) in instances:
        instances.remove(id(value))
        for key, part in sorted((class_constants(type(value)) | attributes_of(value)).items()):
            yield from _leaves(f"the attribute {key}", part, instances)
    elif isinstance(value, list | tuple | deque | set | dict):
        yield name, len(value)
        for part in value.items() if isinstance(value, dict) else value:
            yield from _leaves(name, part, instances)
    elif isinstance(value, np.random.Generator):
        yield name, repr(value.bit_generator.state)
    elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
        yield name, value.copy()
    elif isinstance(value, int | float | str | np.generic):
        yield name, value


def _agree(a: Any, b: Any) -> bool:
    if not isinstance(a, float | np.ndarray | np.generic):
        return bool(a == b)
    a, b = np.asarray(a), np.asarray(b)
    return a.dtype == b.dtype and np.array_equal(a, b, equal_nan=a.dtype.kind in "fc")
