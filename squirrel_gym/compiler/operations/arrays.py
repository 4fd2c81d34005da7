"""Indexing and allocating arrays. All else that is done to them is written in `library/`."""

import operator
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from ..emitter import I64, NULL, POINTER, TRUE, Emitter, Value, Word
from ..failures import UnsupportedError
from ..kinds import (
    INT,
    NONE,
    NUMBERS,
    Array,
    Constant,
    Container,
    Kind,
    Number,
    Record,
    is_integer,
    is_tuple,
    widened,
)
from ..observer import ITEMS
from ..planner import plan_by_rule, rule
from ..program import Plan, Site
from ..values import (
    View,
    as_integer,
    integer,
    is_nonzero,
    load_number,
    packed_strides,
    store_number,
)

_MEMORY_DATA = 24  # where numba's MemInfo points to its bytes


def is_packed(value: Any) -> bool:
    """Whether `value` is an array that is known to be contiguous."""
    return isinstance(value, np.ndarray) and value.flags.c_contiguous


def is_vector(value: Any) -> bool:
    """Whether `value` is an array of one dimension, or a sequence of 64-bit numbers."""
    return np.ndim(value) == 1


def address(array: Any) -> int:
    return int(array.ctypes.data)


def checked_view(array: Any, index: Any) -> Any:
    """`array[index]` if that is a view, with the checks that the agent's own indices get."""
    return array[index]


def element_for(function: Any, a: Any, b: Any) -> Any:
    return result_for(function, a, b).dtype


def result_for(function: Any, a: Any, b: Any) -> Any:
    """An empty array with the shape and type of `function(a, b)`; or of `function(a)`."""
    return np.empty_like(function(a) if b is None else function(a, b))


@rule(is_packed)
def _is_packed(site: Site, kind: Kind) -> Plan:
    return Plan.known(Constant(isinstance(kind, Array) and kind.contiguous))


@rule(is_vector)
def _is_vector(site: Site, kind: Any) -> Plan:
    items = kind.parts if is_tuple(kind) else ()
    if isinstance(kind, Container) and kind.cls in (list, tuple):
        items = [site.program.snapshot.held(kind, ITEMS)]
    wide = {int, float, np.int64, np.float64}
    plain = (isinstance(item, Number) and wide >= {*item.classes} for item in map(widened, items))
    return Plan.known(
        Constant(kind.ndim == 1 if isinstance(kind, Array) else bool(items) and all(plain))
    )


@rule(address)
def _address(site: Site, kind: Array) -> Plan:
    return Plan(INT, lambda e, array: integer(e.ptrtoint(View.of(e, array).data, I64)))


@rule(getattr)
def _attribute(site: Site, kind: Kind, name: Kind) -> Plan | None:
    if not isinstance(kind, Array) or not isinstance(name, Constant):
        return None
    return {
        "ndim": Plan.known(Constant(kind.ndim)),
        "dtype": Plan.known(Constant(np.dtype(kind.element))),
        "size": Plan(INT, lambda e, array, _: integer(reduce(e.mul, View.of(e, array).shape))),
        "shape": Plan(
            Record(tuple, (INT,) * kind.ndim),
            lambda e, array, _: Value.record(tuple, [*map(integer, View.of(e, array).shape)]),
        ),
    }.get(name.value)


@rule(len)
def _length(site: Site, kind: Kind) -> Plan | None:
    if not isinstance(kind, Array):
        return None
    return Plan(INT, lambda e, array: integer(View.of(e, array).shape[0]))


@rule(np.ndarray.ravel)
def _ravel(site: Site, kind: Kind) -> Plan | None:
    if not (isinstance(kind, Array) and kind.contiguous):
        return None

    def emit(e: Emitter, array: Value) -> Value:
        view = View.of(e, array)
        flat = view._replace(shape=(reduce(e.mul, view.shape),), strides=view.strides[-1:])
        return e.retain(flat.value(contiguous=True))

    return Plan(Array(kind.element, 1, True), emit)


def _indices(index: Any) -> Any:
    kind = index.kind if isinstance(index, Value) else index
    return index.parts if is_tuple(kind) else [index]


def _is_slice(kind: Kind) -> bool:
    """Whether `kind` is a slice with no step."""
    if not (isinstance(kind, Record) and kind.cls is slice):
        return False
    return kind.parts[2] == NONE and all(end == NONE or is_integer(end) for end in kind.parts[:2])


def _select(site: Site, e: Emitter, array: Value, index: Value) -> View:
    view, indices = View.of(e, array), _indices(index)
    data, shape, strides = view.data, [], []
    for each, length, stride in zip(indices, view.shape, view.strides, strict=False):
        if _is_slice(each.kind):
            start, stop = map(_slice_end, [e] * 2, each.parts, [length] * 2, [I64(0), length])
            shape.append(e.select(e.icmp_signed(">", stop, start), e.sub(stop, start), I64(0)))
            strides.append(stride)
        elif site.trusted:
            start = as_integer(each)
        else:
            start = position(e, as_integer(each), length, site.program.snapshot.checks_bounds)
        data = e.address(data, e.mul(start, stride))
    rest = len(indices)
    return view._replace(
        data=data, shape=(*shape, *view.shape[rest:]), strides=(*strides, *view.strides[rest:])
    )


