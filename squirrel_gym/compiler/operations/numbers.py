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
    FLOATS,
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

#: Writes the instructions for some words. It calls `need(condition, reason)` for what it assumes.
Formula = Callable[..., Word]
_TOO_LARGE = "an integer outgrows its type"
_NOT_FINITE = "a result is not finite"


def _checked(name: str) -> Formula:
    def formula(e: Emitter, need: Any, a: Word, b: Word) -> Word:
        result = getattr(e, f"s{name}_with_overflow")(a, b)
        need(e.not_(e.extract_value(result, 1)), _TOO_LARGE)
        return e.extract_value(result, 0)

    return formula


def _plain(name: str, *first: Any) -> Formula:
    return lambda e, need, *words: getattr(e, name)(*first, *words)


def _intrinsic(name: str) -> Formula:
    return lambda e, need, word: e.call_c(f"llvm.{name}.f64", F64, word)


def _finite(e: Emitter, word: Word) -> Word:
    return e.fcmp_ordered("<", e.call_c("llvm.fabs.f64", F64, word), F64(math.inf))


def _between(e: Emitter, word: Word, low: int, high: int) -> Word:
    return e.icmp_unsigned("<=", e.sub(word, I64(low)), I64(high - low))


def _from_c(name: str) -> Formula:
    return lambda e, need, *words: e.call_c(name, F64, *words)


def _finite_only(inner: Formula) -> Formula:
    """The math module raises, or gives a complex number, where C goes on."""

    def formula(e: Emitter, need: Any, *words: Word) -> Word:
        result = inner(e, need, *words)
        need(_finite(e, result), _NOT_FINITE)
        return result

    return formula


def _floor_division(remainder: bool) -> Formula:
    def formula(e: Emitter, need: Any, a: Word, b: Word) -> Word:
        positive = e.icmp_signed(">", b, I64(0))
        need(positive, "an integer is divided by zero or less")
        b = e.select(positive, b, I64(1))
        left = e.srem(a, b)
        negative = e.ashr(left, I64(63))  # C rounds towards zero, and Python down
        return e.add(left, e.and_(b, negative)) if remainder else e.add(e.sdiv(a, b), negative)

    return formula


def _shift(left: bool) -> Formula:
    def formula(e: Emitter, need: Any, a: Word, b: Word) -> Word:
        need(_between(e, b, 0, 62), _TOO_LARGE)
        b = e.and_(b, I64(63))
        return _checked("mul")(e, need, a, e.shl(I64(1), b)) if left else e.ashr(a, b)

    return formula


def _negative(e: Emitter, need: Any, word: Word) -> Word:
    return _checked("sub")(e, need, I64(0), word)


def _magnitude(e: Emitter, need: Any, word: Word) -> Word:
    return e.select(e.icmp_signed("<", word, I64(0)), _negative(e, need, word), word)


def _whole(rounding: str) -> Formula:
    def formula(e: Emitter, need: Any, word: Word) -> Word:
        fits = e.fcmp_ordered("<", e.call_c("llvm.fabs.f64", F64, word), F64(2.0**63))
        need(fits, _TOO_LARGE)
        return e.fptosi(word if rounding == "trunc" else _intrinsic(rounding)(e, need, word), I64)

    return formula


def _extreme(sign: str) -> tuple[Formula, Formula]:
    def on_floats(e: Emitter, need: Any, a: Word, b: Word) -> Word:
        return e.select(e.or_(e.fcmp_ordered(sign, a, b), e.fcmp_unordered("uno", a, a)), a, b)

    return lambda e, need, a, b: e.select(e.icmp_signed(sign, a, b), a, b), on_floats


def _same(e: Emitter, need: Any, word: Word) -> Word:
    return word


def _spread(table: dict[tuple[Any, ...], Any]) -> dict[Any, tuple[Formula | None, Formula | None]]:
    return {action: formulas for actions, formulas in table.items() for action in actions}


_COMPARISONS = {
    "<": (operator.lt, np.less),
    "<=": (operator.le, np.less_equal),
    ">": (operator.gt, np.greater),
    ">=": (operator.ge, np.greater_equal),
    "==": (operator.eq, np.equal),
    "!=": (operator.ne, np.not_equal),
}
_FROM_C = ("exp", "log", "log2", "log10", "log1p", "tanh", "sin", "cos")


