"""Turns a `Loop`, with its agent and its world, into one cached machine-code function."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ..jit import cached_jit
from ..plugins.contract import checks_bounds
from ..plugins.fingerprint import Fingerprint, Scope
from ..plugins.loop import Loop
from . import sampling as sampling  # importing it teaches numba these methods
from .failures import explain_failure
from .objects import ObjectType, define_type
from .snapshot import ARRAY, GENERATOR, OBJECT, Field, Snapshot
from .streams import INLINE_GENERATOR, build_generator

_kernels: dict[object, Callable[..., tuple[Any, ...]]] = {}
_types: dict[str, ObjectType] = {}


class CompiledLoop:
    """Stands in for `loop.advance`, and leaves every object as the Python method would."""

    def __init__(self, loop: Loop) -> None:
        agent_class = type(loop.agent)
        scope = Scope(agent_class)
        snapshot = Snapshot(loop, scope, loop.world.n_actions)
        code = Fingerprint(map(type, snapshot.objects), scope, entry_points=["advance"])
        self._leaves = snapshot.leaves
        self._objects, self._changing = snapshot.objects, _changing_fields(snapshot, code)
        key = code.digest, checks_bounds(agent_class), *snapshot.fields
        if key not in _kernels:
            name = hashlib.sha256(repr((key, _compiler_digest())).encode()).hexdigest()[:24]
            try:
                _kernels[key] = _Builder(name, loop, snapshot, code, scope).compile()
            except Exception as error:
                raise explain_failure(error, agent_class, snapshot.left_out) from error
        self._kernel = _kernels[key]

    def advance(self, last_episode: int, max_steps: int) -> None:
        try:
            values = self._kernel(tuple(self._leaves), last_episode, max_steps)
        except SystemError as error:
            # Returning an array runs some Python, which is where a waiting Ctrl-C then strikes.
            cause: BaseException = error
            while cause.__cause__ is not None:
                cause = cause.__cause__
            raise cause from None
        for (index, field), value in zip(self._changing, values, strict=True):
            self._leaves[field.place] = value
            object.__setattr__(self._objects[index], field.name, value)


def _changes(field: Field, code: Fingerprint) -> bool:
    return field.name in code.stored_attributes and field.kind not in (OBJECT, GENERATOR)


def _changing_fields(snapshot: Snapshot, code: Fingerprint) -> list[tuple[int, Field]]:
    """What the kernel returns, in order: each field that changes, with its object's index."""
    return [
        (index, field)
        for index, fields in enumerate(snapshot.fields)
        for field in fields
        if _changes(field, code)
    ]


@cache
def _compiler_digest() -> str:
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    return hashlib.sha256(b"".join(sources)).hexdigest()


def _kernel(leaves: Any, last_episode: int, max_steps: int) -> Any:
    # Each copy of this function is given its own `assemble` and `changed_values`.
    objects = assemble(leaves)  # type: ignore[name-defined]  # noqa: F821
    objects[-1].advance(last_episode, max_steps)
    return changed_values(objects)  # type: ignore[name-defined]  # noqa: F821


class _Builder:
    """Builds one kernel. If numba finds it on disk, it never asks for the two intrinsics."""

    def __init__(
        self, name: str, loop: Loop, snapshot: Snapshot, code: Fingerprint, scope: Scope
    ) -> None:
        self.name, self.loop, self.snapshot = name, loop, snapshot
        self.code, self.scope = code, scope
        self.leaf_types = types.Tuple(tuple(map(numba.typeof, snapshot.leaves)))
        self.kinds: list[ObjectType] = []

    def compile(self) -> Any:
        namespace = {
            "__name__": __name__,
            "assemble": intrinsic(lambda context, leaves: self._assemble(leaves)),
            "changed_values": intrinsic(lambda context, objects: self._changed_values(objects)),
        }
        function = FunctionType(_kernel.__code__, namespace)
        # numba names its cache files after the function, and watches no other file for changes.
        function.__qualname__ = f"kernel_{self.name}"
        dispatcher: Any = cached_jit(function)
        signature = self.leaf_types, types.int64, types.int64
        try:
            return dispatcher.compile(signature)
        except ImportError:
            # The cached signature holds a named tuple or enum from a module that is not here.
            return numba.njit(nogil=True)(function).compile(signature)

    def _define_types(self) -> None:
        for owner, fields in zip(self.snapshot.objects, self.snapshot.fields, strict=True):
            trusted = owner is self.loop or owner is self.loop.world
            boundscheck = not trusted and checks_bounds(type(self.loop.agent))
            members = {field.name: self._member_type(field) for field in fields}
            borrowed = {
                field.name: field.width
                for field in fields
                if field.kind.startswith(f"{ARRAY} ") and not _changes(field, self.code)
            }
            methods = sorted(self.code.attributes - members.keys())
            code = Fingerprint([type(owner)], self.scope, methods).digest
            identity = repr((code, members, borrowed, boundscheck, methods))
            name = f"{type(owner).__name__}_{hashlib.sha256(identity.encode()).hexdigest()[:16]}"
            if name not in _types:
                kind = define_type(type(owner), name, methods, self.scope, boundscheck)
                _types[name] = kind(name, members, borrowed)
            self.kinds.append(_types[name])

    def _member_type(self, field: Field) -> Any:
        if field.kind == OBJECT:
            return self.kinds[field.place]
        return INLINE_GENERATOR if field.kind == GENERATOR else self.leaf_types[field.place]

    def _assemble(self, leaf_types: Any) -> Any:
        if not self.kinds:
            self._define_types()

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            leaves = cgutils.unpack_tuple(builder, arguments[0])
            pointers: list[Any] = []
            for kind, fields in zip(self.kinds, self.snapshot.fields, strict=True):
                pointer = cgutils.alloca_once(builder, context.get_value_type(kind.struct))
                for field in fields:
                    value = (pointers if field.kind == OBJECT else leaves)[field.place]
                    if field.kind == GENERATOR:
                        value = build_generator(context, builder, value)
                    if _changes(field, self.code):
                        context.nrt.incref(builder, kind.members[field.name], value)
                    builder.store(value, kind.slot(builder, pointer, field.name))
                pointers.append(pointer)
            return context.make_tuple(builder, signature.return_type, pointers)

        return types.Tuple(tuple(self.kinds))(leaf_types), generate

    def _changed_values(self, object_types: Any) -> Any:
        places = [(i, field.name) for i, field in _changing_fields(self.snapshot, self.code)]
        result = types.Tuple(tuple(self.kinds[index].members[name] for index, name in places))

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            pointers = cgutils.unpack_tuple(builder, arguments[0])
            slots = (self.kinds[i].slot(builder, pointers[i], name) for i, name in places)
            return context.make_tuple(builder, result, [builder.load(slot) for slot in slots])

        return result(object_types), generate
