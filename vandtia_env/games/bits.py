"""Word-at-a-time primitives. The LLVM in this file is portable: it names no instruction set."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from vandtia_env.games.compiling import inlined

_BYTE = ir.IntType(8)


def _primitive(definition: Callable[..., Any]) -> Callable[..., Any]:
    return intrinsic(prefer_literal=True)(definition)


@_primitive
def popcount(_: Any, word: Any) -> Any:
    """How many bits are set."""
    return types.int64(types.int64), lambda _, builder, __, args: builder.ctpop(args[0])


@_primitive
def lowest_bit(_: Any, word: Any) -> Any:
    """The index of the lowest set bit, or 64."""
    zero_is_poison = ir.IntType(1)(0)
    return types.int64(types.int64), lambda _, b, __, args: b.cttz(args[0], zero_is_poison)


@inlined
def nth_bit(word: int, n: int) -> int:
    """The index of the set bit that has `n` set bits below it. Branch-free."""
    index = 0
    for width in (32, 16, 8, 4, 2, 1):
        below = popcount((word >> index) & ((1 << width) - 1))
        beyond = n >= below
        index += width * beyond
        n -= below * beyond
    return index


@_primitive
def write_nibbles(_: Any, out: Any, at: Any, word: Any) -> Any:
    """Write the sixteen nibbles of `word`, lowest first, as the bytes `out[at : at + 16]`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pairs = builder.bitcast(args[2], ir.VectorType(_BYTE, 8))
        low, high = builder.and_(pairs, _bytes([15] * 8)), builder.lshr(pairs, _bytes([4] * 8))
        in_turn = _lanes([i // 2 + 8 * (i % 2) for i in range(16)])
        _store(context, builder, signature, args, builder.shuffle_vector(low, high, in_turn))

    return types.void(out, types.int64, types.int64), generate


@_primitive
def write_bits(_: Any, out: Any, at: Any, width: Any, first: Any, second: Any) -> Any:
    """Set `out[at + i]` to bit i of `first` plus bit i of `second`, for i below a fixed width."""
    if not isinstance(width, types.IntegerLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        sums = builder.add(_spread(builder, args[3]), _spread(builder, args[4]))
        wanted = builder.shuffle_vector(sums, sums, _lanes(list(range(width.literal_value))))
        _store(context, builder, signature, args, wanted)

    return types.void(out, types.int64, width, types.int64, types.int64), generate


@_primitive
def write_bytes(_: Any, out: Any, at: Any, width: Any, source: Any) -> Any:
    """Copy the first bytes of the contiguous array `source`, for a fixed width, to `out[at:]`."""
    if not isinstance(width, types.IntegerLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        array = context.make_array(source)(context, builder, args[3])
        vector = ir.VectorType(_BYTE, width.literal_value)
        start = builder.bitcast(array.data, vector.as_pointer())
        _store(context, builder, signature, args, builder.load(start, align=1, typ=vector))

    return types.void(out, types.int64, width, source), generate


def _spread(builder: Any, word: Any) -> Any:
    """The 64 bits of `word` as 64 bytes."""
    octets = builder.bitcast(word, ir.VectorType(_BYTE, 8))
    repeated = builder.shuffle_vector(octets, octets, _lanes([i // 8 for i in range(64)]))
    picked = builder.and_(repeated, _bytes([1 << (i % 8) for i in range(64)]))
    return builder.zext(builder.icmp_unsigned("!=", picked, _bytes([0] * 64)), picked.type)


def _store(context: Any, builder: Any, signature: Any, args: Any, vector: Any) -> None:
    """Store `vector` in the contiguous byte array `args[0]`, from index `args[1]`."""
    array = context.make_array(signature.args[0])(context, builder, args[0])
    target = builder.bitcast(builder.gep(array.data, [args[1]]), vector.type.as_pointer())
    builder.store(vector, target, align=1)


def _bytes(values: list[int]) -> Any:
    return ir.Constant(ir.VectorType(_BYTE, len(values)), values)


def _lanes(indices: list[int]) -> Any:
    return ir.Constant(ir.VectorType(ir.IntType(32), len(indices)), indices)
