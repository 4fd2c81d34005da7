"""NumPy's random streams, computed in the loop instead of through a function pointer.

The algorithms are O'Neill's PCG64 (XSL RR) and Doty-Humphrey's SFC64.
"""

import ctypes
from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

_U64, _U128 = ir.IntType(64), ir.IntType(128)
_PCG_MULTIPLIER = 0x2360ED051FC65DA44385DF649FCCF645


def _rotate_right(builder: Any, bits: Any, count: Any) -> Any:
    rotate = builder.module.declare_intrinsic(
        "llvm.fshr", [_U64], ir.FunctionType(_U64, [_U64] * 3)
    )
    return builder.call(rotate, [bits, bits, count])


def _to_unit_interval(builder: Any, bits: Any) -> Any:
    top_53 = builder.sitofp(builder.lshr(bits, _U64(11)), ir.DoubleType())
    return builder.fmul(top_53, ir.DoubleType()(2.0**-53))


def pcg64_words(seed: int) -> Any:
    """The state and increment of the generator that `env.reset(seed=seed)` makes, as 4 words."""
    state = np.random.PCG64(seed).state["state"]
    return np.array([*divmod(state["state"], 2**64), *divmod(state["inc"], 2**64)], np.uint64)


@intrinsic  # type: ignore[untyped-decorator]
def pcg64_random(typing_context: Any, words: Any) -> Any:
    """Advance `words`, and return what `Generator.random()` would."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(words)(context, builder, arguments[0]).data
        slots = [builder.gep(data, [_U64(i)]) for i in range(4)]
        wide = [builder.zext(builder.load(slot), _U128) for slot in slots]
        state, increment = (
            builder.or_(builder.shl(wide[i], _U128(64)), wide[i + 1]) for i in (0, 2)
        )
        state = builder.add(builder.mul(state, _U128(_PCG_MULTIPLIER)), increment)
        high, low = builder.trunc(builder.lshr(state, _U128(64)), _U64), builder.trunc(state, _U64)
        builder.store(high, slots[0])
        builder.store(low, slots[1])
        bits = _rotate_right(builder, builder.xor(high, low), builder.lshr(high, _U64(58)))
        return _to_unit_interval(builder, bits)

    return types.float64(words), generate


class InlineGenerator(types.NumPyRandomGeneratorType):  # type: ignore[misc]
    """A Generator over SFC64. Its other methods are numba's, and advance the same state."""

    def __init__(self) -> None:
        super().__init__("Generator")
        self.name = "Generator(SFC64)"


INLINE_GENERATOR = InlineGenerator()
_PLAIN_GENERATOR = types.NumPyRandomGeneratorType("Generator")
_BIT_GENERATOR = types.NumPyRandomBitGeneratorType("bit_generator")
_ADDRESSES = ("state", "fnptr_next_uint64", "fnptr_next_uint32", "fnptr_next_double")


@register_model(InlineGenerator)
class _Model(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        members = [
            ("bit_generator", _BIT_GENERATOR),
            ("meminfo", types.MemInfoPointer(types.voidptr)),
            ("parent", types.pyobject),
        ]
        super().__init__(manager, numba_type, members)


def generator_addresses(rng: np.random.Generator) -> tuple[int, ...] | None:
    """Where an SFC64 generator's state and functions lie; None for any other generator."""
    if type(rng.bit_generator) is not np.random.SFC64 or not (functions := _sfc64_functions()):
        return None
    return rng.bit_generator.ctypes.state_address, *functions


@cache
def _sfc64_functions() -> tuple[int, ...]:
    """Empty unless NumPy keeps the state where `sfc64_random` looks for it."""
    sample = np.random.SFC64(0)
    interface = sample.ctypes
    if ctypes.string_at(interface.state_address, 32) != sample.state["state"]["state"].tobytes():
        return ()
    functions = interface.next_uint64, interface.next_uint32, interface.next_double
    return tuple(ctypes.cast(function, ctypes.c_void_p).value or 0 for function in functions)


def build_generator(context: Any, builder: Any, addresses: Any) -> Any:
    bits = cgutils.create_struct_proxy(_BIT_GENERATOR)(context, builder)
    for name, address in zip(_ADDRESSES, cgutils.unpack_tuple(builder, addresses), strict=True):
        setattr(bits, name, address)
    generator = cgutils.create_struct_proxy(INLINE_GENERATOR)(context, builder)
    generator.bit_generator = bits._getvalue()
    return generator._getvalue()


@intrinsic  # type: ignore[untyped-decorator]
def sfc64_random(typing_context: Any, rng: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        generator = cgutils.create_struct_proxy(rng)(context, builder, arguments[0])
        bits = cgutils.create_struct_proxy(_BIT_GENERATOR)(
            context, builder, generator.bit_generator
        )
        data = builder.inttoptr(bits.state, _U64.as_pointer())
        slots = [builder.gep(data, [_U64(i)]) for i in range(4)]
        a, b, c, counter = map(builder.load, slots)
        result = builder.add(builder.add(a, b), counter)
        updated = (
            builder.xor(b, builder.lshr(b, _U64(11))),
            builder.add(c, builder.shl(c, _U64(3))),
            builder.add(_rotate_right(builder, c, _U64(40)), result),
            builder.add(counter, _U64(1)),
        )
        for word, slot in zip(updated, slots, strict=True):
            builder.store(word, slot)
        return _to_unit_interval(builder, result)

    return types.float64(rng), generate


@intrinsic  # type: ignore[untyped-decorator]
def as_plain(typing_context: Any, rng: Any) -> Any:
    return _PLAIN_GENERATOR(rng), lambda context, builder, signature, arguments: arguments[0]
