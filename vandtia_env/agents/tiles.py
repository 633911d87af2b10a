"""Matrix products that skip zeros, a tile of weights at a time. Compiled.

Most of a network's inputs and ReLU outputs are 0, so a row of signals needs few rows of weights.
Fetching those is what takes the time. So the weights are cut into *tiles* that fit the processor's
nearest cache, and a whole *chunk* of signals goes through one tile before the next.

A row's sums are the same, to the last bit, in any batch. The innermost loop is written in LLVM,
which left to itself keeps the sums in memory. It is portable: it names no instruction set.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic

from vandtia_env.engine.jit import inlined
from vandtia_env.support.arrays import Floats, Int64s

UNIT = 64
"""A tile's inputs, for each of which a word has a bit. Rows end in zeros, up to a whole unit."""
CHUNK = 128
"""Rows of signals that go through a tile together."""
NO_FLOOR: Any = np.float32(-np.inf)

_WIDTH = UNIT * (1 + ("+avx512f" in (numba.config.CPU_FEATURES or get_host_cpu_features())))
"""A tile's outputs: as many as stay in the processor's vector registers."""
_LINE = 16
"""Floats in a cache line."""
_INT, _WORD = ir.IntType(32), ir.IntType(UNIT)


def rounded_up(width: int) -> int:
    return width + UNIT - 1 & -UNIT


padded = inlined(rounded_up)
"""The same for compiled code."""


def aligned(*shape: int) -> Floats:
    """Uninitialised, and starting on a cache line."""
    size = math.prod(shape)
    room = np.empty(size + _LINE, np.float32)
    start = -room.ctypes.data // room.itemsize % _LINE
    return room[start : start + size].reshape(shape)


def new_chunks(width: int, *counts: int) -> Floats:
    """Room for signals. A line between the rows spreads them over the cache."""
    return aligned(*counts, CHUNK, rounded_up(width) + _LINE)


def tiled(layers: Sequence[Any]) -> Floats:
    """Pairs of a weight, which is outputs by inputs, and a bias, end to end for `multiply`.

    Each tile's width of outputs has a row of biases, and then one for each input.
    """
    parts = [np.empty(0, np.float32)]
    for weight, bias in layers:
        width, depth = np.shape(weight)
        table = np.zeros((1 + depth, rounded_up(width)), np.float32)
        table[0, :width], table[1:, :width] = bias, np.transpose(weight)
        parts += [table[:, first : first + _WIDTH].ravel() for first in range(0, width, _WIDTH)]
    return np.concatenate(parts, out=aligned(sum(map(len, parts))))


@inlined
def multiply(
    signals: Floats, depth: int, layer: Floats, width: int, floor: float, marks: Int64s, out: Floats
) -> int:
    """`out = max(signals @ weight + bias, floor)`, for as many rows as `marks` has room for.

    Returns the size of the layer.
    """
    size = 0
    for left in range(0, depth, UNIT):
        for row in range(len(marks)):  # Ahead of time, so that the end of a loop is seen coming.
            marks[row] = _nonzero(_at(signals, (row, left)))
        least, size = floor if left + UNIT >= depth else NO_FLOOR, 0
        for first in range(0, width, _WIDTH):
            wide = _WIDTH if width - first > UNIT else UNIT
            biases, tile = _at(layer, (size,)), _at(layer, (size + (1 + left) * wide,))
            size += (1 + depth) * wide
            for row in range(len(marks)):
                signal, sums = _at(signals, (row, left)), _at(out, (row, first))
                _add(marks[row], signal, 1, tile, wide, sums if left else biases, least, sums, wide)
    return size


@inlined
def add_transposed(
    signals: Floats, depth: int, other: Floats, width: int, rows: int, marks: Int64s, total: Floats
) -> int:
    """`total += signals.T @ other`, over the first `rows` of two chunks. `marks` is room.

    `total` is flat, with rows of whole units. Returns its size.
    """
    step, pitch = signals.shape[1], other.shape[1]
    for top in range(0, rows, UNIT):
        for left in range(0, depth, UNIT):
            for i in range(UNIT):
                marks[i] = 0
            for k in range(min(UNIT, rows - top)):
                bits = _nonzero(_at(signals, (top + k, left)))
                for i in range(UNIT):
                    marks[i] |= (bits >> i & 1) << k
            for first in range(0, width, _WIDTH):
                tile = _at(other, (top, first))
                for i in range(min(UNIT, depth - left)):
                    column = _at(signals, (top, left + i))
                    sums = _at(total, ((left + i) * padded(width) + first,))
                    _add(marks[i], column, step, tile, pitch, sums, NO_FLOOR, sums, width - first)
    return depth * padded(width)


