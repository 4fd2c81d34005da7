"""Reading and making the words of numbers and arrays."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir

from .emitter import F32, F64, FALSE, I8, I64, TRUE, Emitter, Value, Word, layout
from .kinds import FLOATS, INT, INTEGERS, NUMBERS, Array, Constant, Number, widened


def classes_of(value: Value) -> tuple[type, ...]:
    number = widened(value.kind)
    assert isinstance(number, Number)
    return number.classes


def _word(value: Value, role: str) -> Word:
    if isinstance(value.kind, Constant):
        literal = value.kind.value
        return I64(int(literal)) if role == "integer" else F64(float(literal))
    return value.words[layout(value.kind).index(role)]


def tag_of(value: Value) -> Word:
    classes = classes_of(value)
    return I8(NUMBERS.index(classes[0])) if len(classes) == 1 else _word(value, "tag")


def has_class(e: Emitter, value: Value, classes: Collection[type]) -> Word:
    possible = [cls for cls in classes_of(value) if cls in classes]
    if len(possible) == len(classes_of(value)):
        return TRUE
    return e.any_of(e.equal(tag_of(value), I8(NUMBERS.index(cls))) for cls in possible)


def as_integer(value: Value) -> Word:
    """Meaningless if the number turns out to be a float."""
    return _word(value, "integer") if classes_of(value)[0] in INTEGERS else I64(0)


def as_real(e: Emitter, value: Value) -> Word:
    if (is_float := has_class(e, value, FLOATS)) is TRUE:
        return _word(value, "real")
    converted = e.sitofp(as_integer(value), F64)
    return converted if is_float is FALSE else e.select(is_float, _word(value, "real"), converted)


def make_number(kind: Number, tag: Word, integer: Word, real: Word) -> Value:
    words = {"tag": tag, "integer": integer, "real": real}
    return Value(kind, tuple(words[role] for role in layout(kind)))


def integer(word: Word) -> Value:
    return Value(INT, (word,))


def cast_number(value: Value, kind: Number) -> Value:
    real = _word(value, "real") if classes_of(value)[-1] in FLOATS else F64(0)
    return make_number(kind, tag_of(value), as_integer(value), real)


def machine_type(element: type) -> Any:
    if element in FLOATS:
        return F32 if element is np.float32 else F64
    return ir.IntType(8 * np.dtype(element).itemsize)


def load_number(e: Emitter, pointer: Word, offset: Word, element: type) -> Value:
    word = e.in_region("numbers", e.read(pointer, offset, machine_type(element)))
    if element in FLOATS:
        word = e.fpext(word, F64)
    elif element is np.bool_:
        word = e.zext(e.icmp_unsigned("!=", word, I8(0)), I64)
    else:
        word = (e.zext if issubclass(element, np.unsignedinteger) else e.sext)(word, I64)
    return Value(Number.of(element), (word,))


def store_number(e: Emitter, pointer: Word, offset: Word, value: Value) -> None:
    """Store a number that already has the class of the memory."""
    (element,) = classes_of(value)
    word = (e.fptrunc if element in FLOATS else e.trunc)(value.words[0], machine_type(element))
    e.in_region("numbers", e.store(word, e.address(pointer, offset, word.type)))


class View(NamedTuple):
    """An array's words. `memory` keeps `data` alive, and `parent` is the ndarray that it is from.

    An attribute that is never reassigned outlives its views, so they need not be `counted`.
    """

    element: type
    counted: Word
    memory: Word
    parent: Word
    data: Word
    shape: tuple[Word, ...]
    strides: tuple[Word, ...]

    @classmethod
    def of(cls, e: Emitter, value: Value) -> "View":
        kind, words = value.kind, value.words
        assert isinstance(kind, Array)
        shape, strides = words[4 : 4 + kind.ndim], words[4 + kind.ndim :]
        if kind.contiguous:  # computed, so that LLVM sees what is constant
            strides = packed_strides(e, kind.element, shape)[1:]
        return cls(kind.element, *words[:4], shape, strides)  # type: ignore[call-arg]

    def value(self, contiguous: bool) -> Value:
        kind = Array(self.element, len(self.shape), contiguous)
        return Value(kind, (*self[1:5], *self.shape, *self.strides))


def packed_strides(e: Emitter, element: type, shape: Sequence[Word]) -> tuple[Word, ...]:
    """The bytes in a contiguous array, followed by its strides."""
    strides = [I64(np.dtype(element).itemsize)]
    for length in reversed(shape):
        strides.insert(0, e.mul(strides[0], length))
    return tuple(strides)


def is_nonzero(e: Emitter, word: Word) -> Word:
    return e.icmp_unsigned("!=", word, word.type(None))
