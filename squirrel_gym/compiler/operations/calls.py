"""Calls. The agent's functions and our stand-ins are inlined; the rest are operations."""

import inspect
import operator
from collections.abc import Callable, Sequence
from dataclasses import replace
from types import FunctionType, GeneratorType, MethodType
from typing import Any, NamedTuple, TypeVar

from ..emitter import Emitter, Value
from ..failures import UnsupportedError
from ..frontend import bare
from ..inlining import inline
from ..kinds import (
    NONE,
    Constant,
    Container,
    Instance,
    Kind,
    Record,
    describe,
    is_tuple,
    record_fields,
)
from ..planner import rule
from ..program import Plan, Site, is_library
from ..python_calls import ask_python, transposed

Function = TypeVar("Function", bound=Callable[..., Any])


def recording(cls: type, kinds: Sequence[Kind]) -> Plan:
    return Plan(Record(cls, tuple(kinds)), lambda e, *values: e.retain(Value.record(cls, values)))


def stands_in_for(*actions: Any) -> Callable[[Function], Function]:
    """Inline this function in place of `actions`, unless it can return NotImplemented."""

    def register(function: Any) -> Any:
        @rule(*actions, keywords=True, last=True)
        def plan(site: Site, *kinds: Kind) -> Plan | None:
            try:
                return _with_cells(site, function, kinds)
            except UnsupportedError:
                return None

        return function

    return register


@rule("closure")
def _closure(site: Site, *kinds: Kind) -> Plan:
    return recording(FunctionType, kinds)


@rule("super")
def _super(site: Site, *kinds: Kind) -> Plan:
    return recording(super, kinds)


@rule("starred arguments")
def _call_with_tuple(site: Site, callee: Kind, arguments: Any) -> Plan | None:
    if callee == Constant(zip) and isinstance(arguments, Container):
        columns = ask_python(site, transposed, [arguments])
        return Plan(columns.kind, lambda e, _, rows: columns.emit(e, rows))
    if not is_tuple(arguments):
        return None
    plan = site.plan("call", callee, *arguments.parts)
    return Plan(plan.kind, lambda e, function, values: plan.emit(e, function, *values.parts))


@rule("call", keywords=True)
def _call(site: Site, callee: Kind, *kinds: Kind) -> Plan:
    site = replace(site, trusted=False)  # the callee may be the agent's choice
    match callee:
        case Record(cls, (Constant(function), *captured)) if cls is FunctionType:
            plan = _inlined(site, function, captured, kinds)
            return Plan(plan.kind, lambda e, first, *rest: plan.emit(e, *first.parts[1:], *rest))
        case Record(cls, parts) if cls is MethodType:
            plan = site.plan("call", *parts, *kinds, keywords=site.keywords)
            return Plan(plan.kind, lambda e, first, *rest: plan.emit(e, *first.parts, *rest))
        case Record(cls, parts) if cls is super:
            return Plan.known(Record(super, kinds or parts))
        case Instance(cls) if callable(callee.object):
            plan = site.plan("call", Constant(cls.__call__), callee, *kinds, keywords=site.keywords)
            return Plan(plan.kind, lambda e, *values: plan.emit(e, Value(NONE), *values))
        case Constant(function):
            plan = _call_known(site, function, kinds)
            return Plan(plan.kind, lambda e, _, *values: plan.emit(e, *values))
    raise UnsupportedError(f"compiled code cannot call {describe(callee)}")


def _call_known(site: Site, function: Any, kinds: Sequence[Kind]) -> Plan:
    if record_fields(function):
        maker = function.__new__ if issubclass(function, tuple) else function.__init__
        arguments = _bind(site, maker, [NONE, *kinds])[1:]
        made = recording(function, [each.kind for each in arguments])
        return Plan(
            made.kind, lambda e, *v: made.emit(e, *(a.emit(e, None, *v) for a in arguments))
        )
    if isinstance(function, operator.itemgetter) and len(keys := function.__reduce__()[1]) == 1:
        plan = site.plan(operator.getitem, *kinds, Constant(keys[0]))
        return Plan(plan.kind, lambda e, *values: plan.emit(e, *values, Value(Constant(keys[0]))))
    followed = site.program.snapshot.code.has_followed
    if isinstance(function, FunctionType) and (is_library(function) or followed(function)):
        return _with_cells(site, function, kinds)
    return site.plan(function, *kinds, keywords=site.keywords)


def _with_cells(site: Site, function: FunctionType, kinds: Sequence[Kind]) -> Plan:
    cells = [_default(site, cell.cell_contents) for cell in function.__closure__ or ()]
    plan = _inlined(site, function, [cell.kind for cell in cells], kinds)
    return Plan(plan.kind, lambda e, *values: plan.emit(e, *(c.emit(e) for c in cells), *values))


def _default(site: Site, value: Any) -> Plan:
    """A borrowed value that was fixed when a function was defined."""
    plan = site.plan("constant", Constant(value))

    def emit(e: Emitter, *values: Value) -> Value:
        e.release(loaded := plan.emit(e, Value(NONE)))  # the kernel holds it as well
        return loaded

    return Plan(plan.kind, emit)


class _Given(NamedTuple):
    position: int


def _bind(site: Site, function: FunctionType, kinds: Sequence[Kind]) -> list[Plan]:
    """For each parameter, a plan that borrows its value from among the arguments."""
    given, count = [*map(_Given, range(len(kinds)))], len(kinds) - len(site.keywords)
    signature = inspect.signature(bare(function))
    try:
        bound = signature.bind(
            *given[:count], **dict(zip(site.keywords, given[count:], strict=True))
        )
    except TypeError as error:
        raise UnsupportedError(f"{function.__name__}: {error}") from None
    bound.apply_defaults()

    def source(name: str, argument: Any) -> Plan:
        if isinstance(argument, _Given):
            return Plan(kinds[argument.position], lambda e, *values: values[argument.position])
        if signature.parameters[name].kind is inspect.Parameter.VAR_POSITIONAL:
            kind = Record(tuple, tuple(kinds[each.position] for each in argument))
            return Plan(
                kind, lambda e, *v: Value.record(tuple, [v[each.position] for each in argument])
            )
        return _default(site, argument)

    return [source(*each) for each in bound.arguments.items()]


def _inlined(site: Site, function: Any, captured: Sequence[Kind], kinds: Sequence[Kind]) -> Plan:
    """A plan that takes the captured values, and then the arguments."""
    arguments, count = _bind(site, function, kinds), len(captured)
    every_kind = *captured, *(argument.kind for argument in arguments)

    def every_value(e: Emitter, values: Sequence[Value]) -> list[Value]:
        return [*values[:count], *(argument.emit(e, *values[count:]) for argument in arguments)]

    if function.__code__.co_flags & inspect.CO_GENERATOR:  # it runs when it is collected
        first = Value(Constant(function))
        made = recording(GeneratorType, (first.kind, *every_kind))
        return Plan(made.kind, lambda e, *values: made.emit(e, first, *every_value(e, values)))
    body = site.program.body(function, every_kind)
    return Plan(body.result, lambda e, *values: inline(e, body, every_value(e, values)))
