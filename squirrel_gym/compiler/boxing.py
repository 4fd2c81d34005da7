"""Turning values into Python objects and back. Whatever comes back is checked."""

from collections.abc import Iterator, Sequence
from functools import partial, reduce
from types import MethodType
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils

from .emitter import F64, I8, I32, I64, NULL, POINTER, TRUE, Emitter, Value, Word
from .kinds import (
    NONE,
    Array,
    Constant,
    Container,
    Either,
    Generator,
    Instance,
    Kind,
    Maybe,
    Number,
    Record,
    record_fields,
    widened,
)
from .values import (
    View,
    as_integer,
    as_real,
    cast_number,
    has_class,
    is_nonzero,
    load_number,
    store_number,
)

RAISES = "it raises an exception"
CHANGED = "a value here is not of the type that the compiler expected"
_OBJECT = Either(())

# Offsets in the structs of Python's and NumPy's C API.
_HEAD = object.__basicsize__
LENGTH, LIST_ITEMS = _HEAD, _HEAD + 8
_TYPE, TUPLE_ITEMS = _HEAD - 8, tuple.__basicsize__
_DATA, _NDIM, _SHAPE, _STRIDES, _, _DTYPE, _FLAGS = range(_HEAD, _HEAD + 56, 8)
_BYTE_ORDER, _EQUAL = _HEAD + 10, 2
_CONTIGUOUS, _ALIGNED, _WRITEABLE = 0x1, 0x100, 0x400
# Python keeps its small ints side by side, so the address of one gives its value.
_INT_SIZE = id(1) - id(0)
_SMALL_INTS = 257 if all(id(n) == id(0) + n * _INT_SIZE for n in range(257)) else 0
_RECENT_BITS, _LONGEST_RECENT = 9, 6
_GOLDEN = 0x9E3779B97F4A7C15 - 2**64  # Fibonacci hashing


def checked(e: Emitter, result: Word) -> Word:
    e.guard(is_nonzero(e, result), RAISES)
    return result


def discard(e: Emitter, *objects: Word) -> None:
    e.release(*(Value(_OBJECT, (each,)) for each in objects))


def _new_reference(e: Emitter, pointer: Word) -> Word:
    return e.retain(Value(_OBJECT, (pointer,))).words[0]


def get_attribute(e: Emitter, owner: Word, name: str) -> Word:
    return checked(e, e.call_python("PyObject_GetAttr", POINTER, owner, e.object(name)))


def call_object(
    e: Emitter, function: Any, values: Sequence[Value], keywords: tuple[str, ...] = ()
) -> Word:
    """Call a Python function, and return a new reference to its result."""
    ready = [isinstance(value.kind, Container | Either) for value in values]
    objects = [v.words[0] if done else box(e, v) for v, done in zip(values, ready, strict=True)]
    vector = e.bitcast(e.variable(ir.ArrayType(POINTER, len(objects) + 1)), POINTER)
    for index, each in enumerate(objects):
        e.store(each, e.address(vector, 8 * index, POINTER))
    count, names = I64(len(objects) - len(keywords)), e.object(keywords) if keywords else NULL
    result = e.call_python("PyObject_Vectorcall", POINTER, e.object(function), vector, count, names)
    discard(e, *(each for each, done in zip(objects, ready, strict=True) if not done))
    return checked(e, result)


def box(e: Emitter, value: Value) -> Word:
    """A new reference to the object that Python would have here."""
    match value.kind:
        case Constant(constant):
            return _new_reference(e, e.object(constant))
        case Number(classes):
            cases = (
                (has_class(e, value, [cls]), partial(_box_number, e, value, cls)) for cls in classes
            )
            return checked(e, e.first_of(*cases)[0])
        case Array():
            return checked(e, _box_array(e, View.of(e, value)))
        case Maybe(inner):
            present = value.words[0], lambda: [box(e, Value(inner, value.words[1:]))]
            return e.first_of(present, (TRUE, lambda: [box(e, Value(NONE))]))[0]
        case Record(cls, parts) if cls is tuple:
            if 0 < len(parts) <= _LONGEST_RECENT and all(
                isinstance(widened(part), Number) for part in parts
            ):
                return _box_numbers(e, convert(e, value, widened(value.kind)))
            return _box_tuple(e, value)
        case Record(cls):
            return call_object(e, cls, value.parts)
    return _new_reference(e, value.words[0])


def _box_tuple(e: Emitter, value: Value) -> Word:
    for real in (word for word in value.words if word.type == F64):
        e.guard(e.fcmp_ordered("ord", real, real), "a tuple holds NaN, whose identity matters")
    result = checked(e, e.call_python("PyTuple_New", POINTER, I64(len(value.parts))))
    for index, part in enumerate(value.parts):
        e.store(box(e, part), e.address(result, TUPLE_ITEMS + 8 * index, POINTER))
    return result