@intrinsic  # type: ignore[untyped-decorator]
def _at(_: Any, array: Any, place: Any) -> Any:
    """The address of a number. A slice would take far longer to compile."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        parts = context.make_array(array)(context, builder, args[0])
        indices = cgutils.unpack_tuple(builder, args[1])
        return cgutils.get_item_pointer(context, builder, array, parts, indices)

    return types.CPointer(types.float32)(array, types.UniTuple(types.int64, array.ndim)), generate


@intrinsic  # type: ignore[untyped-decorator]
def _nonzero(_: Any, signal: Any) -> Any:
    """A bit for each number of the first unit."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        numbers = _load(builder, args[0], UNIT)
        return builder.bitcast(builder.fcmp_unordered("!=", numbers, numbers.type(None)), _WORD)

    return types.int64(signal), generate


@intrinsic  # type: ignore[untyped-decorator]
def _add(
    _: Any,
    bits: Any,
    signal: Any,
    step: Any,
    tile: Any,
    pitch: Any,
    start: Any,
    floor: Any,
    out: Any,
    wanted: Any,
) -> Any:
    """`out = start`, plus `signal[i * step] * tile[i * pitch :]` for each bit i that is set, and no
    less than `floor`. NaN stays NaN. It does a tile's width, or one unit if that is all that is
    `wanted`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        *parts, wanted = args
        with builder.if_else(builder.icmp_signed(">", wanted, _WORD(UNIT))) as branches:
            for branch, width in zip(branches, (_WIDTH, UNIT), strict=True):
                with branch:
                    _add_lanes(builder, width, *parts)

    whole = types.int64
    return types.void(bits, signal, whole, tile, whole, start, types.float32, out, whole), generate


def _add_lanes(builder: Any, width: int, *parts: Any) -> None:
    bits, signal, step, tile, pitch, start, floor, out = parts
    total = cgutils.alloca_once_value(builder, _load(builder, start, width))
    with _each_bit(builder, bits) as i:
        strength = builder.load(builder.gep(signal, [builder.mul(i, step)]))
        row = _load(builder, builder.gep(tile, [builder.mul(i, pitch)]), width)
        term = builder.fmul(_in_every_lane(builder, strength, width), row, flags=["contract"])
        builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
    sums, floors = builder.load(total), _in_every_lane(builder, floor, width)
    raised = builder.select(builder.fcmp_ordered("<", sums, floors), floors, sums)
    builder.store(raised, builder.bitcast(out, total.type), align=4)


@contextmanager
def _each_bit(builder: Any, bits: Any) -> Iterator[Any]:
    left = cgutils.alloca_once_value(builder, bits)
    test, body, end = (builder.append_basic_block() for _ in range(3))
    builder.branch(test)
    builder.position_at_end(test)
    bits = builder.load(left)
    builder.cbranch(builder.icmp_unsigned("!=", bits, _WORD(0)), body, end)
    builder.position_at_end(body)
    builder.store(builder.and_(bits, builder.sub(bits, _WORD(1))), left)
    yield builder.cttz(bits, cgutils.true_bit)
    builder.branch(test)
    builder.position_at_end(end)


def _load(builder: Any, data: Any, width: int) -> Any:
    vector = ir.VectorType(ir.FloatType(), width)
    return builder.load(builder.bitcast(data, vector.as_pointer()), align=4)


def _in_every_lane(builder: Any, number: Any, width: int) -> Any:
    first_lane = builder.insert_element(ir.VectorType(number.type, width)(None), number, _INT(0))
    return builder.shuffle_vector(first_lane, first_lane, ir.VectorType(_INT, width)(None))
