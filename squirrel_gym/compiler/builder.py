"""Writing a whole kernel: attributes come in from Python, the loop runs, and they go back."""

from collections.abc import Callable, Sequence
from types import MethodType
from typing import Any

from numba.core import cgutils

from .. import jit
from ..plugins.fingerprint import Fingerprint
from . import library as library  # importing these registers their rules
from . import operations as operations
from .boxing import box, forget_recent_tuples
from .emitter import FALSE, I1, I32, I64, POINTER, TRUE, VOID, Emitter, Value, Word, layout
from .failures import CompileError
from .kernel import Kernel, pack_objects
from .kinds import INT, UNSET, Array, Constant, Kind, Maybe, Place, within
from .operations.attributes import load, slots, store
from .planner import plan
from .program import Program
from .python_api import CHANGED, RAISES, discard, get_attribute
from .snapshot import Snapshot
from .unboxing import take, unbox
from .values import View, as_integer, integer, is_nonzero

_OWNING = ("counted", "memory", "object")
_BY_NAME = {"getattr", "setattr", "delattr", "hasattr", "vars", "eval", "attrgetter", "__dict__"}
_IMPLICIT_METHODS = {"__call__", "__next__", *dir(tuple), *dir(float)} - {"__init__"}


def build_kernel(name: str, snapshot: Snapshot, errors: Sequence[str], n_lanes: int) -> Kernel:
    """`snapshot` is of a run made for the purpose, since its default factories get called."""
    factories = [factory for factory, _ in snapshot.factories]
    snapshot.try_factories()
    root: Any = snapshot.root
    program = Program(snapshot, plan, errors)
    method = Constant(root.cls.advance if n_lanes == 1 else root.cls.take_turn)
    call = program.settle("call", method, root, *[INT] * (2 if n_lanes == 1 else 1))
    _refuse_prying(factories, program)
    _refuse_identity(program)

    e = Emitter(jit.new_module(name), name, n_lanes)
    start, thread = e.block, e.variable(POINTER)
    e.position_at_end(body := e.append_basic_block())
    mark, steps = map(integer, e.function.args[2:4])
    if n_lanes == 1:
        call.emit(e, Value(method), Value(root), mark, steps)
    else:
        _take_turns(e, steps.words[0], lambda: call.emit(e, Value(method), Value(root), mark))
    calls_python, finished, trapped = e.needs_gil, e.append_basic_block(), e.exit
    if not e.block.is_terminated:
        e.branch(finished)

    e.exit, e.is_cold = e.append_basic_block(), True  # from here on, traps have the GIL
    e.position_at_end(start)
    with e.each_lane():
        for place in list(e.attributes):
            _read_in(e, program, place)
    if not calls_python:
        e.store(e.call_c("PyEval_SaveThread", POINTER), thread)
    e.branch(body)

    for block, stored in (trapped, ()), (finished, program.stored):
        e.position_at_end(block)
        if not calls_python:
            e.call_c("PyEval_RestoreThread", VOID, e.load(thread))
        with e.each_lane():
            for place in [place for place in e.attributes if place in stored]:
                _write_back(e, snapshot, place)
        e.branch(e.exit)

    e.position_at_end(e.exit)
    # Every trap leads here. A loop keeps references in memory, so that no trap has to copy them.
    with e.each_lane(always_loop=True):
        for place in e.attributes:
            e.release(_references(e, place, snapshot.contents[place]))
    forget_recent_tuples(e)
    e.ret_void()
    e.position_at_end(e.entry)
    e.branch(start)
    return Kernel(
        jit.compile_module(e.module), pack_objects(e.objects, snapshot), e.traps, calls_python
    )


def _take_turns(e: Emitter, rounds: Word, take_turn: Callable[[], Value]) -> None:
    busy = e.variable(I1)
    with cgutils.for_range(e, rounds) as loop:
        e.store(FALSE, busy)
        with e.each_lane():
            goes_on = is_nonzero(e, as_integer(take_turn()))
            e.store(e.or_(e.load(busy), goes_on), busy)
        with e.rarely(e.not_(e.load(busy))):
            loop.do_break()


def _refuse_prying(factories: list[Any], program: Program) -> None:
    """Python runs a defaultdict's factory, which would see attributes as they were a while ago."""
    owners = [factory.__self__ for factory in factories if isinstance(factory, MethodType)]
    code = Fingerprint([*factories, *owners], program.snapshot.scope, _IMPLICIT_METHODS)
    stored = {place[1] for place in program.stored}
    if names := sorted(code.stored_attributes | code.attributes & stored):
        raise CompileError(f"a defaultdict's factory uses {names[0]}, which changes")
    passed = {getattr(each, "__name__", "") for each in code.seen if callable(each)}
    if names := sorted(_BY_NAME & (code.attributes | code.global_names | passed)):
        raise CompileError(f"a defaultdict's factory uses {names[0]}, which may see any attribute")


def _refuse_identity(program: Program) -> None:
    """An array that compiled code has made reaches Python as a new view each time."""
    kinds = (kind for place in program.stored for kind in within(program.snapshot.contents[place]))
    if program.snapshot.code.compares_identity and any(isinstance(k, Array) for k in kinds):
        raise CompileError("it reassigns an array, and tells objects apart with `is` or id")


def _read_in(e: Emitter, program: Program, place: Any) -> None:
    snapshot = program.snapshot
    kind, owner = snapshot.contents[place], e.object(snapshot.objects[place[0]])

    def attribute(kind: Kind) -> Value:
        return take(e, get_attribute(e, owner, place[1]), kind)

    if len(place) == 1:
        value = unbox(e, owner, kind)
    elif isinstance(kind, Maybe) and kind.missing == UNSET:
        exists = is_nonzero(e, e.call_python("PyObject_HasAttr", I32, owner, e.object(place[1])))
        present = exists, lambda: (TRUE, *attribute(kind.kind).words)
        value = Value(kind, e.first_of(present, (TRUE, lambda: Value.zero(kind).words)))
    else:
        value = attribute(kind)
    if width := program.fixed_width(place):
        found = value.words[0] if kind == INT else View.of(e, value).shape[1]
        e.guard(e.equal(found, I64(width)), CHANGED)
    store(e, place, value)


def _references(e: Emitter, place: Place, kind: Kind) -> Value:
    """An attribute's value, with only the words that releasing it needs."""
    words = zip(layout(kind), slots(e, place, kind), Value.zero(kind).words, strict=True)
    return Value(
        kind, tuple(e.load(slot) if role in _OWNING else zero for role, slot, zero in words)
    )


def _write_back(e: Emitter, snapshot: Snapshot, place: Any) -> None:
    value = load(e, place, snapshot.contents[place])
    may_be_unset = isinstance(value.kind, Maybe) and value.kind.missing == UNSET
    with e.if_then(value.words[0] if may_be_unset else TRUE):
        pointer = box(e, value)
        owner = e.object(snapshot.objects[place[0]])
        status = e.call_python("PyObject_SetAttr", I32, owner, e.object(place[1]), pointer)
        discard(e, pointer)
        e.guard(e.equal(status, I32(0)), RAISES)
