"""Choosing how to do each operation: by a rule of ours, or else by asking Python."""

import inspect
import operator
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import Enum
from typing import Any, TypeVar

import numpy as np

from .emitter import Emitter, Value
from .failures import UnsupportedError
from .inlining import unwrap
from .kinds import Constant, Kind, Maybe, Record
from .program import Plan, Site
from .python_calls import ask_python

#: Takes the site and the operands' kinds. It returns None where it might differ from Python.
Rule = TypeVar("Rule", bound=Callable[..., Plan | None])

_rules: dict[Any, list[Callable[..., Plan | None]]] = defaultdict(list)
_TAKE_KEYWORDS: set[Callable[..., Plan | None]] = set()
# Done at once if the operands are known, so that branches that cannot be taken are not compiled.
_FOLDED = (
    *(operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge, operator.not_),
    *(operator.add, operator.sub, operator.neg, operator.or_, operator.contains, bool, float),
    *(operator.itemgetter, np.dtype),
)
_TAKE_NONE = (setattr, isinstance, bool, operator.not_, operator.eq, operator.ne)


def rule(*actions: Any, keywords: bool = False, last: bool = False) -> Callable[[Rule], Rule]:
    """Register a way to do `actions`. It is tried before the others, unless it is `last`."""

    def register(function: Rule) -> Rule:
        for action in actions:
            _rules[action].insert(len(_rules[action]) * last, function)
        if keywords:
            _TAKE_KEYWORDS.add(function)
        return function

    return register


def plan(site: Site, *kinds: Kind) -> Plan:
    if chosen := plan_by_rule(site, *kinds):
        return chosen
    if isinstance(site.action, str):
        raise UnsupportedError(f"compiled code does not support {site.action}")
    return ask_python(site, site.action, kinds)


def plan_by_rule(site: Site, *kinds: Kind) -> Plan | None:
    for chosen in _plans(site, kinds):
        return chosen
    # Hardly anything can be done with None, so an optional operand is taken to be present.
    present = tuple(map(_present, kinds))
    if present == kinds or site.action in _TAKE_NONE:
        return None
    for inner in _plans(site, present):
        return Plan(inner.kind, lambda e, *v: inner.emit(e, *(_unwrapped(e, each) for each in v)))  # noqa: B023
    return None


def _present(kind: Kind) -> Kind:
    if isinstance(kind, Record) and kind.cls is tuple:
        return Record(tuple, tuple(map(_present, kind.parts)))
    return _present(kind.kind) if isinstance(kind, Maybe) else kind


def _unwrapped(e: Emitter, value: Value) -> Value:
    if isinstance(value.kind, Record) and value.kind.cls is tuple:
        return Value.record(tuple, [_unwrapped(e, part) for part in value.parts])
    return _unwrapped(e, unwrap(e, value)) if isinstance(value.kind, Maybe) else value


def _is_literal(kind: Kind) -> bool:
    return isinstance(kind, Constant) and (
        type(kind.value) in (bool, int, float, str)
        or isinstance(kind.value, Enum | np.dtype | type | None)
    )


def _plans(site: Site, kinds: tuple[Kind, ...]) -> Iterator[Plan]:
    if site.action in _FOLDED and not site.keywords and all(map(_is_literal, kinds)):
        with suppress(Exception):
            yield Plan.known(Constant(site.action(*(kind.value for kind in kinds))))  # type: ignore[union-attr]
    for function in _rules.get(site.action, ()):
        code = function.__code__
        most = len(kinds) if code.co_flags & inspect.CO_VARARGS else code.co_argcount - 1
        fits = code.co_argcount - 1 - len(function.__defaults__ or ()) <= len(kinds) <= most
        understood = fits and (not site.keywords or function in _TAKE_KEYWORDS)
        if understood and (chosen := function(site, *kinds)):
            yield chosen
