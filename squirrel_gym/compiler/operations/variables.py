"""Constants, copies, tuples, literal containers, and tests that the kinds alone decide."""

import operator
from collections.abc import Iterator
from enum import Enum
from types import GeneratorType, ModuleType, UnionType
from typing import Any

import numpy as np

from ..boxing import box, convert
from ..emitter import FALSE, I64, Emitter, Value
from ..failures import UnsupportedError
from ..kinds import (
    BOOL,
    NEVER,
    NONE,
    Array,
    Constant,
    Container,
    Either,
    Instance,
    Kind,
    Maybe,
    Number,
    Record,
    is_data,
    is_integer,
    is_tuple,
    join,
    record_fields,
    widened,
)
from ..observer import ITEMS
from ..planner import rule
from ..program import Plan, Site
from ..python_api import discard
from ..unboxing import take
from ..values import as_integer, has_class
from .arrays import position
from .attributes import read_place
from .calls import recording


@rule("copy", "save")
def _copy(site: Site, kind: Kind) -> Plan:
    return Plan(kind, lambda e, value: e.retain(value))


@rule("raise")
def _raise(site: Site) -> Plan:
    return Plan.trap("it meets a case that only Python handles")


@rule("constant")
def _constant(site: Site, constant: Constant) -> Plan:
    value, snapshot = constant.value, site.program.snapshot
    if id(value) in snapshot.globals:
        load = read_place(site, snapshot.globals[id(value)])
        return Plan(load.kind, lambda e, _: load.emit(e))
    if (
        type(value) is slice
        or type(value) is tuple
        or (isinstance(value, tuple) and record_fields(type(value)))
    ):
        parts = (value.start, value.stop, value.step) if type(value) is slice else value
        plans = [site.plan("constant", Constant(part)) for part in parts]
        kind = Record(type(value), tuple(plan.kind for plan in plans))
        return Plan(
            kind, lambda e, _: Value.record(kind.cls, [p.emit(e, Value(NONE)) for p in plans])
        )
    if (
        is_data(constant)
        or callable(value)
        or isinstance(value, ModuleType | UnionType | type(NotImplemented))
    ):
        return Plan.known(constant)
    raise UnsupportedError(f"compiled code cannot use a global {type(value).__name__}")


@rule("tuple")
def _tuple(site: Site, *kinds: Kind) -> Plan:
    return recording(tuple, kinds)


@rule(slice)
def _slice(site: Site, *kinds: Kind) -> Plan | None:
    def padded(parts: Any, none: Any) -> Any:
        return (none, *parts, none) if len(parts) == 1 else (*parts, none)[:3]

    made = recording(slice, padded(kinds, NONE))
    return Plan(made.kind, lambda e, *values: made.emit(e, *padded(values, Value(NONE))))


@rule(operator.add, operator.iadd)
def _concatenate(site: Site, a: Any, b: Any) -> Plan | None:
    if not (is_tuple(a) and is_tuple(b)):
        return None
    made = recording(tuple, a.parts + b.parts)
    return Plan(made.kind, lambda e, first, second: made.emit(e, *first.parts, *second.parts))


@rule(len)
def _tuple_length(site: Site, kind: Any) -> Plan | None:
    return Plan.known(Constant(len(kind.parts))) if is_tuple(kind) else None


@rule(operator.getitem)
def _tuple_item(site: Site, kind: Any, index: Any) -> Plan | None:
    if not is_tuple(kind) or not kind.parts:
        return None
    count = len(kind.parts)
    if is_integer(index) and isinstance(index, Constant) and -count <= index.value < count:
        return Plan(kind.parts[index.value], lambda e, v, _: e.retain(v.parts[index.value]))
    if isinstance(index, Record) and index.cls is slice:
        if not all(isinstance(part, Constant) for part in index.parts):
            raise UnsupportedError("it takes a tuple's slice of varying length")
        chosen = slice(*(part.value for part in index.parts))  # type: ignore[union-attr]
        made = recording(tuple, kind.parts[chosen])
        return Plan(made.kind, lambda e, value, _: made.emit(e, *value.parts[chosen]))
    if not is_integer(index):
        return None
    item = join(*kind.parts)

    def emit(e: Emitter, value: Value, chosen: Value) -> Value:
        at = position(e, as_integer(chosen), I64(count))
        cases = [
            (e.equal(at, I64(n)), lambda part=part: convert(e, e.retain(part), item).words)
            for n, part in enumerate(value.parts)
        ]
        return Value(item, e.first_of(*cases))

    return Plan(item, emit)


