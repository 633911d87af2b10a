"""Sums of weights that skip the zeros of a signal, a block of outputs at a time. Compiled.

Left to itself, LLVM keeps such sums in memory and lists one number at a time. The LLVM in this
file is portable: it names no instruction set.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from vandtia_env.arrays import Floats, Int32s
from vandtia_env.engine.jit import inlined

FAST_MATH = {"reassoc", "contract", "nsz"}
"""For the kernels that run a network."""
BLOCK = 64
"""Outputs that are summed together: as many as stay in a processor's vector registers."""
GROUP = 8
"""Numbers that are looked through together."""

_CACHE_LINE = 64
_INT = ir.IntType(32)
_SET_BITS = np.array(
    [sorted(range(GROUP), key=lambda bit: not bits >> bit & 1) for bits in range(2**GROUP)],
    np.int32,
)
"""For each byte, the places of its set bits, and then the others."""


def rounded_up(width: int, unit: int = BLOCK) -> int:
    return -(-width // unit) * unit


def aligned_floats(size: int) -> Floats:
    """Uninitialised, and starting on a cache line."""
    room = np.empty(size + _CACHE_LINE, np.float32)
    start = -room.ctypes.data % _CACHE_LINE // room.itemsize
    return room[start : start + size]


@inlined
def list_nonzero(signal: Floats, size: int, places: Int32s) -> int:
    """Write where the first `size` numbers are not 0, and return how many those are.

    It reads and writes whole groups, so `signal` must be 0 from `size` to the end of its group.
    """
    count = 0
    for at in range(0, size, GROUP):
        count = _list_group(signal, at, _SET_BITS, places, count)
    return count


@intrinsic  # type: ignore[untyped-decorator]
def _list_group(_: Any, signal: Any, at: Any, set_bits: Any, places: Any, count: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        signal, at, set_bits, places, count = _unwrapped(context, builder, signature, args)
        numbers = builder.load(_vector_at(builder, signal, at, GROUP), align=4)
        is_nonzero = builder.fcmp_unordered("!=", numbers, numbers.type(None))
        bits = builder.zext(builder.bitcast(is_nonzero, ir.IntType(GROUP)), at.type)
        row = _vector_at(builder, set_bits, builder.mul(bits, at.type(GROUP)), GROUP)
        offset = _in_every_lane(builder, builder.trunc(at, _INT), GROUP)
        found = builder.add(builder.load(row, align=4), offset)
        builder.store(found, _vector_at(builder, places, count, GROUP), align=4)
        return builder.add(count, builder.ctpop(bits))

    return types.int64(signal, types.int64, set_bits, places, types.int64), generate


@intrinsic  # type: ignore[untyped-decorator]
def sum_block(
    _: Any, out: Any, first: Any, weights: Any, signal: Any, places: Any, count: Any
) -> Any:
    """Set a block of `out` to that of `first`, plus `signal[i]` times block i of `weights` for
    each i among the first `count` of `places`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        out, first, weights, signal, places, count = _unwrapped(context, builder, signature, args)
        start = builder.load(_vector_at(builder, first, _INT(0), BLOCK), align=4)
        total = cgutils.alloca_once_value(builder, start)
        with cgutils.for_range(builder, count) as loop:
            i = builder.zext(builder.load(builder.gep(places, [loop.index])), count.type)
            strength = _in_every_lane(builder, builder.load(builder.gep(signal, [i])), BLOCK)
            block = _vector_at(builder, weights, builder.mul(i, i.type(BLOCK)), BLOCK)
            term = builder.fmul(strength, builder.load(block, align=4), flags=["contract"])
            builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
        builder.store(builder.load(total), _vector_at(builder, out, _INT(0), BLOCK), align=4)

    return types.void(out, first, weights, signal, places, types.int64), generate


def _unwrapped(context: Any, builder: Any, signature: Any, args: Any) -> list[Any]:
    """The arguments, with each array, which must be contiguous, as the address of its data."""
    return [
        context.make_array(kind)(context, builder, value).data
        if isinstance(kind, types.Array)
        else value
        for kind, value in zip(signature.args, args, strict=True)
    ]


def _vector_at(builder: Any, data: Any, at: Any, width: int) -> Any:
    vector = ir.VectorType(data.type.pointee, width)
    return builder.bitcast(builder.gep(data, [at]), vector.as_pointer())


def _in_every_lane(builder: Any, number: Any, width: int) -> Any:
    first_lane = builder.insert_element(ir.VectorType(number.type, width)(None), number, _INT(0))
    return builder.shuffle_vector(first_lane, first_lane, ir.VectorType(_INT, width)(None))
