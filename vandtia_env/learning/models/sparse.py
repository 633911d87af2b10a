"""A ReLU perceptron's pass and its gradients, compiled. They skip zeros and illegal actions."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from vandtia_env.agents import tiles
from vandtia_env.agents.layers import FAST_MATH, Layers, head, packed, run_hidden
from vandtia_env.agents.sampling import list_legal
from vandtia_env.agents.tiles import CHUNK, NO_FLOOR
from vandtia_env.engine.jit import inlined, kernel
from vandtia_env.learning.models.policy import Prediction
from vandtia_env.support.arrays import Floats, Int8s, Int64s


class _Outputs(NamedTuple):
    """A `Prediction` in arrays, or its gradient."""

    rows: Int64s
    actions: Int64s
    logits: Floats
    values: Floats


class SparsePass:
    """A `Predictor`, for each layer's weight and bias. The outputs past a mask's are the values."""

    def __init__(self, layers: Sequence[tuple[Tensor, Tensor]]) -> None:
        self.parts = [part for layer in layers for part in layer]
        self.arrays = [(weight.detach().numpy(), bias.detach().numpy()) for weight, bias in layers]
        if any(len(below) != above.shape[1] for (below, _), (above, _) in pairwise(self.arrays)):
            raise ValueError("the layers do not fit each other")
        self.layers = packed(self.arrays)

    def __call__(self, inputs: Int8s, masks: Int8s, *_: object) -> Prediction:
        widths, critics = self.layers.widths, len(self.layers.heads) - masks.shape[1]
        if inputs.shape != (len(masks), widths[0]) or critics < 0:
            raise ValueError("the inputs and masks do not fit the layers")
        is_kept, count = torch.is_grad_enabled(), np.count_nonzero(masks)
        rows, actions = np.empty((2, count + 1), np.int64)
        values = np.empty((len(masks), critics), np.float32)
        out = _Outputs(rows, actions, np.empty(count, np.float32), values)
        chunks = -(-len(masks) // CHUNK) if is_kept else 1
        signals = tiles.new_chunks(widths.max(), chunks, len(widths))
        _forward(tuple(self.layers), inputs, masks, signals, np.empty(CHUNK, np.int64), *out)
        out = out._replace(rows=rows[:count], actions=actions[:count])
        if is_kept:
            return Prediction(*out[:2], *_with_gradients(self, signals, out, *self.parts))
        return Prediction(*out[:2], *map(torch.from_numpy, out[2:]))

    def gradients(self, signals: Floats, pulls: _Outputs) -> list[Floats]:
        """Of each part, given the signals of a pass and the gradient of its outputs."""
        layers, widths = self.layers, self.layers.widths
        turned = tiles.tiled([(weight.T, 0) for weight, _ in self.arrays[-2:0:-1]])
        shapes = [*(weight.shape for weight, _ in self.arrays[-2:0:-1]), widths[:2]]
        ends = np.cumsum([height * tiles.rounded_up(width) for height, width in shapes])
        tables, biases = tiles.aligned(ends[-1]), np.zeros((len(shapes), widths.max()), np.float32)
        tables.fill(0)
        heads = np.zeros_like(layers.heads), np.zeros_like(layers.head_biases)
        room = tiles.new_chunks(widths.max(), 2), np.empty(CHUNK, np.int64)
        _backward(tuple(layers), turned, signals, tuple(pulls), *room, tables, biases, *heads)
        parts = zip(np.split(tables, ends[:-1]), shapes, strict=True)
        *later, first = (table.reshape(height, -1)[:, :width] for table, (height, width) in parts)
        hidden = zip([first.T, *later[::-1]], biases, strict=True)
        found = [part for weight, bias in hidden for part in (weight, bias[: len(weight)])]
        return [*found, heads[0][:, : widths[-1]], heads[1]]


class _Gradients(torch.autograd.Function):
    """Makes the outputs of a pass known to torch."""

    @staticmethod
    def forward(context: Any, by: SparsePass, signals: Floats, out: _Outputs, *_: Tensor) -> Any:
        context.kept = by, signals, out.rows.copy(), out.actions.copy()
        return torch.from_numpy(out.logits), torch.from_numpy(out.values)

    @staticmethod
    def backward(context: Any, *pulls: Tensor) -> tuple[Tensor | None, ...]:
        by, signals, rows, actions = context.kept
        of_outputs = _Outputs(rows, actions, *(pull.contiguous().numpy() for pull in pulls))
        return None, None, None, *map(torch.from_numpy, by.gradients(signals, of_outputs))


_with_gradients: Callable[..., Any] = _Gradients.apply


@kernel(fastmath=FAST_MATH)
def _forward(
    parts: tuple[Any, ...],
    inputs: Int8s,
    masks: Int8s,
    signals: Floats,
    marks: Int64s,
    rows: Int64s,
    actions: Int64s,
    logits: Floats,
    values: Floats,
) -> None:
    layers, end = Layers(*parts), 0
    for top in range(0, len(masks), CHUNK):
        chunks, height = signals[top // CHUNK % len(signals)], min(CHUNK, len(masks) - top)
        for k in range(height):
            given, signal = inputs[top + k], chunks[0, k]
            for i in range(tiles.padded(len(given))):
                signal[i] = 0
            for i in range(len(given)):
                signal[i] = given[i]
        hidden = chunks[run_hidden(layers, chunks, marks[:height])]
        for k in range(height):
            start, end = end, end + list_legal(masks[top + k], actions[end:])
            for pick in range(start, end):
                rows[pick], logits[pick] = top + k, head(layers, hidden[k], actions[pick])
            for critic in range(values.shape[1]):
                values[top + k, critic] = head(layers, hidden[k], masks.shape[1] + critic)


@kernel(fastmath=FAST_MATH)
def _backward(
    parts: tuple[Any, ...],
    turned: Floats,
    signals: Floats,
    pull_parts: tuple[Any, ...],
    gradients: Floats,
    marks: Int64s,
    of_weights: Floats,
    of_biases: Floats,
    of_heads: Floats,
    of_head_biases: Floats,
) -> None:
    """`turned` and `of_weights` have the hidden layers end to end, the last first. The first
    layer's gradient is transposed, since its inputs have more zeros than its outputs."""
    layers, pulls, pick = Layers(*parts), _Outputs(*pull_parts), 0
    widths, (count, critics) = layers.widths, pulls.values.shape
    for top in range(0, count, CHUNK):
        chunks, height = signals[top // CHUNK], min(CHUNK, count - top)
        gradient, below = gradients[0], gradients[1]
        for k in range(height):
            row, signal = gradient[k], chunks[len(chunks) - 1, k]
            for i in range(tiles.padded(widths[-1])):
                row[i] = 0
            while pick < len(pulls.rows) and pulls.rows[pick] == top + k:
                output, pull, pick = pulls.actions[pick], pulls.logits[pick], pick + 1
                _pull_on_head(layers, signal, output, pull, row, of_heads, of_head_biases)
            for critic in range(critics):
                output, pull = len(of_heads) - critics + critic, pulls.values[top + k, critic]
                _pull_on_head(layers, signal, output, pull, row, of_heads, of_head_biases)
        read = written = 0
        for layer in range(len(widths) - 2, -1, -1):
            depth, width, given = widths[layer], widths[layer + 1], chunks[layer]
            for k in range(height):
                _through_relu(gradient[k], chunks[layer + 1, k], of_biases[layer], width)
            total, rows = of_weights[written:], marks[:height]
            if layer:
                written += tiles.add_transposed(gradient, width, given, depth, height, marks, total)
                read += tiles.multiply(gradient, width, turned[read:], depth, NO_FLOOR, rows, below)
                gradient, below = below, gradient
            else:
                tiles.add_transposed(given, depth, gradient, width, height, marks, total)


@inlined
def _pull_on_head(
    layers: Layers,
    signal: Floats,
    output: int,
    pull: float,
    of_signal: Floats,
    of_heads: Floats,
    of_biases: Floats,
) -> None:
    weights, of_weights = layers.heads[output], of_heads[output]
    for i in range(len(weights)):
        of_signal[i] += pull * weights[i]
    for i in range(len(weights)):
        of_weights[i] += pull * signal[i]
    of_biases[output] += pull


@inlined
def _through_relu(gradient: Floats, signal: Floats, of_bias: Floats, width: int) -> None:
    for i in range(width):
        gradient[i] *= np.float32(signal[i] > 0)
        of_bias[i] += gradient[i]
