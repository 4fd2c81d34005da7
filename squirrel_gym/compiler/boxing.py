"""Turning values into Python objects, and into wider kinds."""

from collections.abc import Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils

from .emitter import F64, I32, I64, NULL, POINTER, TRUE, Emitter, Value, Word
from .kinds import (
    NONE,
    Array,
    Constant,
    Container,
    Either,
    Kind,
    Maybe,
    Number,
    Record,
    widened,
)
from .python_api import HEAD, INT_SIZE, SMALL_INTS, TUPLE_ITEMS, checked, discard, new_reference
from .values import (
    View,
    as_integer,
    as_real,
    cast_number,
    has_class,
    is_nonzero,
    store_number,
)

_RECENT_BITS, _LONGEST_RECENT = 9, 6
_GOLDEN = 0x9E3779B97F4A7C15 - 2**64  # Fibonacci hashing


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
            return new_reference(e, e.object(constant))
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
    return new_reference(e, value.words[0])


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
    return new_reference(e, e.read(row, 0))


def forget_recent_tuples(e: Emitter) -> None:
    for table in e.recent_tuples.values():
        with cgutils.for_range(e, I64(2**_RECENT_BITS)) as loop:
            discard(e, e.read(e.bitcast(e.gep(table, [I64(0), loop.index]), POINTER), 0))


def _box_number(e: Emitter, value: Value, cls: type) -> list[Word]:
    if cls is float:
        return [e.call_python("PyFloat_FromDouble", POINTER, as_real(e, value))]
    if cls is int:
        word = as_integer(value)
        small = e.icmp_unsigned("<", word, I64(SMALL_INTS))
        kept = (
            small,
            lambda: [new_reference(e, e.address(e.object(0), e.mul(word, I64(INT_SIZE))))],
        )
        return [
            *e.first_of(kept, (TRUE, lambda: [e.call_python("PyLong_FromLongLong", POINTER, word)]))
        ]
    if cls in (bool, np.bool_):
        true, false = e.object(cls(True)), e.object(cls(False))
        return [new_reference(e, e.select(is_nonzero(e, as_integer(value)), true, false))]
    scalar = checked(e, e.call_python("PyType_GenericAlloc", POINTER, e.object(cls), I64(0)))
    store_number(e, scalar, HEAD, cast_number(value, Number.of(cls)))
    return [scalar]


def _box_array(e: Emitter, view: View) -> Word:
    size = I64(np.dtype(view.element).itemsize)
    fields = view.memory, view.parent, I64(0), size, view.data, *view.shape, *view.strides
    struct = e.bitcast(e.variable(ir.ArrayType(I64, len(fields))), POINTER)
    for index, word in enumerate(fields):
        e.store(word, e.address(struct, 8 * index, word.type))
    details = e.object(np.ndarray), I32(len(view.shape)), I32(1), e.object(np.dtype(view.element))
    return e.call_python("NRT_adapt_ndarray_to_python_acqref", POINTER, struct, *details)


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
