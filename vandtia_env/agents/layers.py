"""A perceptron's layers as compiled code runs them, for an agent and for the learner."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from vandtia_env.agents import tiles
from vandtia_env.engine.jit import inlined
from vandtia_env.support.arrays import Floats, Int64s

FAST_MATH = {"reassoc", "contract", "nsz"}
"""For the kernels that run them."""
_RELU_FLOOR: Any = np.float32(0)


class Layers(NamedTuple):
    widths: Int64s
    """Of the input and of each hidden layer."""
    hidden: Floats
    """Tiled."""
    heads: Floats
    """A row of weights for each output. Only those that are asked for are worked out."""
    head_biases: Floats
    is_tanh: bool


def packed(layers: Sequence[Any], is_tanh: bool = False) -> Layers:
    """A copy of pairs of a weight, which is outputs by inputs, and a bias. They must fit."""
    *hidden, (last, biases) = layers
    widths = np.array([np.shape(weight)[1] for weight, _ in layers], np.int64)
    heads = tiles.aligned(len(biases), tiles.rounded_up(widths[-1]))
    heads[:, : widths[-1]], heads[:, widths[-1] :] = last, 0
    return Layers(widths, tiles.tiled(hidden), heads, np.array(biases, np.float32), is_tanh)


@inlined
def run_hidden(layers: Layers, chunks: Floats, marks: Int64s) -> int:
    """From the inputs in the first chunk, as many rows as `marks` has room for. Each layer writes
    the next chunk, going round if they are few. Returns which has the last layer's output."""
    floor, at, last = tiles.NO_FLOOR if layers.is_tanh else _RELU_FLOOR, 0, 0
    for layer in range(1, len(layers.widths)):
        signals, last = chunks[last], layer % len(chunks)
        depth, width, sums = layers.widths[layer - 1], layers.widths[layer], chunks[last]
        at += tiles.multiply(signals, depth, layers.hidden[at:], width, floor, marks, sums)
        for row in range(len(marks) if layers.is_tanh else 0):
            for i in range(width):
                sums[row, i] = np.tanh(sums[row, i])
    return last


@inlined
def head(layers: Layers, signal: Floats, output: int) -> float:
    row, total = layers.heads[output], layers.head_biases[output]
    for i in range(len(row)):
        total += signal[i] * row[i]
    return total
