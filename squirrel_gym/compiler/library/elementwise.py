"""Making arrays, and working on them element by element with NumPy's broadcasting."""

import operator
from typing import Any

import numpy as np

from ..operations.arrays import address, checked_view, element_for, is_packed, result_for
from ..operations.calls import stands_in_for
from ..operations.formulas import FORMULAS

_NUMBER = (int, float, np.number, np.bool_)
_CLIP_KEEPS_NEGATIVE_ZERO = bool(np.signbit(np.clip(-0.0, 0, 1)))  # from NumPy 2.1 on
_UNARY = (operator.neg, abs, np.logical_not)
_IN_PLACE = {
    operator.iadd: operator.add,
    operator.isub: operator.sub,
    operator.imul: operator.mul,
    operator.itruediv: operator.truediv,
}
_BINARY = (
    *_IN_PLACE.values(),
    *(operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne),
    *(operator.and_, operator.or_),
)


def _part(operand: Any, out: Any, index: int) -> Any:
    if isinstance(operand, np.ndarray) and operand.ndim == out.ndim:
        return operand[index if len(operand) > 1 else 0]
    return operand


def _lines_up(operand: Any, out: Any) -> bool:
    return not isinstance(operand, np.ndarray) or (is_packed(operand) and operand.size == out.size)


def _at(operand: Any, index: int) -> Any:
    return operand.ravel()[index] if isinstance(operand, np.ndarray) else operand


def _apply(function: Any, a: Any, b: Any) -> Any:
    return function(a) if b is None else function(a, b)


def _fill(out: Any, function: Any, a: Any, b: Any) -> None:
    if is_packed(out) and _lines_up(a, out) and _lines_up(b, out):
        _fill_flat(out.ravel(), function, a, b)
        return
    for index in range(len(out)):
        if out.ndim > 1:
            _fill(out[index], function, _part(a, out, index), _part(b, out, index))
        else:
            out[index] = _apply(function, _part(a, out, index), _part(b, out, index))


def _fill_flat(out: Any, function: Any, a: Any, b: Any) -> None:
    for index in range(len(out)):
        out[index] = _apply(function, _at(a, index), _at(b, index))


def _may_be_transposed(operand: Any) -> bool:
    return isinstance(operand, np.ndarray) and operand.ndim > 1 and not is_packed(operand)


def _mapping(function: Any, arguments: int) -> Any:
    def stand_in(a: Any, *others: Any) -> Any:
        if len(others) + 1 != arguments or (len(others) == 1 and others[0] is None):
            return NotImplemented
        b = others[0] if len(others) else None
        if _may_be_transposed(a) or _may_be_transposed(b):  # NumPy's result would be too
            return NotImplemented
        out = result_for(function, a, b)
        _fill(out, function, a, b)
        return out

    return stand_in


def _fitted(value: Any, out: Any) -> Any:
    """`value`, checked to broadcast to `out`, and copied if writing to `out` might change it."""
    if not isinstance(value, np.ndarray):
        return value if isinstance(value, _NUMBER) else NotImplemented
    if value.ndim > out.ndim:
        return NotImplemented
    for axis in range(1, value.ndim + 1):
        if value.shape[-axis] != 1 and value.shape[-axis] != out.shape[-axis]:
            raise ValueError
    if is_packed(value) and is_packed(out):
        gap = address(value) - address(out)
        if gap >= out.size * out.dtype.itemsize or -gap >= value.size * value.dtype.itemsize:
            return value
        if gap == 0 and value.size == out.size and value.dtype == out.dtype:
            return value
    return value.copy()


def _updating(function: Any) -> Any:
    def stand_in(out: Any, value: Any) -> Any:
        if not isinstance(out, np.ndarray) or element_for(function, out, value) != out.dtype:
            return NotImplemented
        _fill(out, function, out, _fitted(value, out))
        return out

    return stand_in


def _same(value: Any) -> Any:
    return value


@stands_in_for(np.clip)
def clip(a: Any, low: Any, high: Any, /) -> Any:
    if not isinstance(a, float):
        return NotImplemented
    value = np.float64(a)
    if _CLIP_KEEPS_NEGATIVE_ZERO and low <= value <= high:
        return value
    return np.minimum(np.maximum(value, low), high)


def _is_close(a: Any, b: Any) -> Any:
    return np.bool_(a == b or (abs(a - b) <= 1e-8 + 1e-5 * abs(b) and np.isfinite(b)))


@stands_in_for(np.isclose)
def isclose(a: Any, b: Any) -> Any:
    if not (isinstance(a, np.ndarray) and a.dtype == np.dtype(float) and isinstance(b, float)):
        return NotImplemented
    out = np.empty(a.shape, np.bool_)
    _fill(out, _is_close, a, b)
    return out


@stands_in_for(operator.setitem)
def assign(array: Any, index: Any, value: Any) -> Any:
    out = checked_view(array, index)
    _fill(out, _same, _fitted(value, out), None)
    return None


@stands_in_for(np.ndarray.fill)
def fill(array: Any, value: Any) -> Any:
    if not isinstance(value, _NUMBER):
        return NotImplemented
    _fill(array, _same, value, None)
    return None


@stands_in_for(np.ndarray.copy)
def copy(array: Any) -> Any:
    out = np.empty(array.shape, array.dtype)
    _fill(out, _same, array, None)
    return out


@stands_in_for(np.zeros)
def zeros(shape: Any, dtype: Any = None) -> Any:
    out = np.empty(shape, dtype)
    out.fill(0)
    return out


@stands_in_for(np.ones)
def ones(shape: Any, dtype: Any = None) -> Any:
    out = np.empty(shape, dtype)
    out.fill(1)
    return out


@stands_in_for(np.full)
def full(shape: Any, fill_value: Any) -> Any:
    if not isinstance(fill_value, float):
        return NotImplemented
    out = np.empty(shape)
    out.fill(fill_value)
    return out


@stands_in_for(np.zeros_like)
def zeros_like(a: Any) -> Any:
    return np.zeros(a.shape, a.dtype) if is_packed(a) else NotImplemented


@stands_in_for(np.eye, np.identity)
def eye(size: Any, /) -> Any:
    out = np.zeros((size, size))
    for index in range(size):
        out[index, index] = 1
    return out


@stands_in_for(np.arange)
def arange(stop: Any, /) -> Any:
    if not isinstance(stop, (int, np.int64)):
        return NotImplemented
    out = np.empty(max(stop, 0), np.int64)
    for index in range(stop):
        out[index] = index
    return out


for _function in (*_UNARY, *_BINARY, *(each for each in FORMULAS if isinstance(each, np.ufunc))):
    stands_in_for(_function)(
        _mapping(_function, getattr(_function, "nin", 2 - (_function in _UNARY)))
    )
for _action, _function in _IN_PLACE.items():
    stands_in_for(_action)(_updating(_function))
