"""Loops. An iterator is a record of what it goes over, and a cursor for how far it has come."""

import operator
from collections.abc import Iterator
from dataclasses import replace
from types import GeneratorType
from typing import Any

from ..emitter import I64, POINTER, TRUE, Emitter, Value, Word
from ..inlining import inline
from ..kinds import (
    BOOL,
    INT,
    NEVER,
    NONE,
    UNSET,
    Array,
    Constant,
    Container,
    Cursor,
    Kind,
    Maybe,
    Record,
    is_integer,
    is_tuple,
)
from ..observer import ITEMS
from ..planner import rule
from ..program import Plan, Site
from ..python_api import CHANGED, RAISES
from ..unboxing import take
from ..values import as_integer, integer, is_nonzero
from .lists import is_list

_ITERATORS = Iterator, enumerate, zip
_RANGE = Record(range, (INT, INT, INT))


def is_lazy(value: Any) -> bool:
    """Whether `value` is a generator or an iterator that exists only in compiled code."""
    return isinstance(value, Iterator)


def run_generator(generator: Any, stop: Any = None) -> list[Any]:
    """What it yields, up to and including the first item for which `stop` is true."""
    raise NotImplementedError


@rule(is_lazy)
def _is_lazy(site: Site, kind: Kind) -> Plan:
    return Plan.known(
        Constant(isinstance(kind, Record) and kind.cls in (*_ITERATORS, GeneratorType))
    )


@rule(run_generator)
def _run_generator(site: Site, kind: Any, stop: Any = NONE) -> Plan:
    body = site.program.body(kind.parts[0].value, kind.parts[1:], stop.value)
    return Plan(body.result, lambda e, generator, *_: inline(e, body, generator.parts[1:]))


@rule(range)
def _range(site: Site, *kinds: Kind) -> Plan | None:
    if not (0 < len(kinds) <= 3 and all(map(is_integer, kinds))):
        return None

    def emit(e: Emitter, *values: Value) -> Value:
        words = [*map(as_integer, values)]
        start, stop, step = (I64(0), *words, I64(1)) if len(words) == 1 else (*words, I64(1))[:3]
        if len(words) == 3:
            small = (e.icmp_unsigned("<", e.add(w, I64(2**61)), I64(2**62)) for w in (stop, step))
            e.guard(e.all_of([*small, is_nonzero(e, step)]), "a range has an unusual step")
        return Value(_RANGE, (start, stop, step))

    return Plan(_RANGE, emit)


@rule(getattr)
def _range_part(site: Site, kind: Kind, name: Any) -> Plan | None:
    if kind != _RANGE or name not in (names := [*map(Constant, ("start", "stop", "step"))]):
        return None
    return Plan(INT, lambda e, value, _: value.parts[names.index(name)])


def _cursor(site: Site, e: Emitter, start: Word) -> Value:
    slot = e.variable(I64)
    e.store(start, slot)
    return Value(Cursor(site.place), (e.bitcast(slot, POINTER),))


def _advance(e: Emitter, cursor: Value, step: Word) -> Word:
    position = e.read(cursor.words[0], 0, I64)
    e.store(e.add(position, step), e.address(cursor.words[0], 0, I64))
    return position


@rule(iter)
def _iter(site: Site, kind: Kind) -> Plan | None:
    if isinstance(kind, Record) and kind.cls in _ITERATORS:
        return site.plan("copy", kind)
    has_parts = is_tuple(kind) and kind != Record(tuple, ())
    if not (isinstance(kind, Array) or is_list(kind) or kind == _RANGE or has_parts):
        return None

    def emit(e: Emitter, value: Value) -> Value:
        start = value.words[0] if kind == _RANGE else I64(0)
        return Value.record(Iterator, [e.retain(value), _cursor(site, e, start)])

    return Plan(Record(Iterator, (kind, Cursor(site.place))), emit)


@rule(enumerate)
def _enumerate(site: Site, kind: Kind, start: Kind = Constant(0)) -> Plan | None:  # noqa: B008
    if not isinstance(start, Constant) or start.value not in (0, 1):
        return None
    inner = site.plan(iter, kind)
    return Plan(
        Record(enumerate, (Cursor(site.place), inner.kind)),
        lambda e, value, *_: Value.record(
            enumerate, [_cursor(site, e, I64(int(start.value))), inner.emit(e, value)]
        ),
    )


@rule(zip)
def _zip(site: Site, first: Kind, *others: Kind) -> Plan:
    sites = (replace(site, place=(*site.place, n)) for n in range(len(others) + 1))
    inner = [each.plan(iter, kind) for each, kind in zip(sites, (first, *others), strict=True)]
    return Plan(
        Record(zip, tuple(plan.kind for plan in inner)),
        lambda e, *v: Value.record(zip, [p.emit(e, x) for p, x in zip(inner, v, strict=True)]),
    )


