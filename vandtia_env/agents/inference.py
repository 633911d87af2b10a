"""A network's forward pass, compiled, for one observation at a time. It skips zero inputs.

Most inputs and most ReLU outputs are 0, and few moves are legal. A pass that skips all of those
needs no batch to be fast, which is what a search needs.

Two loops are written in LLVM, which left to itself keeps the sums in memory and lists one number
at a time. They are portable: they name no instruction set.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from vandtia_env.engine.jit import inlined
from vandtia_env.support.arrays import Floats, Int32s

MAX_COLUMNS = 1_024
"""That any game's encoder writes."""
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

_Layers = Sequence[tuple[Floats, Floats]]


class Packed(NamedTuple):
    """A network as `run` reads it."""

    inputs: Int32s
    widths: Int32s
    """Of the input and of each hidden layer, which is padded with dead units to whole blocks."""
    hidden: Floats
    """For each block of each layer: its biases, then its weights for each input."""
    heads: Floats
    """A row of weights for each move, and one for the value."""
    head_biases: Floats
    tanh: bool


class Scratch(NamedTuple):
    features: NDArray[np.int8]
    signals: Floats
    sums: Floats
    """Free again after `run`, and long enough for a logit a move."""
    active: Int32s


def pack(inputs: Int32s, hidden: _Layers, heads: _Layers, tanh: bool) -> Packed:
    """For `Network.packed_for`, which has checked the parts."""
    widths, blocks = [len(inputs)], [np.empty(0, np.float32)]
    for weight, bias in hidden:
        table = np.zeros((1 + widths[-1], rounded_up(len(bias))), np.float32)
        table[: 1 + np.shape(weight)[1], : len(bias)] = np.vstack([bias, np.transpose(weight)])
        widths.append(table.shape[1])
        blocks += [block.ravel() for block in np.hsplit(table, widths[-1] // BLOCK)]
    weights, biases = (np.concatenate(part, dtype=np.float32) for part in zip(*heads, strict=True))
    rows = np.ascontiguousarray(np.pad(weights, [(0, 0), (0, widths[-1] - weights.shape[1])]))
    aligned = np.concatenate(blocks, out=aligned_floats(sum(map(len, blocks))))
    columns = np.array(inputs, np.int32, order="C")
    return Packed(columns, np.array(widths, np.int32), aligned, rows, biases, tanh)


def new_scratch(network: Packed) -> Scratch:
    room = max(*network.widths.tolist(), len(network.heads)) + GROUP
    signals, sums = np.empty(room, np.float32), np.empty(room, np.float32)
    return Scratch(np.empty(MAX_COLUMNS, np.int8), signals, sums, np.empty(room, np.int32))


@inlined
def run(network: Packed, observation: NDArray[np.int8], scratch: Scratch) -> None:
    """Run the hidden layers, and leave their output in `scratch` for `output`."""
    inputs, widths = network.inputs, network.widths
    signals, sums, active = scratch.signals, scratch.sums, scratch.active
    for i in range(len(inputs)):
        number = observation[np.uint32(inputs[i, 0])]
        signals[i] = min(max(number - inputs[i, 1], 0), inputs[i, 2])
    for i in range(GROUP):
        signals[len(inputs) + i] = 0
    at = 0
    for layer in range(1, len(widths)):
        count = list_nonzero(signals, widths[layer - 1], active)
        for first in range(0, widths[layer], BLOCK):
            biases = network.hidden[at:]
            sum_block(sums[first:], biases, biases[BLOCK:], signals, active, count)
            at += (1 + widths[layer - 1]) * BLOCK
        if network.tanh:
            for j in range(widths[layer]):
                signals[j] = np.tanh(sums[j])
        else:
            for j in range(widths[layer]):
                signals[j] = max(sums[j], np.float32(0))


@inlined
def output(network: Packed, scratch: Scratch, index: int) -> float:
    """The logit of a move, or for the index after the last move, the value."""
    row, total = network.heads[index], network.head_biases[index]
    for i in range(len(row)):
        total += scratch.signals[i] * row[i]
    return total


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
