"""The instructions for each operation on one or two numbers, and what they assume."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir

from ..emitter import F64, I64, POINTER, VOID, Emitter, Word
from ..kinds import NARROW_INTEGERS
from ..python_api import UFUNC_DATA, UFUNC_LOOPS

#: Writes the instructions for some words. It calls `need(condition, reason)` for what it assumes.
Formula = Callable[..., Word]
TOO_LARGE = "an integer outgrows its type"
NOT_FINITE = "a result is not finite"


def _checked(name: str) -> Formula:
    def formula(e: Emitter, need: Any, a: Word, b: Word) -> Word:
        result = getattr(e, f"s{name}_with_overflow")(a, b)
        need(e.not_(e.extract_value(result, 1)), TOO_LARGE)
        return e.extract_value(result, 0)

    return formula


def _plain(name: str, *first: Any) -> Formula:
    return lambda e, need, *words: getattr(e, name)(*first, *words)


def _intrinsic(name: str) -> Formula:
    return lambda e, need, word: e.call_c(f"llvm.{name}.f64", F64, word)


def is_below(e: Emitter, word: Word, size: float) -> Word:
    return e.fcmp_ordered("<", e.call_c("llvm.fabs.f64", F64, word), F64(size))


def is_finite(e: Emitter, word: Word) -> Word:
    return is_below(e, word, math.inf)


def between(e: Emitter, word: Word, low: int, high: int) -> Word:
    return e.icmp_unsigned("<=", e.sub(word, I64(low)), I64(high - low))


def _from_c(name: str) -> Formula:
    return lambda e, need, *words: e.call_c(name, F64, *words)


def _from_numpy(ufunc: np.ufunc) -> Formula:
    """Call the ufunc's own loop: on some processors it differs from C in the last bit."""
    offset = 8 * ufunc.types.index("d" * ufunc.nin + "->d")
    loop_type = ir.FunctionType(VOID, [POINTER] * 4).as_pointer()

    def formula(e: Emitter, need: Any, *words: Word) -> Word:
        def array(*items: Word) -> Word:
            # With room to spare, or the loop would think that its input and output overlap.
            memory = e.bitcast(e.variable(ir.ArrayType(I64, 16)), POINTER)
            for index, item in enumerate(items):
                e.store(item, e.address(memory, 8 * index, item.type))
            return memory

        loop = e.read(e.read(e.object(ufunc), UFUNC_LOOPS), offset, loop_type)
        data = e.read(e.read(e.object(ufunc), UFUNC_DATA), offset)
        operands = [*map(array, words), array()]
        strides = array(*[I64(0)] * len(operands))
        e.call(loop, [array(*operands), array(I64(1)), strides, data])
        return e.read(operands[-1], 0, F64)

    return formula


def _finite_only(inner: Formula) -> Formula:
    """The math module raises, or gives a complex number, where C goes on."""

    def formula(e: Emitter, need: Any, *words: Word) -> Word:
        result = inner(e, need, *words)
        need(is_finite(e, result), NOT_FINITE)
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
        need(between(e, b, 0, 62), TOO_LARGE)
        b = e.and_(b, I64(63))
        return _checked("mul")(e, need, a, e.shl(I64(1), b)) if left else e.ashr(a, b)

    return formula


def _negative(e: Emitter, need: Any, word: Word) -> Word:
    return _checked("sub")(e, need, I64(0), word)


def _magnitude(e: Emitter, need: Any, word: Word) -> Word:
    return e.select(e.icmp_signed("<", word, I64(0)), _negative(e, need, word), word)


def _truncated(e: Emitter, need: Any, word: Word) -> Word:
    need(is_below(e, word, 2.0**63), TOO_LARGE)
    return e.fptosi(word, I64)


def _extreme(sign: str) -> tuple[Formula, Formula]:
    def on_floats(e: Emitter, need: Any, a: Word, b: Word) -> Word:
        return e.select(e.or_(e.fcmp_ordered(sign, a, b), e.fcmp_unordered("uno", a, a)), a, b)

    return lambda e, need, a, b: e.select(e.icmp_signed(sign, a, b), a, b), on_floats


def _same(e: Emitter, need: Any, word: Word) -> Word:
    return word


def _spread(table: dict[tuple[Any, ...], Any]) -> dict[Any, tuple[Formula | None, Formula | None]]:
    return {action: formulas for actions, formulas in table.items() for action in actions}


COMPARISONS = {
    "<": (operator.lt, np.less),
    "<=": (operator.le, np.less_equal),
    ">": (operator.gt, np.greater),
    ">=": (operator.ge, np.greater_equal),
    "==": (operator.eq, np.equal),
    "!=": (operator.ne, np.not_equal),
}
FROM_C = ("exp", "log", "log2", "log10", "log1p", "tanh", "sin", "cos")


def numpy_power(base: Any, exponent: Any) -> Any:
    """np.power of two floats. A NumPy integer and a Python float meet here, not in C's pow."""
    return np.power(base, exponent)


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
        (int, np.int64, *NARROW_INTEGERS): (_same, _truncated),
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
        (np.isfinite, math.isfinite): (None, lambda e, need, word: is_finite(e, word)),
        (np.sqrt,): (None, _intrinsic("sqrt")),
        (math.sqrt,): (None, _finite_only(_intrinsic("sqrt"))),
        **{(getattr(np, name),): (None, _from_numpy(getattr(np, name))) for name in FROM_C},
        (numpy_power,): (None, _from_numpy(np.power)),
        **{(getattr(math, name),): (None, _finite_only(_from_c(name))) for name in FROM_C},
        **{
            actions: (
                _plain("icmp_signed", sign),
                _plain("fcmp_unordered" if sign == "!=" else "fcmp_ordered", sign),
            )
            for sign, actions in COMPARISONS.items()
        },
    }
)