def _optional(item: Kind) -> Kind:
    return UNSET if item == NEVER else Maybe(item, UNSET)


def _if_any(e: Emitter, found: Word, kind: Kind, item: Any) -> Value:
    if (result := _optional(kind)) == UNSET:
        e.guard(e.not_(found), CHANGED)
        return Value(UNSET)
    cases = (found, lambda: (TRUE, *item().words)), (TRUE, lambda: Value.zero(result).words)
    return Value(result, e.first_of(*cases))


@rule("iternext")
def _next(site: Site, kind: Any) -> Plan | None:
    """The next item, or UNSET."""
    if isinstance(kind, Container):
        return _next_from_python(site.program.snapshot.held(kind, ITEMS))
    if not isinstance(kind, Record):
        return None
    if kind.cls is not Iterator:
        return _next_of_each(site, kind)
    if kind.parts[0] == _RANGE:
        return Plan(Maybe(INT, UNSET), _next_in_range)
    trusted = replace(site, trusted=True)
    length, item = (
        trusted.plan(len, kind.parts[0]),
        trusted.plan(operator.getitem, kind.parts[0], INT),
    )

    def emit(e: Emitter, iterator: Value) -> Value:
        source, cursor = iterator.parts
        position = _advance(e, cursor, I64(1))
        found = e.icmp_signed("<", position, as_integer(length.emit(e, source)))
        return _if_any(e, found, item.kind, lambda: item.emit(e, source, integer(position)))

    return Plan(_optional(item.kind), emit)


def _next_in_range(e: Emitter, iterator: Value) -> Value:
    (_, stop, step), cursor = iterator.parts[0].words, iterator.parts[1]
    position, rising = e.read(cursor.words[0], 0, I64), e.icmp_signed(">", step, I64(0))
    found = e.select(rising, e.icmp_signed("<", position, stop), e.icmp_signed(">", position, stop))
    return _if_any(e, found, INT, lambda: integer(_advance(e, cursor, step)))


def _next_from_python(item: Kind) -> Plan:
    def emit(e: Emitter, iterator: Value) -> Value:
        pointer = e.call_python("PyIter_Next", POINTER, iterator.words[0])
        found = is_nonzero(e, pointer)
        with e.if_then(e.not_(found)):
            e.guard(e.not_(is_nonzero(e, e.call_python("PyErr_Occurred", POINTER))), RAISES)
        return _if_any(e, found, item, lambda: take(e, pointer, item))

    return Plan(_optional(item), emit)


def _run_out(e: Emitter, plans: list[Plan], iterator: Value) -> Value:
    """One of the parts has never held anything, and traps if it does now."""
    items = [plan.emit(e, part) for plan, part in zip(plans, iterator.parts, strict=True)]
    e.release(*items)
    return Value(UNSET)


def _next_of_each(site: Site, kind: Record) -> Plan:
    """For zip, and for enumerate, whose first part counts."""
    count = Plan(
        Maybe(INT, UNSET), lambda e, c: Value(Maybe(INT, UNSET), (TRUE, _advance(e, c, I64(1))))
    )
    plans = [count if isinstance(p, Cursor) else site.plan("iternext", p) for p in kind.parts]
    if not all(isinstance(plan.kind, Maybe) for plan in plans):
        return Plan(UNSET, lambda e, iterator: _run_out(e, plans, iterator))
    result = Maybe(Record(tuple, tuple(plan.kind.kind for plan in plans)), UNSET)  # type: ignore[union-attr]

    def emit(e: Emitter, iterator: Value) -> Value:
        arrivals = []
        items: list[Value] = []
        for plan, part in zip(plans, iterator.parts, strict=True):
            item, going, over = plan.emit(e, part), e.append_basic_block(), e.append_basic_block()
            e.cbranch(item.words[0], going, over)
            e.position_at_end(over)
            e.release(*items)
            arrivals.append((Value.zero(result).words, e.block))
            e.position_at_end(going)
            items.append(item)
        words = TRUE, *(word for item in items for word in item.words[1:])
        return Value(result, e.merge([*arrivals, (words, e.block)]))

    return Plan(result, emit)


@rule("pair_first")
def _item(site: Site, kind: Kind) -> Plan:
    if not isinstance(kind, Maybe):
        return Plan.known(UNSET)
    return Plan(kind.kind, lambda e, value: e.retain(Value(kind.kind, value.words[1:])))


@rule("pair_second")
def _found(site: Site, kind: Kind) -> Plan:
    if not isinstance(kind, Maybe):
        return Plan.known(Constant(False))
    return Plan(BOOL, lambda e, value: Value(BOOL, (e.zext(value.words[0], I64),)))