def _box_numbers(e: Emitter, value: Value) -> Word:
    """Tuples of numbers recur, as keys and in heaps, so the latest ones are used again."""
    words = [e.bitcast(w, I64) if w.type == F64 else e.zext(w, I64) for w in value.words]
    if value.kind not in e.recent_tuples:
        row_type = ir.ArrayType(I64, len(words) + 1)
        e.recent_tuples[value.kind] = e.variable(ir.ArrayType(row_type, 2**_RECENT_BITS))
    mixed = reduce(lambda total, word: e.mul(e.xor(total, word), I64(_GOLDEN)), words, I64(0))
    row = e.gep(e.recent_tuples[value.kind], [I64(0), e.lshr(mixed, I64(64 - _RECENT_BITS))])
    row = e.bitcast(row, POINTER)
    old = e.read(row, 0)
    same = (e.equal(e.read(row, 8 * n, I64), word) for n, word in enumerate(words, 1))
    with e.if_then(e.not_(e.all_of([is_nonzero(e, old), *same]))):
        for n, word in enumerate([_box_tuple(e, value), *words]):
            e.store(word, e.address(row, 8 * n, word.type))
        discard(e, old)
    return _new_reference(e, e.read(row, 0))


def forget_recent_tuples(e: Emitter) -> None:
    for table in e.recent_tuples.values():
        with cgutils.for_range(e, I64(2**_RECENT_BITS)) as loop:
            discard(e, e.read(e.bitcast(e.gep(table, [I64(0), loop.index]), POINTER), 0))


def _box_number(e: Emitter, value: Value, cls: type) -> list[Word]:
    if cls is float:
        return [e.call_python("PyFloat_FromDouble", POINTER, as_real(e, value))]
    if cls is int:
        word = as_integer(value)
        small = e.icmp_unsigned("<", word, I64(_SMALL_INTS))
        kept = (
            small,
            lambda: [_new_reference(e, e.address(e.object(0), e.mul(word, I64(_INT_SIZE))))],
        )
        return [
            *e.first_of(kept, (TRUE, lambda: [e.call_python("PyLong_FromLongLong", POINTER, word)]))
        ]
    if cls in (bool, np.bool_):
        true, false = e.object(cls(True)), e.object(cls(False))
        return [_new_reference(e, e.select(is_nonzero(e, as_integer(value)), true, false))]
    scalar = checked(e, e.call_python("PyType_GenericAlloc", POINTER, e.object(cls), I64(0)))
    store_number(e, scalar, _HEAD, cast_number(value, Number.of(cls)))
    return [scalar]


def _box_array(e: Emitter, view: View) -> Word:
    size = I64(np.dtype(view.element).itemsize)
    fields = view.memory, view.parent, I64(0), size, view.data, *view.shape, *view.strides
    struct = e.bitcast(e.variable(ir.ArrayType(I64, len(fields))), POINTER)
    for index, word in enumerate(fields):
        e.store(word, e.address(struct, 8 * index, word.type))
    details = e.object(np.ndarray), I32(len(view.shape)), I32(1), e.object(np.dtype(view.element))
    return e.call_python("NRT_adapt_ndarray_to_python_acqref", POINTER, struct, *details)


def unbox(e: Emitter, pointer: Word, kind: Kind) -> Value:
    """The value of a borrowed object. It traps unless the object is of this `kind`."""

    def is_a(cls: type) -> Word:
        return e.equal(e.read(pointer, _TYPE), e.object(cls))

    match kind:
        case Constant(str() as text):
            same = e.call_python(
                "PyObject_RichCompareBool", I32, pointer, e.object(text), I32(_EQUAL)
            )
            e.guard(e.equal(same, I32(1)), CHANGED)
            return Value(kind)
        case Constant(known) | Instance(object=known):
            e.guard(e.equal(pointer, e.object(known)), CHANGED)
            return Value(kind)
        case Number(classes):
            cases = [(is_a(cls), partial(_unbox_number, e, pointer, cls, kind)) for cls in classes]
            e.guard(e.any_of(condition for condition, _ in cases), CHANGED)
            return Value(kind, e.first_of(*cases))
        case Array():
            e.guard(is_a(np.ndarray), CHANGED)
            return _unbox_array(e, pointer, kind)
        case Maybe(inner):
            absent = e.equal(pointer, e.object(None)), lambda: Value.zero(kind).words
            present = TRUE, lambda: (TRUE, *unbox(e, pointer, inner).words)
            return Value(kind, e.first_of(absent, present))
        case Record(cls, parts) if issubclass(cls, tuple):
            e.guard(is_a(cls), CHANGED)
            e.guard(e.equal(e.read(pointer, LENGTH, I64), I64(len(parts))), CHANGED)
            items = (e.read(pointer, TUPLE_ITEMS + 8 * index) for index in range(len(parts)))
            return Value.record(cls, [*map(partial(unbox, e), items, parts)])
        case Record(cls, parts):
            e.guard(is_a(cls), CHANGED)
            names = ("__func__", "__self__") if cls is MethodType else record_fields(cls)
            members = (get_attribute(e, pointer, name) for name in names)
            return Value.record(cls, [*map(partial(take, e), members, parts)])
        case Generator(bits):
            e.guard(is_a(np.random.Generator), CHANGED)
            return _unbox_generator(e, pointer, bits)
        case Container(cls) if cls is not Iterator:
            e.guard(is_a(cls), CHANGED)
    return e.retain(Value(kind, (pointer,)))


