"""Arithmetic. Python says what class each result has, and a trap covers what a processor cannot."""

import math
import operator
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from ..emitter import F32, F64, FALSE, I8, I64, TRUE, Emitter, Value, Word
from ..kinds import (
    INTEGERS,
    NARROW_INTEGERS,
    NUMBERS,
    Kind,
    Number,
    widened,
)
from ..planner import rule
from ..program import Plan, Site
from ..values import as_integer, as_real, has_class, is_nonzero, make_number
from .formulas import (
    COMPARISONS,
    FORMULAS,
    FROM_C,
    TOO_LARGE,
    between,
    is_below,
    is_finite,
    numpy_power,
)

_DIVISIONS = operator.truediv, operator.itruediv
_EXACT_ON_INTEGERS = *_DIVISIONS, *(pair[0] for pair in COMPARISONS.values())
_ROUNDED_BY_NUMPY = (
    operator.pow,
    operator.ipow,
    pow,
    numpy_power,
    *(getattr(np, name) for name in FROM_C),
)
_MAY_UNDERFLOW = (
    operator.mul,
    operator.imul,
    np.multiply,
    np.divide,
    np.float32,
    *_DIVISIONS,
    *_ROUNDED_BY_NUMPY,
)


class Case(NamedTuple):
    """For operands of these `classes`, the `result` is worked out in the class `working`."""

    classes: tuple[type, ...]
    result: type
    working: type


@cache
def _case(action: Any, classes: tuple[type, ...]) -> Case | None:
    samples = [cls(1) for cls in classes]
    try:
        result = type(action(*samples))
    except (TypeError, DeprecationWarning):
        return None
    on_integers, on_floats = FORMULAS[action]
    if on_integers and set(classes) <= set(INTEGERS):
        return Case(classes, result, int) if result in INTEGERS else None
    single = result is np.float32 or (result is np.bool_ and np.result_type(*samples) == np.float32)
    is_power = on_floats is FORMULAS[pow][1]
    if not on_floats or result not in NUMBERS or (single and action in _ROUNDED_BY_NUMPY):
        return None
    by_ufunc = result is np.float64 and np.float64 not in classes  # see numpy_power
    if is_power and (result in INTEGERS or by_ufunc):
        return None
    return Case(classes, result, np.float32 if single else float)


@rule(*FORMULAS)
def arithmetic(site: Site, *kinds: Kind) -> Plan | None:
    numbers = [kind for kind in map(widened, kinds) if isinstance(kind, Number)]
    if not 0 < len(numbers) == len(kinds) <= 2 or (site.action is math.log and len(kinds) == 2):
        return None
    found = [_case(site.action, classes) for classes in product(*(n.classes for n in numbers))]
    cases = [case for case in found if case]
    if len(cases) < len(found):
        return None
    kind = Number.of(*(case.result for case in cases))
    return Plan(kind, partial(_emit, site, cases, kind))


def _emit(site: Site, cases: Sequence[Case], kind: Number, e: Emitter, *values: Value) -> Value:
    def where(test: Callable[[Case], bool]) -> Word:
        """Whether the operands' classes, as they turn out, make a case that passes `test`."""
        chosen = [case.classes for case in cases if test(case)]
        if len(chosen) == len(cases):
            return TRUE
        each = (zip(values, classes, strict=True) for classes in chosen)
        return e.any_of(e.all_of(has_class(e, v, [cls]) for v, cls in pairs) for pairs in each)

    _guard_operands(site.action, e, values, where)
    results: dict[bool, Word] = {}
    for working in (int, float, np.float32):
        if (active := where(lambda case, working=working: case.working is working)) is FALSE:  # type: ignore[misc]
            continue
        words = [
            as_integer(v) if working is int else _rounded(e, as_real(e, v), working) for v in values
        ]
        need = partial(e.guard, when=FALSE if site.bounded else active)
        word = FORMULAS[site.action][working is not int](e, need, *words)  # type: ignore[misc]
        is_real = word.type == F64
        word = _rounded(e, word, working) if is_real else e.zext(word, I64)
        results[is_real] = e.select(active, word, results[is_real]) if is_real in results else word
    integer, real = results.get(False), results.get(True)
    tag = I8(NUMBERS.index(kind.classes[0]))
    for cls in kind.classes:
        active = where(lambda case, cls=cls: case.result is cls)  # type: ignore[misc]
        tag = e.select(active, I8(NUMBERS.index(cls)), tag) if cls is not kind.classes[0] else tag
        if cls is np.bool_:  # True + True is True
            integer = e.select(active, e.zext(is_nonzero(e, integer), I64), integer)
        elif cls in NARROW_INTEGERS:
            e.guard(_fits(e, integer, cls), TOO_LARGE, active)
        elif cls in (np.float32, np.float64) and site.program.errors:
            e.guard(_numpy_is_silent(site, e, real, cls, values), "NumPy would raise", active)
    return make_number(kind, tag, integer, real)


def _guard_operands(action: Any, e: Emitter, values: Sequence[Value], where: Any) -> None:
    if action in _DIVISIONS:
        by_python = where(lambda case: case.result is float)
        e.guard(
            e.fcmp_unordered("!=", as_real(e, values[1]), F64(0)), "it divides by zero", by_python
        )
    for index, value in enumerate(values if len(values) == 2 else ()):
        if action in _EXACT_ON_INTEGERS:  # Python does not round an int to compare or divide it
            exact = where(
                lambda case, i=index: (
                    case.classes[i] is int
                    and case.working is not int
                    and case.result in (bool, float)
                )
            )
            e.guard(between(e, as_integer(value), -(2**53), 2**53), TOO_LARGE, exact)
        for narrow in NARROW_INTEGERS:  # NumPy refuses an int that does not fit the other operand
            mixed = where(
                lambda case, i=index, n=narrow: (
                    (case.classes[i], case.classes[1 - i]) == (int, n)
                    and case.result is not np.bool_
                )
            )
            if mixed is not FALSE:
                e.guard(_fits(e, as_integer(value), narrow), TOO_LARGE, mixed)


def _numpy_is_silent(
    site: Site, e: Emitter, result: Word, cls: Any, values: Sequence[Value]
) -> Word:
    """NumPy speaks up where an infinity, a NaN or an underflow first appears."""
    words = [as_real(e, value) for value in values]
    had_nan = e.any_of(e.fcmp_unordered("uno", word, word) for word in words)
    had_infinity = e.any_of(e.not_(is_finite(e, word)) for word in words)
    is_nan = e.fcmp_unordered("uno", result, result)
    silent = e.select(is_nan, had_nan, e.or_(is_finite(e, result), had_infinity))
    if "under" not in site.program.errors or site.action not in _MAY_UNDERFLOW:
        return silent
    had_zero = e.any_of(e.fcmp_ordered("==", word, F64(0)) for word in words)
    tiny = is_below(e, result, float(np.finfo(cls).tiny))
    return e.and_(silent, e.any_of([e.not_(tiny), had_zero, had_infinity]))


def _fits(e: Emitter, word: Word, cls: Any) -> Word:
    return between(e, word, np.iinfo(cls).min, np.iinfo(cls).max)


def _rounded(e: Emitter, word: Word, working: type) -> Word:
    return e.fpext(e.fptrunc(word, F32), F64) if working is np.float32 else word
