"""A network's forward pass, compiled, for one observation at a time.

Most inputs and most ReLU outputs are 0, and few moves are legal. A pass that skips all of those
needs no batch to be fast, which is what a search needs.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from vandtia_env.games.compiling import inlined

Floats = NDArray[np.float32]
Int32s = NDArray[np.int32]

FAST_MATH = {"reassoc", "contract", "nsz"}
"""For the kernels that call `run` and `output`."""

MOST_COLUMNS = 1_024
"""That any game's reader writes."""
_BLOCK = 64
"""Outputs that are summed together: as many as stay in a processor's vector registers."""
_CACHE_LINE = 64


class Layer(NamedTuple):
    weight: Floats
    """Outputs by inputs, as in torch."""
    bias: Floats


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
    active: Int32s
    strengths: Floats


def pack(inputs: Int32s, hidden: Sequence[Layer], heads: Sequence[Layer], tanh: bool) -> Packed:
    widths, blocks = [len(inputs)], [np.empty(0, np.float32)]
    for weight, bias in hidden:
        table = np.zeros((1 + widths[-1], -(-len(bias) // _BLOCK) * _BLOCK), np.float32)
        table[0, : len(bias)], table[1 : 1 + weight.shape[1], : len(bias)] = bias, weight.T
        widths.append(table.shape[1])
        blocks += [block.ravel() for block in np.hsplit(table, widths[-1] // _BLOCK)]
    weights, biases = (np.concatenate(part, dtype=np.float32) for part in zip(*heads, strict=True))
    rows = np.ascontiguousarray(np.pad(weights, [(0, 0), (0, widths[-1] - weights.shape[1])]))
    aligned = _aligned(np.concatenate(blocks))
    return Packed(inputs, np.array(widths, np.int32), aligned, rows, biases, tanh)


def _aligned(values: Floats) -> Floats:
    room = np.empty(len(values) + _CACHE_LINE, np.float32)
    start = -room.ctypes.data % _CACHE_LINE // room.itemsize
    room[start : start + len(values)] = values
    return room[start : start + len(values)]


def new_scratch(network: Packed) -> Scratch:
    room = int(network.widths.max())
    signals, strengths = np.empty(room, np.float32), np.empty(room, np.float32)
    return Scratch(np.empty(MOST_COLUMNS, np.int8), signals, np.empty(room, np.int32), strengths)


@inlined
def run(network: Packed, observation: NDArray[np.int8], scratch: Scratch) -> None:
    """Run the hidden layers, and leave their output in `scratch` for `output`."""
    inputs, widths, signals = network.inputs, network.widths, scratch.signals
    for i in range(len(inputs)):
        number = observation[np.uint32(inputs[i, 0])]
        signals[i] = min(max(number - inputs[i, 1], 0), inputs[i, 2])
    at = 0
    for layer in range(1, len(widths)):
        count = np.uint64(0)
        for i in range(widths[layer - 1]):
            scratch.active[count], scratch.strengths[count] = (i + 1) * _BLOCK, signals[i]
            count += np.uint64(signals[i] != 0)
        for first in range(0, widths[layer], _BLOCK):
            weights = network.hidden[at:]
            _sum_block(signals[first:], weights, scratch.active, scratch.strengths, count)
            at += (1 + widths[layer - 1]) * _BLOCK
        if network.tanh:
            for j in range(widths[layer]):
                signals[j] = np.tanh(signals[j])
        else:
            for j in range(widths[layer]):
                signals[j] = max(signals[j], np.float32(0))


@inlined
def output(network: Packed, scratch: Scratch, index: int) -> float:
    """The logit of a move, or for the index after the last move, the value."""
    row, total = network.heads[index], network.head_biases[index]
    for i in range(len(row)):
        total += scratch.signals[i] * row[i]
    return total


@intrinsic  # type: ignore[untyped-decorator]
def _sum_block(_: Any, out: Any, weights: Any, starts: Any, strengths: Any, count: Any) -> Any:
    """Set a block of `out` to the first block of `weights`, plus `strengths[k]` times the block
    at `starts[k]` for each k below `count`. Left to itself, LLVM keeps such a sum in memory."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        block, lanes = (ir.VectorType(kind, _BLOCK) for kind in (ir.FloatType(), ir.IntType(32)))
        out, weights, starts, strengths = (
            context.make_array(kind)(context, builder, value).data
            for kind, value in zip(signature.args[:4], args, strict=False)
        )

        def block_at(address: Any) -> Any:
            return builder.load(builder.bitcast(address, block.as_pointer()), align=4)

        total = cgutils.alloca_once_value(builder, block_at(weights))
        with cgutils.for_range(builder, args[4]) as loop:
            start, strength = (
                builder.load(builder.gep(array, [loop.index])) for array in (starts, strengths)
            )
            first_lane = builder.insert_element(block(None), strength, ir.IntType(32)(0))
            every_lane = builder.shuffle_vector(first_lane, first_lane, lanes(None))
            row = block_at(builder.gep(weights, [start]))
            term = builder.fmul(every_lane, row, flags=["contract"])
            builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
        builder.store(builder.load(total), builder.bitcast(out, block.as_pointer()), align=4)

    return types.void(out, weights, starts, strengths, types.int64), generate
