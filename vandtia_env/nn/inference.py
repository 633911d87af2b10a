"""A network's forward pass, compiled, for one observation at a time.

Most inputs and most ReLU outputs are 0, and few moves are legal. A pass that skips all of those
needs no batch to be fast, which is what a search needs.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vandtia_env.arrays import Floats, Int32s
from vandtia_env.engine.jit import inlined
from vandtia_env.nn.blocks import BLOCK, GROUP, aligned_floats, list_nonzero, rounded_up, sum_block

MAX_COLUMNS = 1_024
"""That any game's encoder writes."""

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
    room = int(network.widths.max()) + GROUP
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
