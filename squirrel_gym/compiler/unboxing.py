"""Turning Python objects into values. Each is checked against the kind that was expected."""

from collections.abc import Iterator
from functools import partial
from types import MethodType

import numpy as np

from .emitter import F64, I8, I32, I64, POINTER, TRUE, Emitter, Value, Word
from .kinds import (
    Array,
    Constant,
    Container,
    Generator,
    Instance,
    Kind,
    Maybe,
    Number,
    Record,
    record_fields,
)
from .python_api import (
    ALIGNED,
    BYTE_ORDER,
    CHANGED,
    CONTIGUOUS,
    DATA,
    DTYPE,
    EQUAL,
    FLAGS,
    HEAD,
    INT_SIZE,
    LENGTH,
    NDIM,
    SHAPE,
    SMALL_INTS,
    STRIDES,
    TUPLE_ITEMS,
    TYPE,
    WRITEABLE,
    checked,
    discard,
    get_attribute,
)
from .values import (
    View,
    cast_number,
    load_number,
)


def unbox(e: Emitter, pointer: Word, kind: Kind) -> Value:
    """The value of a borrowed object. It traps unless the object is of this `kind`."""

    def is_a(cls: type) -> Word:
        return e.equal(e.read(pointer, TYPE), e.object(cls))

    match kind:
        case Constant(str() as text):
            same = e.call_python(
                "PyObject_RichCompareBool", I32, pointer, e.object(text), I32(EQUAL)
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
        word = e.read(pointer, HEAD, F64)
    elif cls is bool:
        word = e.zext(e.equal(pointer, e.object(True)), I64)
    elif cls is int:
        word = _unbox_int(e, pointer)
    else:
        (word,) = load_number(e, pointer, HEAD, cls).words
    return cast_number(Value(Number.of(cls), (word,)), kind).words


def _unbox_int(e: Emitter, pointer: Word) -> Word:
    def from_python() -> list[Word]:
        overflow = e.variable(I32)
        word = e.call_python("PyLong_AsLongLongAndOverflow", I64, pointer, overflow)
        e.guard(e.equal(e.load(overflow), I32(0)), "an integer outgrows 64 bits")
        return [word]

    offset = e.sub(e.ptrtoint(pointer, I64), e.ptrtoint(e.object(0), I64))
    small = e.icmp_unsigned("<", offset, I64(SMALL_INTS * INT_SIZE))
    return e.first_of((small, lambda: [e.udiv(offset, I64(INT_SIZE))]), (TRUE, from_python))[0]


def _unbox_array(e: Emitter, pointer: Word, kind: Array) -> Value:
    dtype, flags = (
        e.read(pointer, DTYPE),
        I32(ALIGNED | WRITEABLE | CONTIGUOUS * kind.contiguous),
    )
    conditions = (
        e.equal(e.read(pointer, NDIM, I32), I32(kind.ndim)),
        e.equal(e.and_(e.read(pointer, FLAGS, I32), flags), flags),
        e.equal(e.read(dtype, HEAD), e.object(kind.element)),
        e.not_(e.equal(e.read(dtype, BYTE_ORDER, I8), I8(ord(">")))),
    )
    e.guard(e.all_of(conditions), CHANGED)
    shape, strides = (
        tuple(e.read(e.read(pointer, field), 8 * axis, I64) for axis in range(kind.ndim))
        for field in (SHAPE, STRIDES)
    )
    data = e.read(pointer, DATA)
    memory = e.call_python("NRT_meminfo_new_from_pyobject", POINTER, data, pointer)
    view = View(kind.element, TRUE, checked(e, memory), pointer, data, shape, strides)
    return view.value(kind.contiguous)


def _unbox_generator(e: Emitter, pointer: Word, bits: type) -> Value:
    """A generator is only ever an attribute that is not reassigned, so it is not counted."""
    source = get_attribute(e, pointer, "bit_generator")
    e.guard(e.equal(e.read(source, TYPE), e.object(bits)), CHANGED)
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
