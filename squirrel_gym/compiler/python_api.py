"""Python's and NumPy's objects as their C API lays them out."""

from .emitter import POINTER, Emitter, Value, Word
from .kinds import Either
from .values import is_nonzero

RAISES = "it raises an exception"
CHANGED = "a value here is not of the type that the compiler expected"
_OBJECT = Either(())

# Offsets in the structs of Python's and NumPy's C API.
HEAD = object.__basicsize__
LENGTH, LIST_ITEMS = HEAD, HEAD + 8
TYPE, TUPLE_ITEMS = HEAD - 8, tuple.__basicsize__
DATA, NDIM, SHAPE, STRIDES, _, DTYPE, FLAGS = range(HEAD, HEAD + 56, 8)
UFUNC_LOOPS, UFUNC_DATA = HEAD + 16, HEAD + 24
BYTE_ORDER, EQUAL = HEAD + 10, 2
CONTIGUOUS, ALIGNED, WRITEABLE = 0x1, 0x100, 0x400
# Python keeps its small ints side by side, so the address of one gives its value.
INT_SIZE = id(1) - id(0)
SMALL_INTS = 257 if all(id(n) == id(0) + n * INT_SIZE for n in range(257)) else 0


def checked(e: Emitter, result: Word) -> Word:
    e.guard(is_nonzero(e, result), RAISES)
    return result


def discard(e: Emitter, *objects: Word) -> None:
    e.release(*(Value(_OBJECT, (each,)) for each in objects))


def new_reference(e: Emitter, pointer: Word) -> Word:
    return e.retain(Value(_OBJECT, (pointer,))).words[0]


def get_attribute(e: Emitter, owner: Word, name: str) -> Word:
    return checked(e, e.call_python("PyObject_GetAttr", POINTER, owner, e.object(name)))
