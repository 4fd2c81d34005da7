"""Attributes. Those of an Instance are variables, read from Python first and written back last."""

import inspect
import operator
from types import FunctionType, MethodType
from typing import Any

from llvmlite import ir

from ...plugins.fingerprint import is_well_known
from ..boxing import convert
from ..emitter import FALSE, I64, Emitter, Value, word_types
from ..failures import UnsupportedError
from ..inlining import unwrap
from ..kinds import (
    INT,
    NONE,
    UNSET,
    Array,
    Constant,
    Either,
    Generator,
    Instance,
    Kind,
    Maybe,
    Number,
    Place,
    Record,
    describe,
    is_data,
    join,
    record_fields,
    widened,
)
from ..observer import Sampler
from ..planner import rule
from ..program import Plan, Program, Site
from ..python_calls import Member, ask_python, is_harmless
from ..values import View, integer
from .calls import recording

_METHODS = FunctionType, staticmethod, classmethod
_SPECIAL = {
    len: "__len__",
    operator.getitem: "__getitem__",
    operator.setitem: "__setitem__",
}


def slots(e: Emitter, place: Place, kind: Kind) -> list[Any]:
    if place not in e.attributes:
        e.attributes[place] = [
            e.variable(ir.ArrayType(t, max(e.n_lanes, 2))) for t in word_types(kind)
        ]
    return [e.gep(lanes, [I64(0), e.lane], inbounds=True) for lanes in e.attributes[place]]


def load(e: Emitter, place: Place, kind: Kind) -> Value:
    return Value(kind, tuple(map(e.load, slots(e, place, kind))))


def store(e: Emitter, place: Place, value: Value) -> None:
    for word, slot in zip(value.words, slots(e, place, value.kind), strict=True):
        e.store(word, slot)


def read_place(site: Site, place: Place) -> Plan:
    snapshot = site.program.snapshot
    if place in snapshot.left_out:
        raise UnsupportedError(snapshot.left_out[place])
    kind = snapshot.contents[place]
    if isinstance(kind, Maybe) and kind.missing == UNSET:
        return Plan(kind.kind, lambda e, *_: e.retain(unwrap(e, load(e, place, kind))))
    return Plan(kind, lambda e, *_: e.retain(_with_known_words(e, site.program, place, kind)))


def _with_known_words(e: Emitter, program: Program, place: Place, kind: Kind) -> Value:
    """An array that is never replaced needs no counting, and loops over the actions unroll."""
    value, width = load(e, place, kind), program.fixed_width(place)
    if isinstance(kind, Array) and place not in program.stored:
        view = View.of(e, value)._replace(counted=FALSE)
        if width:
            view = view._replace(shape=(view.shape[0], I64(width)))
        return Value(kind, view.value(contiguous=False).words)
    return integer(I64(width)) if width else value


@rule(getattr, last=True)
def _get(site: Site, owner: Kind, name_kind: Kind) -> Plan | None:
    if not isinstance(name_kind, Constant) or isinstance(owner, Maybe):
        return None
    name = name_kind.value
    match owner:
        case Instance(cls, index):
            snapshot, place = site.program.snapshot, (index, name)
            is_held = place in snapshot.contents or place in snapshot.left_out
            if is_held and not _is_managed(cls, name):
                return read_place(site, place)
            return _class_member(site, owner, cls.__mro__, name)
        case Record(parts=(Constant(after), Instance() as instance)) if owner.cls is super:
            order = instance.cls.__mro__
            plan = _class_member(site, instance, order[order.index(after) + 1 :], name)
            return Plan(plan.kind, lambda e, *_: plan.emit(e, Value(instance), Value(name_kind)))
        case Record(parts=(Record(cls), *parts)) if cls is super:
            return site.plan(getattr, Record(super, tuple(parts)), name_kind)
        case Record(cls) if name in record_fields(cls):
            index = record_fields(cls).index(name)
            return Plan(owner.parts[index], lambda e, value, _: e.retain(value.parts[index]))
        case Record(cls) if isinstance(vars(cls).get(name), FunctionType | property):
            return _class_member(site, owner, (cls,), name)
        case Constant(value) if hasattr(value, name):
            return _constant_member(site, owner, name)
    return _builtin_member(site, owner, name)


@rule(hasattr)
def _has_method(site: Site, owner: Kind, name: Kind) -> Plan | None:
    snapshot = site.program.snapshot
    if not (isinstance(owner, Instance) and isinstance(name, Constant)):
        return None
    if name.value not in snapshot.code.attributes:
        return None  # nothing would notice if its class gained it
    place, member = (owner.index, name.value), inspect.getattr_static(owner.cls, name.value, UNSET)
    held = snapshot.contents.get(place)
    if isinstance(held, Constant | Record) or isinstance(member, _METHODS):
        return Plan.known(Constant(True))
    is_absent = member is UNSET and held is None and place not in snapshot.left_out
    return Plan.known(Constant(False)) if is_absent else None