@rule("unpack")
def _unpack(site: Site, kind: Any, count: Constant) -> Plan:
    if is_tuple(kind) and len(kind.parts) == count.value:
        return Plan(kind, lambda e, value, _: e.retain(value))
    whole = site.plan(tuple, kind)
    assert isinstance(whole.kind, Container)
    if (item := site.program.snapshot.held(whole.kind, ITEMS)) == NEVER:
        return Plan.trap("it unpacks a container that has never held anything")
    result = Record(tuple, (item,) * count.value)
    return Plan(result, lambda e, value, _: take(e, whole.emit(e, value).words[0], result))


@rule("list", "set", "dict")
def _literal(site: Site, *kinds: Kind) -> Plan:
    cls = {"list": list, "set": set, "dict": dict}[site.action]
    empty = site.plan(cls)
    add = {list: list.append, set: set.add, dict: operator.setitem}[cls]
    size = 2 if cls is dict else 1
    starts = range(0, len(kinds), size)
    plans = [site.plan(add, empty.kind, *kinds[start : start + size]) for start in starts]

    def emit(e: Emitter, *values: Value) -> Value:
        made = empty.emit(e)
        for start, plan in zip(starts, plans, strict=True):
            plan.emit(e, made, *values[start : start + size])
        return made

    return Plan(empty.kind, emit)


@rule(operator.is_, operator.is_not)
def _identity(site: Site, a: Kind, b: Kind) -> Plan | None:
    """Numbers, tuples and arrays have no identity here, unless they are one of a kind."""
    sign = "==" if site.action is operator.is_ else "!="

    def is_absent(e: Emitter, value: Value, _: Value) -> Value:
        return Value(BOOL, (e.zext(e.icmp_unsigned(sign, value.words[0], FALSE), I64),))

    def is_same_object(e: Emitter, *values: Value) -> Value:
        objects = [box(e, value) for value in values]
        discard(e, *objects)
        return Value(BOOL, (e.zext(e.icmp_unsigned(sign, *objects), I64),))

    if b == NONE and not isinstance(a.kind if isinstance(a, Maybe) else a, Either):
        known = Plan.known(Constant(site.action(a == NONE, True)))
        return Plan(BOOL, is_absent) if isinstance(a, Maybe) else known
    unique = isinstance(b, Constant) and isinstance(b.value, bool | Enum | None)
    if (unique or isinstance(b, Container)) and is_data(a):
        return Plan(BOOL, is_same_object)
    return None


@rule(isinstance)
def _isinstance(site: Site, kind: Kind, classes: Any) -> Plan | None:
    options = classes.parts if is_tuple(classes) else (classes,)
    if not all(isinstance(option, Constant) for option in options):
        return None
    wanted, kind = tuple(option.value for option in options), widened(kind)
    match kind:
        case Number(possible):
            fitting = [cls for cls in possible if issubclass(cls, wanted)]
            if 0 < len(fitting) < len(possible):
                return Plan(
                    BOOL, lambda e, v, _: Value(BOOL, (e.zext(has_class(e, v, fitting), I64),))
                )
            return Plan.known(Constant(bool(fitting)))
        case Constant(value):
            return Plan.known(Constant(isinstance(value, wanted)))
        case Record(cls) | Instance(cls) | Container(cls) if cls is not Iterator:
            return Plan.known(Constant(issubclass(cls, wanted)))
        case Record() if set(wanted) <= {GeneratorType, np.ndarray, list, range, tuple}:
            return Plan.known(Constant(False))  # an iterator, of a class that we do not track
        case Array():
            return Plan.known(Constant(issubclass(np.ndarray, wanted)))
    return None