def position(e: Emitter, index: Word, length: Word, checked: bool = True) -> Word:
    def from_the_end() -> list[Word]:
        counted = e.add(index, length)
        if checked:
            e.guard(e.icmp_unsigned("<", counted, length), "an index is out of range")
        return [counted]

    plain = e.icmp_unsigned("<", index, length if checked else I64(2**63))
    usual = e.call_c("llvm.expect.i1", TRUE.type, plain, TRUE)
    return e.first_of((usual, lambda: [index]), (TRUE, from_the_end))[0]


def _slice_end(e: Emitter, end: Value, length: Word, default: Word) -> Word:
    if end.kind == NONE:
        return default
    word = as_integer(end)
    word = e.select(e.icmp_signed("<", word, I64(0)), e.add(word, length), word)
    return e.call_c("llvm.smin.i64", I64, e.call_c("llvm.smax.i64", I64, word, I64(0)), length)


@rule(operator.getitem)
def get_item(site: Site, kind: Kind, index: Kind) -> Plan | None:
    indices = _indices(index)
    if not isinstance(kind, Array) or len(indices) > kind.ndim:
        return None
    if not all(is_integer(each) or _is_slice(each) for each in indices):
        return None
    sliced = [axis for axis, each in enumerate(indices) if _is_slice(each)]
    if ndim := kind.ndim - len(indices) + len(sliced):
        result = Array(kind.element, ndim, kind.contiguous and sliced in ([], [len(indices) - 1]))
        return Plan(result, lambda e, *v: e.retain(_select(site, e, *v).value(result.contiguous)))
    return Plan(
        Number.of(kind.element),
        lambda e, *values: load_number(e, _select(site, e, *values).data, 0, kind.element),
    )


@rule(checked_view)
def _checked_view(site: Site, kind: Kind, index: Kind) -> Plan | None:
    plan = get_item(replace(site, trusted=False), kind, index)
    return plan if plan and isinstance(plan.kind, Array) else None


@rule(operator.setitem)
def _set_item(site: Site, kind: Kind, index: Kind, item: Kind) -> Plan | None:
    target = get_item(site, kind, index)
    if not (target and isinstance(target.kind, Number) and isinstance(widened(item), Number)):
        return None
    cast = site.plan(target.kind.classes[0], item)

    def emit(e: Emitter, array: Value, at: Value, value: Value) -> Value:
        store_number(e, _select(site, e, array, at).data, 0, cast.emit(e, value))
        return Value(NONE)

    return Plan(NONE, emit)


def _allocate(e: Emitter, element: type, shape: Sequence[Word]) -> Value:
    size, *strides = packed_strides(e, element, shape)
    limit = I64(2 ** (56 // len(shape)))  # so that the size cannot overflow
    e.guard(e.all_of(e.icmp_unsigned("<", n, limit) for n in shape), "an array has no valid size")
    memory = e.call_c("NRT_MemInfo_alloc", POINTER, size)
    e.guard(is_nonzero(e, memory), "there is not enough memory")
    data = e.read(memory, _MEMORY_DATA)
    return View(element, TRUE, memory, NULL, data, tuple(shape), tuple(strides)).value(True)


@rule(np.empty)
def _empty(site: Site, shape: Kind, dtype: Kind = NONE) -> Plan | None:
    lengths = _indices(shape)
    if not (lengths and all(map(is_integer, lengths)) and isinstance(dtype, Constant)):
        return None
    try:
        wanted = np.dtype(dtype.value)
    except TypeError:
        return None
    if wanted.type not in NUMBERS or not wanted.isnative:
        return None
    return Plan(
        Array(wanted.type, len(lengths), True),
        lambda e, size, *_: _allocate(e, wanted.type, [*map(as_integer, _indices(size))]),
    )


@rule(result_for)
def _result_for(site: Site, function: Constant, *kinds: Kind) -> Plan:
    kinds = tuple(widened(kind) for kind in kinds if kind != NONE)
    arrays = [kind for kind in kinds if isinstance(kind, Array)]
    if not arrays or not all(isinstance(kind, Array | Number) for kind in kinds):
        raise UnsupportedError("these are not arrays and numbers")
    items = [Number.of(kind.element) if isinstance(kind, Array) else kind for kind in kinds]
    each = plan_by_rule(replace(site, action=function.value), *items)
    item = each.kind if each else NONE
    if not (isinstance(item, Number) and len(item.classes) == 1):
        raise UnsupportedError("no rule gives elements of one type")
    result = Array(np.dtype(item.classes[0]).type, max(array.ndim for array in arrays), True)

    def emit(e: Emitter, *values: Value) -> Value:
        shapes = [View.of(e, value).shape for value in values if isinstance(value.kind, Array)]
        shape, *others = (list(each) for each in sorted(shapes, key=len, reverse=True))
        for axis, length in (
            (-n, each) for other in others for n, each in enumerate(other[::-1], 1)
        ):
            stretches = e.equal(shape[axis], I64(1))
            fits = e.any_of([stretches, e.equal(length, I64(1)), e.equal(length, shape[axis])])
            e.guard(fits, "the shapes of two arrays do not match")
            shape[axis] = e.select(stretches, length, shape[axis])
        return _allocate(e, result.element, shape)

    return Plan(result, emit)


@rule(element_for)
def _element_for(site: Site, *kinds: Kind) -> Plan:
    result: Any = site.plan(result_for, *kinds).kind
    return Plan.known(Constant(np.dtype(result.element)))
