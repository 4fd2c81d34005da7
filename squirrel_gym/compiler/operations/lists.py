"""The commonest operations on a Python list, done on its struct without a call to Python."""

import operator
from typing import Any

from ..boxing import box
from ..emitter import I32, I64, POINTER, Emitter, Value, Word
from ..kinds import BOOL, INT, NEVER, NONE, Container, Kind, is_data, is_integer
from ..observer import ITEMS, as_item
from ..planner import rule
from ..program import Plan, Site
from ..python_api import LENGTH, LIST_ITEMS, RAISES, checked, discard
from ..unboxing import unbox
from ..values import as_integer, integer, is_nonzero
from .arrays import position


def swap(items: list[Any], i: int, j: int) -> None:
    items[i], items[j] = items[j], items[i]


def is_list(kind: Kind) -> bool:
    return isinstance(kind, Container) and kind.cls is list


def _slot(e: Emitter, items: Value, index: Value) -> Word:
    (pointer,) = items.words
    at = position(e, as_integer(index), e.read(pointer, LENGTH, I64))
    return e.address(e.read(pointer, LIST_ITEMS), e.mul(at, I64(8)), POINTER)


def _may_store(site: Site, kind: Any, item: Kind) -> bool:
    if fits := is_list(kind) and is_data(item):
        for place in kind.places:
            site.program.snapshot.widen((*place, ITEMS), as_item(item))
    return fits


@rule(len, bool)
def _length(site: Site, kind: Kind) -> Plan | None:
    def emit(e: Emitter, items: Value) -> Value:
        length = e.read(items.words[0], LENGTH, I64)
        return (
            integer(length)
            if site.action is len
            else Value(BOOL, (e.zext(is_nonzero(e, length), I64),))
        )

    return Plan(INT if site.action is len else BOOL, emit) if is_list(kind) else None


@rule(operator.getitem)
def _get_item(site: Site, kind: Any, index: Kind) -> Plan | None:
    if not (is_list(kind) and is_integer(index)):
        return None
    if (item := site.program.snapshot.held(kind, ITEMS)) == NEVER:
        return Plan.trap("it reads a list that has never held anything")
    return Plan(item, lambda e, *values: unbox(e, e.load(_slot(e, *values)), item))


@rule(operator.setitem)
def _set_item(site: Site, kind: Kind, index: Kind, item: Kind) -> Plan | None:
    def emit(e: Emitter, items: Value, at: Value, value: Value) -> Value:
        old = e.load(slot := _slot(e, items, at))
        e.store(box(e, value), slot)
        discard(e, old)
        return Value(NONE)

    return Plan(NONE, emit) if is_integer(index) and _may_store(site, kind, item) else None


@rule(list.append)
def _append(site: Site, kind: Kind, item: Kind) -> Plan | None:
    def emit(e: Emitter, items: Value, value: Value) -> Value:
        status = e.call_python("PyList_Append", I32, items.words[0], pointer := box(e, value))
        discard(e, pointer)
        e.guard(e.equal(status, I32(0)), RAISES)
        return Value(NONE)

    return Plan(NONE, emit) if _may_store(site, kind, item) else None


@rule(list)
def _new(site: Site) -> Plan:
    kind = Container(list, frozenset([(*site.place, "list")]))
    return Plan(
        kind, lambda e: Value(kind, (checked(e, e.call_python("PyList_New", POINTER, I64(0))),))
    )


@rule(swap)
def _swap(site: Site, *kinds: Kind) -> Plan:
    def emit(e: Emitter, items: Value, *indices: Value) -> Value:
        slots = [_slot(e, items, index) for index in indices]
        for pointer, slot in zip([*map(e.load, slots)], reversed(slots), strict=True):
            e.store(pointer, slot)
        return Value(NONE)

    return Plan(NONE, emit)
