"""NumPy's random streams, computed in the loop instead of through a function pointer.

The algorithms are O'Neill's PCG64 (XSL RR) and Doty-Humphrey's SFC64.
"""

import ctypes
from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir

from ..emitter import F64, I32, I64, POINTER, Emitter, Value, Word
from ..kinds import FLOAT, INT, Generator, Kind
from ..planner import rule
from ..program import Plan, Site
from ..values import integer

_I128 = ir.IntType(128)
_PCG_MULTIPLIER = 0x2360ED051FC65DA44385DF649FCCF645
_NEXT_UINT32, _NEXT_DOUBLE = 16, 24  # in NumPy's bitgen_t


def next_uint32(rng: np.random.Generator) -> int:
    interface = rng.bit_generator.ctypes
    return int(interface.next_uint32(interface.state))


def _call_numpy(e: Emitter, rng: Value, offset: int, result: Any) -> Word:
    _, functions, state = rng.words
    function = e.read(functions, offset, ir.FunctionType(result, [POINTER]).as_pointer())
    return e.call(function, [state])


@rule(next_uint32)
def _next_uint32(site: Site, kind: Generator) -> Plan:
    return Plan(INT, lambda e, rng: integer(e.zext(_call_numpy(e, rng, _NEXT_UINT32, I32), I64)))


@rule(np.random.Generator.random)
def _random(site: Site, kind: Kind) -> Plan | None:
    if not isinstance(kind, Generator):
        return None
    step = {np.random.SFC64: _sfc64, np.random.PCG64: _pcg64}.get(kind.bits)  # type: ignore[arg-type]

    def emit(e: Emitter, rng: Value) -> Value:
        if step is None or not _states_lie_as_expected():
            return Value(FLOAT, (_call_numpy(e, rng, _NEXT_DOUBLE, F64),))
        top_53 = e.sitofp(e.lshr(step(e, rng.words[2]), I64(11)), F64)
        return Value(FLOAT, (e.fmul(top_53, F64(2.0**-53)),))

    return Plan(FLOAT, emit)


@cache
def _states_lie_as_expected() -> bool:
    sfc, pcg = np.random.SFC64(0), np.random.PCG64(0)
    numbers = b"".join(pcg.state["state"][name].to_bytes(16, "little") for name in ("state", "inc"))
    pcg_state = ctypes.c_void_p.from_address(pcg.ctypes.state_address)
    return (
        ctypes.string_at(sfc.ctypes.state_address, 32) == sfc.state["state"]["state"].tobytes()
        and ctypes.string_at(pcg_state, 32) == numbers
    )


def _rotate_right(e: Emitter, bits: Word, count: Word) -> Word:
    return e.call_c("llvm.fshr.i64", I64, bits, bits, count)


def _pcg64(e: Emitter, holder: Word) -> Word:
    numbers = e.in_region("fixed", e.read(holder, 0))
    slots = [e.address(numbers, 16 * index, _I128) for index in range(2)]
    state, increment = (e.in_region("pcg", e.load(slot, align=8)) for slot in slots)
    state = e.add(e.mul(state, _I128(_PCG_MULTIPLIER)), increment)
    e.in_region("pcg", e.store(state, slots[0], align=8))
    high, low = e.trunc(e.lshr(state, _I128(64)), I64), e.trunc(state, I64)
    return _rotate_right(e, e.xor(high, low), e.lshr(high, I64(58)))


def _sfc64(e: Emitter, state: Word) -> Word:
    slots = [e.address(state, 8 * index, I64) for index in range(4)]
    a, b, c, counter = (e.in_region("sfc", e.load(slot)) for slot in slots)
    result = e.add(e.add(a, b), counter)
    updated = (
        e.xor(b, e.lshr(b, I64(11))),
        e.add(c, e.shl(c, I64(3))),
        e.add(_rotate_right(e, c, I64(40)), result),
        e.add(counter, I64(1)),
    )
    for word, slot in zip(updated, slots, strict=True):
        e.in_region("sfc", e.store(word, slot))
    return result