def _rounds_as_c(name: str) -> bool:
    """On some processors, NumPy has versions of its own that differ in the last bit."""
    points = np.geomspace(0.01, 20, 500)
    return bool(getattr(np, name)(points).tolist() == [*map(getattr(math, name), points)])


#: For each action, its formula for integers and its formula for floats.
FORMULAS = _spread(
    {
        (operator.add, operator.iadd, np.add): (_checked("add"), _plain("fadd")),
        (operator.sub, operator.isub, np.subtract): (_checked("sub"), _plain("fsub")),
        (operator.mul, operator.imul, np.multiply): (_checked("mul"), _plain("fmul")),
        (operator.truediv, operator.itruediv, np.divide): (None, _plain("fdiv")),
        (operator.floordiv, operator.ifloordiv): (_floor_division(remainder=False), None),
        (operator.mod, operator.imod): (_floor_division(remainder=True), None),
        (operator.pow, operator.ipow, pow, math.pow): (None, _finite_only(_from_c("pow"))),
        (operator.and_, operator.iand): (_plain("and_"), None),
        (operator.or_, operator.ior): (_plain("or_"), None),
        (operator.xor, operator.ixor): (_plain("xor"), None),
        (operator.lshift, operator.ilshift): (_shift(left=True), None),
        (operator.rshift, operator.irshift): (_shift(left=False), None),
        (operator.neg, np.negative): (_negative, _plain("fneg")),
        (abs, np.abs): (_magnitude, _intrinsic("fabs")),
        (np.maximum,): _extreme(">"),
        (np.minimum,): _extreme("<"),
        (operator.index,): (_same, None),
        (int, np.int64, *NARROW_INTEGERS): (_same, _whole("trunc")),
        (float, np.float32, np.float64): (None, _same),
        (bool, np.bool_): (
            _plain("icmp_signed", "!=", I64(0)),
            _plain("fcmp_unordered", "!=", F64(0)),
        ),
        (operator.not_, np.logical_not): (
            _plain("icmp_signed", "==", I64(0)),
            _plain("fcmp_ordered", "==", F64(0)),
        ),
        (np.isnan, math.isnan): (None, _plain("fcmp_unordered", "uno", F64(0))),
        (np.isfinite, math.isfinite): (None, lambda e, need, word: _finite(e, word)),
        (np.sqrt,): (None, _intrinsic("sqrt")),
        (math.sqrt,): (None, _finite_only(_intrinsic("sqrt"))),
        **{(getattr(np, name),): (None, _from_c(name)) for name in _FROM_C if _rounds_as_c(name)},
        **{(getattr(math, name),): (None, _finite_only(_from_c(name))) for name in _FROM_C},
        **{
            actions: (
                _plain("icmp_signed", sign),
                _plain("fcmp_unordered" if sign == "!=" else "fcmp_ordered", sign),
            )
            for sign, actions in _COMPARISONS.items()
        },
    }
)
_DIVISIONS = operator.truediv, operator.itruediv
_EXACT_ON_INTEGERS = *_DIVISIONS, *(pair[0] for pair in _COMPARISONS.values())
_ROUNDED_BY_NUMPY = operator.pow, operator.ipow, pow, *(getattr(np, name) for name in _FROM_C)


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
    return (
        None
        if is_power and result in INTEGERS
        else Case(classes, result, np.float32 if single else float)
    )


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
            e.guard(_fits(e, integer, cls), _TOO_LARGE, active)
        elif cls in FLOATS and site.program.strict and site.action not in FLOATS:
            e.guard(_finite(e, real), _NOT_FINITE, active)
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
            e.guard(_between(e, as_integer(value), -(2**53), 2**53), _TOO_LARGE, exact)
        for narrow in NARROW_INTEGERS:  # NumPy refuses an int that does not fit the other operand
            mixed = where(
                lambda case, i=index, n=narrow: (
                    (case.classes[i], case.classes[1 - i]) == (int, n)
                    and case.result is not np.bool_
                )
            )
            if mixed is not FALSE:
                e.guard(_fits(e, as_integer(value), narrow), _TOO_LARGE, mixed)


def _fits(e: Emitter, word: Word, cls: Any) -> Word:
    return _between(e, word, np.iinfo(cls).min, np.iinfo(cls).max)


def _rounded(e: Emitter, word: Word, working: type) -> Word:
    return e.fpext(e.fptrunc(word, F32), F64) if working is np.float32 else word
