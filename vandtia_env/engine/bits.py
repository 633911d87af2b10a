"""Word-at-a-time primitives. The LLVM in this file is portable: it names no instruction set."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from vandtia_env.engine.jit import inlined

_BYTE, _INT = ir.IntType(8), ir.IntType(32)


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


@_primitive
def highest_bit(_: Any, word: Any) -> Any:
    """The index of the highest set bit, or -1."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.sub(args[0].type(63), builder.ctlz(args[0], ir.IntType(1)(0)))

    return types.int64(types.int64), generate


@inlined
def nth_bit(word: int, n: int) -> int:
    """The index of the set bit that has `n` set bits below it, or anything if there is none."""
    at = 0
    for halvings in range(6):
        half = 32 >> halvings
        below = popcount(word >> at & (1 << half) - 1)
        at, n = (at + half, n - below) if n >= below else (at, n)
    return at


@_primitive
def write_nibbles(_: Any, out: Any, at: Any, word: Any) -> Any:
    """Write the sixteen nibbles of `word`, lowest first, as the bytes `out[at : at + 16]`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        _store(context, builder, signature, args, _as_bytes(builder, args[2]))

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
        vector = _load(context, builder, source, args[3], args[1].type(0), width.literal_value)
        _store(context, builder, signature, args, vector)

    return types.void(out, types.int64, width, source), generate


@_primitive
def lower_bytes(_: Any, out: Any, at: Any, width: Any, amount: Any) -> Any:
    """`out[at : at + width] -= amount`, for a fixed width."""
    if not isinstance(width, types.IntegerLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        octets = _load(context, builder, out, args[0], args[1], width.literal_value)
        first = builder.insert_element(octets, args[3], _INT(0))
        amounts = builder.shuffle_vector(first, first, _lanes([0] * width.literal_value))
        _store(context, builder, signature, args, builder.sub(octets, amounts))

    return types.void(out, types.int64, width, types.int8), generate


@_primitive
def read_nibbles(_: Any, source: Any, at: Any) -> Any:
    """The inverse of `write_nibbles`. It keeps the low four bits of each byte."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        octets = _load(context, builder, source, args[0], args[1], 16)
        return _as_nibbles(builder, builder.and_(octets, _bytes([15] * 16)))

    return types.int64(source, types.int64), generate


@_primitive
def read_bits(_: Any, source: Any, at: Any, width: Any, floor: Any) -> Any:
    """Bit i says whether `source[at + i]` is above a fixed floor, for i below a fixed width."""
    if not all(isinstance(fixed, types.IntegerLiteral) for fixed in (width, floor)):
        return None

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        count = width.literal_value
        octets = _load(context, builder, source, args[0], args[1], count)
        is_above = builder.icmp_signed(">", octets, _bytes([floor.literal_value] * count))
        return builder.zext(builder.bitcast(is_above, ir.IntType(count)), ir.IntType(64))

    return types.int64(source, types.int64, width, floor), generate


@_primitive
def in_unary(_: Any, word: Any) -> Any:
    """Two words with a byte for each nibble of `word`, in which that many low bits are set."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        counts, ones = _as_bytes(builder, args[0]), ir.VectorType(ir.IntType(16), 16)([1] * 16)
        runs = builder.sub(builder.shl(ones, builder.zext(counts, ones.type)), ones)
        words = builder.bitcast(builder.trunc(runs, counts.type), ir.VectorType(args[0].type, 2))
        return cgutils.pack_array(
            builder, [builder.extract_element(words, _INT(i)) for i in (0, 1)]
        )

    return types.UniTuple(types.int64, 2)(types.int64), generate


@_primitive
def ranking(_: Any, keys: Any) -> Any:
    """Nibble i says how many keys are higher than key i, for up to 16 keys of 32 bits."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector, places = _lanes([2**31 - 1] * 16), _lanes([0] * 16)
        for i, key in enumerate(cgutils.unpack_tuple(builder, args[0])):
            vector = builder.insert_element(vector, builder.trunc(key, _INT), _INT(i))
        for i in range(len(keys)):
            other = builder.shuffle_vector(vector, vector, _lanes([i] * 16))
            is_higher = builder.icmp_signed(">", other, vector)
            places = builder.add(places, builder.zext(is_higher, places.type))
        return _as_nibbles(builder, builder.trunc(places, ir.VectorType(_BYTE, 16)))

    return types.int64(types.UniTuple(types.int64, len(keys))), generate


@_primitive
def copy_items(_: Any, out: Any, at: Any, source: Any, start: Any, count: Any) -> Any:
    """Copy between contiguous arrays of one type, as if they were flat, with no overlap."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        target, origin = (
            builder.gep(context.make_array(kind)(context, builder, array).data, [first])
            for kind, array, first in ((out, *args[:2]), (source, *args[2:4]))
        )
        cgutils.raw_memcpy(builder, target, origin, args[4], out.dtype.bitwidth // 8)

    return types.void(out, types.int64, source, types.int64, types.int64), generate


@_primitive
def prefetch(_: Any, array: Any, row: Any) -> Any:
    """Ask for a row of a contiguous array to be brought to the cache. Any row number is safe."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        parts = context.make_array(array)(context, builder, args[0])
        stride, pointer = builder.extract_value(parts.strides, 0), _BYTE.as_pointer()
        start = builder.gep(builder.bitcast(parts.data, pointer), [builder.mul(args[1], stride)])
        flags = [_INT(flag) for flag in (1, 3, 1)]  # To write; keep it near; data.
        kind = ir.FunctionType(ir.VoidType(), [pointer, *(flag.type for flag in flags)])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        with cgutils.for_range_slice(builder, stride.type(0), stride, stride.type(64)) as (at, _):
            builder.call(function, [builder.gep(start, [at]), *flags])

    return types.void(array, types.int64), generate


def _load(context: Any, builder: Any, kind: Any, source: Any, at: Any, count: int) -> Any:
    """`count` bytes of the contiguous array `source`, from index `at`."""
    start = builder.gep(context.make_array(kind)(context, builder, source).data, [at])
    vector = ir.VectorType(_BYTE, count)
    return builder.load(builder.bitcast(start, vector.as_pointer()), align=1, typ=vector)


def _as_bytes(builder: Any, word: Any) -> Any:
    """A word's sixteen nibbles, the lowest first."""
    pairs = builder.bitcast(word, ir.VectorType(_BYTE, 8))
    low, high = builder.and_(pairs, _bytes([15] * 8)), builder.lshr(pairs, _bytes([4] * 8))
    return builder.shuffle_vector(low, high, _lanes([i // 2 + 8 * (i % 2) for i in range(16)]))


def _as_nibbles(builder: Any, octets: Any) -> Any:
    """Sixteen bytes below 16 as one word."""
    pairs = builder.bitcast(octets, ir.VectorType(ir.IntType(16), 8))
    joined = builder.or_(pairs, builder.lshr(pairs, ir.Constant(pairs.type, [4] * 8)))
    return builder.bitcast(builder.trunc(joined, ir.VectorType(_BYTE, 8)), ir.IntType(64))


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
    return ir.Constant(ir.VectorType(_INT, len(indices)), indices)