def _constant_member(site: Site, owner: Constant, name: str) -> Plan | None:
    snapshot, found = site.program.snapshot, getattr(owner.value, name)
    in_digest = snapshot.scope.includes(owner.value) and name in snapshot.code.attributes
    if not (in_digest or is_data(owner) or is_well_known(owner.value)):
        return None  # nothing would notice if it changed
    if isinstance(found, MethodType) and isinstance(found.__self__, type):
        return Plan.known(Record(MethodType, (Constant(found.__func__), Constant(found.__self__))))
    if is_data(owner) and callable(found) and not isinstance(found, type):
        return _builtin_member(site, owner, name)
    plan = site.plan("constant", Constant(found))
    return Plan(plan.kind, lambda e, value, _: plan.emit(e, value))


def _is_managed(cls: type, name: str) -> bool:
    """Whether a property or the like stands between an attribute and its value."""
    member = inspect.getattr_static(cls, name, None)
    return hasattr(member, "__set__") and not inspect.ismemberdescriptor(member)


def _class_member(site: Site, owner: Any, order: tuple[type, ...], name: str) -> Plan:
    member = next((vars(base)[name] for base in order if name in vars(base)), UNSET)
    if name == "__class__":
        return Plan.known(Constant(owner.cls))
    if isinstance(member, property):
        getter = site.plan("call", Constant(member.fget), owner)
        return Plan(getter.kind, lambda e, value, _: getter.emit(e, Value(NONE), value))
    if isinstance(member, staticmethod):
        return Plan.known(Constant(member.__func__))
    if isinstance(member, classmethod):
        return Plan.known(Record(MethodType, (Constant(member.__func__), Constant(owner.cls))))
    if isinstance(member, FunctionType):
        return _bound(member, owner)
    if member is UNSET:
        raise UnsupportedError(f"{name} is read before anything has set it")
    raise UnsupportedError(f"compiled code cannot use {name}, a {type(member).__name__}")


def _bound(function: Any, owner: Kind) -> Plan:
    method = recording(MethodType, (Constant(function), owner))
    return Plan(method.kind, lambda e, value, _: method.emit(e, Value(Constant(function)), value))


def _builtin_member(site: Site, owner: Kind, name: str) -> Plan | None:
    if not (is_data(owner) or isinstance(owner, Generator)) or isinstance(owner, Maybe):
        return None
    sampler = Sampler(site.program.snapshot.contents, number=1, length=1, literal=True)
    samples = [sampler.sample(owner, variant) for variant in range(sampler.variants(owner))]
    members = {getattr(type(sample), name, None) for sample in samples}
    if any(isinstance(each, FunctionType | property) and not is_harmless(each) for each in members):
        return None  # it is the user's code, which may do anything
    if all(map(callable, members)):
        exact = len(members) == 1 and not isinstance(owner, Either) and name != "fromkeys"
        return _bound(members.pop() if exact else Member(name), owner)
    if any(map(callable, members)):
        return None
    plan = ask_python(site, Member(name), [owner])
    return Plan(plan.kind, lambda e, value, _: plan.emit(e, value))


@rule(type)
def _type(site: Site, kind: Kind) -> Plan | None:
    if isinstance(number := widened(kind), Number) and len(number.classes) == 1:
        return Plan.known(Constant(number.classes[0]))
    return Plan.known(Constant(kind.cls)) if isinstance(kind, Instance) else None


@rule(*_SPECIAL)
def _special_method(site: Site, owner: Kind, *kinds: Kind) -> Plan | None:
    if not isinstance(owner, Instance):
        return None
    method = Constant(getattr(owner.cls, _SPECIAL[site.action], None))
    plan = site.plan("call", method, owner, *kinds)
    if site.action is len and widened(plan.kind) != INT:
        return None
    return Plan(plan.kind, lambda e, *values: plan.emit(e, Value(method), *values))


@rule(setattr)
def _set(site: Site, owner: Kind, name: Kind, kind: Kind) -> Plan:
    if not isinstance(owner, Instance) or not isinstance(name, Constant):
        raise UnsupportedError(f"compiled code cannot set an attribute of {describe(owner)}")
    snapshot, place = site.program.snapshot, (owner.index, name.value)
    setter = inspect.getattr_static(owner.cls, "__setattr__")
    if setter is not object.__setattr__ or _is_managed(owner.cls, name.value):
        raise UnsupportedError(f"{owner.cls.__name__} has code of its own for setting {name.value}")
    if place in snapshot.left_out:
        raise UnsupportedError(snapshot.left_out[place])
    earlier = snapshot.contents.get(place, UNSET)
    for each in (kind, earlier):
        if not is_data(each):
            raise UnsupportedError(f"{name.value} is reassigned, and holds {describe(each)}")
    held = snapshot.contents[place] = join(earlier, widened(kind))
    site.program.stored.add(place)

    def emit(e: Emitter, _: Value, __: Value, value: Value) -> Value:
        new = convert(e, e.retain(value), held)
        e.release(load(e, place, held))
        store(e, place, new)
        return Value(NONE)

    return Plan(NONE, emit)
