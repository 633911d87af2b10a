"""Matrix products that skip zeros, and outputs that nobody asks for. Compiled."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from vandtia_env.agents import inference
from vandtia_env.engine.jit import index, inlined, kernel
from vandtia_env.support.arrays import Floats, Int32s, Int64s

Picks = tuple[Int64s, Int64s]
"""Some places in a matrix: the row of each, and its column."""

_DEPTH = 11 * inference.GROUP
"""Rows of the dense matrix that are used together: a block of each stays in the nearest cache."""
_HEIGHT = 256
"""Rows of the result that are finished together."""


def sparse_product(sparse: NDArray[Any], dense: Floats, bias: Floats | None = None) -> Floats:
    """`sparse @ dense + bias`, in a time that follows the nonzero numbers in `sparse`."""
    (height, depth), width = sparse.shape, dense.shape[1]
    if len(dense) != depth:
        raise ValueError(f"cannot multiply matrices of shapes {sparse.shape} and {dense.shape}")
    padded = inference.rounded_up(width)
    out = inference.aligned_floats(height * padded).reshape(height, padded)
    first = np.zeros(padded, np.float32)
    first[:width] = 0 if bias is None else bias
    is_turned = not sparse.flags.c_contiguous
    stored = np.ascontiguousarray(sparse.T if is_turned else sparse)
    tile = inference.aligned_floats(_DEPTH * inference.BLOCK)
    signals = inference.aligned_floats(_HEIGHT * _DEPTH).reshape(_HEIGHT, _DEPTH)
    room = tile, signals, np.empty(signals.shape, np.int32), np.empty(_HEIGHT, np.int64)
    _multiply(stored, is_turned, np.ascontiguousarray(dense), first, out, *room)
    return np.ascontiguousarray(out[:, :width])


@kernel()
def _multiply(
    sparse: NDArray[Any],
    is_turned: bool,
    dense: Floats,
    bias: Floats,
    out: Floats,
    tile: Floats,
    signals: Floats,
    places: Int32s,
    counts: Int64s,
) -> None:
    for top in range(0, len(out), _HEIGHT):
        height = min(_HEIGHT, len(out) - top)
        for left in range(0, max(len(dense), 1), _DEPTH):
            depth = min(_DEPTH, len(dense) - left)
            _fill_signals(signals[:height], sparse, is_turned, top, left, depth)
            for row in range(height):
                counts[row] = inference.list_nonzero(signals[row], _DEPTH, places[row])
            for at in range(0, out.shape[1], inference.BLOCK):
                _fill_tile(tile, dense[left : left + depth], at)
                for row in range(height):
                    block = out[index(top + row)][index(at) :]
                    so_far = block if left else bias[index(at) :]
                    inference.sum_block(block, so_far, tile, signals[row], places[row], counts[row])


@inlined
def _fill_signals(
    signals: Floats, sparse: NDArray[Any], is_turned: bool, top: int, left: int, depth: int
) -> None:
    """A part of the sparse matrix, with zeros past `depth`. A turned one is stored by columns."""
    if is_turned:
        for k in range(depth):
            source = sparse[left + k][top:]
            for row in range(len(signals)):
                signals[index(row), index(k)] = source[index(row)]
    else:
        for row in range(len(signals)):
            source, signal = sparse[top + row][left:], signals[row]
            for k in range(depth):
                signal[index(k)] = source[index(k)]
    for row in range(len(signals)):
        for k in range(depth, _DEPTH):
            signals[index(row), index(k)] = 0


@inlined
def _fill_tile(tile: Floats, rows: Floats, at: int) -> None:
    """A block of each row, one after the other. Past the rows' end it has zeros."""
    for k in range(len(rows)):
        source, block = rows[k][at : at + inference.BLOCK], tile[k * inference.BLOCK :]
        for j in range(len(source)):
            block[index(j)] = source[index(j)]
        for j in range(len(source), inference.BLOCK):
            block[index(j)] = 0


def picked_product(signal: Floats, weight: Floats, bias: Floats, picks: Picks) -> Floats:
    """`(signal @ weight.T + bias)[picks]`."""
    _check_picks(signal, weight, picks)
    _demand(bias.shape == weight.shape[:1], "the bias does not fit the weight")
    out = np.empty(len(picks[0]), np.float32)
    _pick(signal, weight, bias, picks[0], picks[1], out)
    return out


def picked_gradients(
    signal: Floats, weight: Floats, picks: Picks, gradient: Floats
) -> tuple[Floats, Floats, Floats]:
    """Those of `picked_product`'s signal, weight and bias, given that of its result."""
    _check_picks(signal, weight, picks)
    _demand(gradient.shape == picks[0].shape, "the gradient does not fit the picks")
    found = np.zeros_like(signal), np.zeros_like(weight), np.zeros(len(weight), np.float32)
    _unpick(signal, weight, picks[0], picks[1], gradient, *found)
    return found


def _check_picks(signal: Floats, weight: Floats, picks: Picks) -> None:
    _demand(signal.ndim == 2 and signal.shape[1:] == weight.shape[1:], "the matrices do not fit")
    for numbers, matrix in zip(picks, (signal, weight), strict=True):
        is_inside = numbers.min(initial=0) >= 0 and numbers.max(initial=-1) < len(matrix)
        _demand(numbers.shape == (len(picks[0]),) and is_inside, "a pick is outside the product")


def _demand(holds: object, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)


@kernel(fastmath=inference.FAST_MATH)
def _pick(
    signal: Floats, weight: Floats, bias: Floats, rows: Int64s, outputs: Int64s, out: Floats
) -> None:
    for k in range(len(out)):
        numbers, weights, total = signal[rows[k]], weight[outputs[k]], bias[outputs[k]]
        for i in range(len(numbers)):
            total += numbers[i] * weights[i]
        out[k] = total


@kernel(fastmath=inference.FAST_MATH)
def _unpick(
    signal: Floats,
    weight: Floats,
    rows: Int64s,
    outputs: Int64s,
    gradient: Floats,
    of_signal: Floats,
    of_weight: Floats,
    of_bias: Floats,
) -> None:
    for k in range(len(gradient)):
        row, output, share = rows[k], outputs[k], gradient[k]
        _add_times(of_signal[row], share, weight[output])
        _add_times(of_weight[output], share, signal[row])
        of_bias[output] += share


@inlined
def _add_times(total: Floats, factor: float, numbers: Floats) -> None:
    for i in range(len(total)):
        total[i] += factor * numbers[i]


def gate(gradient: Floats, signal: Floats, total: Floats) -> None:
    """Take a gradient back through the ReLU that gave `signal`, and add its rows to `total`."""
    _demand(gradient.shape == signal.shape == (len(signal), len(total)), "the shapes do not fit")
    _gate(gradient, signal, total)


@kernel(fastmath=inference.FAST_MATH)
def _gate(gradient: Floats, signal: Floats, total: Floats) -> None:
    for row in range(len(signal)):
        shares, numbers = gradient[row], signal[row]
        for i in range(len(total)):
            shares[i] *= np.float32(numbers[i] > 0)
            total[i] += shares[i]