def _unbox_number(e: Emitter, pointer: Word, cls: type, kind: Number) -> tuple[Word, ...]:
    if cls is float:
        word = e.read(pointer, _HEAD, F64)
    elif cls is bool:
        word = e.zext(e.equal(pointer, e.object(True)), I64)
    elif cls is int:
        word = _unbox_int(e, pointer)
    else:
        (word,) = load_number(e, pointer, _HEAD, cls).words
    return cast_number(Value(Number.of(cls), (word,)), kind).words


def _unbox_int(e: Emitter, pointer: Word) -> Word:
    def from_python() -> list[Word]:
        overflow = e.variable(I32)
        word = e.call_python("PyLong_AsLongLongAndOverflow", I64, pointer, overflow)
        e.guard(e.equal(e.load(overflow), I32(0)), "an integer outgrows 64 bits")
        return [word]

    offset = e.sub(e.ptrtoint(pointer, I64), e.ptrtoint(e.object(0), I64))
    small = e.icmp_unsigned("<", offset, I64(_SMALL_INTS * _INT_SIZE))
    return e.first_of((small, lambda: [e.udiv(offset, I64(_INT_SIZE))]), (TRUE, from_python))[0]


def _unbox_array(e: Emitter, pointer: Word, kind: Array) -> Value:
    dtype, flags = (
        e.read(pointer, _DTYPE),
        I32(_ALIGNED | _WRITEABLE | _CONTIGUOUS * kind.contiguous),
    )
    conditions = (
        e.equal(e.read(pointer, _NDIM, I32), I32(kind.ndim)),
        e.equal(e.and_(e.read(pointer, _FLAGS, I32), flags), flags),
        e.equal(e.read(dtype, _HEAD), e.object(kind.element)),
        e.not_(e.equal(e.read(dtype, _BYTE_ORDER, I8), I8(ord(">")))),
    )
    e.guard(e.all_of(conditions), CHANGED)
    shape, strides = (
        tuple(e.read(e.read(pointer, field), 8 * axis, I64) for axis in range(kind.ndim))
        for field in (_SHAPE, _STRIDES)
    )
    data = e.read(pointer, _DATA)
    memory = e.call_python("NRT_meminfo_new_from_pyobject", POINTER, data, pointer)
    view = View(kind.element, TRUE, checked(e, memory), pointer, data, shape, strides)
    return view.value(kind.contiguous)


def _unbox_generator(e: Emitter, pointer: Word, bits: type) -> Value:
    """A generator is only ever an attribute that is not reassigned, so it is not counted."""
    source = get_attribute(e, pointer, "bit_generator")
    e.guard(e.equal(e.read(source, _TYPE), e.object(bits)), CHANGED)
    capsule = get_attribute(e, source, "capsule")
    name = e.call_python("PyCapsule_GetName", POINTER, capsule)
    functions = e.call_python("PyCapsule_GetPointer", POINTER, capsule, name)
    discard(e, capsule, source)
    return Value(Generator(bits), (pointer, functions, e.read(functions, 0)))


def take(e: Emitter, pointer: Word, kind: Kind) -> Value:
    """Like `unbox`, for a new reference."""
    value = unbox(e, pointer, kind)
    discard(e, pointer)
    return value


def convert(e: Emitter, value: Value, kind: Kind) -> Value:
    """Move `value` into a wider `kind`."""
    if value.kind == kind:
        return value
    match kind:
        case Maybe(inner, missing):
            if value.kind == missing:
                return Value.zero(kind)
            if not (isinstance(value.kind, Maybe) and value.kind.missing == missing):
                return Value(kind, (TRUE, *convert(e, value, inner).words))
            held = Value(value.kind.kind, value.words[1:])
            present = value.words[0], lambda: (TRUE, *convert(e, held, inner).words)
            return Value(kind, e.first_of(present, (TRUE, lambda: Value.zero(kind).words)))
        case Number():
            return cast_number(value, kind)
        case Record(cls, parts):
            return Value.record(cls, [*map(partial(convert, e), value.parts, parts)])
        case Array():
            return View.of(e, value).value(kind.contiguous)
        case Either() if not isinstance(value.kind, Either):
            pointer = box(e, value)
            e.release(value)
            return Value(kind, (pointer,))
    return Value(kind, value.words)
