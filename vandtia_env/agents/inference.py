"""A network's pass, compiled: from observations to the logits of the legal moves, or to a move.

A forced move takes no pass, and an illegal move's logit is never worked out.
"""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from threading import get_ident
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vandtia_env.agents import tiles
from vandtia_env.agents.layers import FAST_MATH, Layers, head, packed, run_hidden
from vandtia_env.agents.sampling import count_legal, list_legal, sample_move
from vandtia_env.agents.tiles import CHUNK
from vandtia_env.engine.bits import lower_bytes, popcount, read_bits
from vandtia_env.engine.contract import Encoder
from vandtia_env.engine.jit import Struct, inlined, kernel, offset, specialized
from vandtia_env.engine.rng import RNG
from vandtia_env.support.arrays import Actions, Floats, Int8s, Int32s, Int64s

MAX_COLUMNS = 1_024
"""That any game's encoder writes."""

_GROUP = 16
_INT8 = np.dtype(np.int8)
_NO_LOGITS, _NO_VALUES = np.empty((0, 0), np.float32), np.empty(0, np.float32)
_NO_ACTIONS, _NO_RNG = np.empty(0, np.int64), np.empty(0, RNG)


class _Inputs(NamedTuple):
    """How a network's inputs are made with few steps, and so that most of them are 0.

    Input i is made of column i. A column that makes several is first copied to the end. From a
    group of inputs that are mostly 1, that 1 is taken away, and one more input stands for it.
    """

    copied: Int64s
    first_copy: int
    bounds: Int8s
    """A row of floors and one of spans."""
    groups: int


class _Scratch(NamedTuple):
    columns: Int8s
    signals: Floats
    """Two chunks, which the layers read and write in turn."""
    notes: Int64s
    """For each row of the chunk: its number in the batch, the halves of its renaming, its marks."""
    moves: Int64s
    logits: Floats
    noise: NDArray[np.float64]


_Given = tuple[_Inputs, Layers, _Scratch, Int8s, Int8s]


class Packed:
    """A copy of a checked network, for rows that are as wide as its game's.

    The last of the `layers` has the logits and then the value.
    """

    def __init__(
        self, encoder: Encoder, inputs: Int32s, layers: Sequence[Any], is_tanh: bool
    ) -> None:
        (weight, bias), *others = layers
        self._inputs, weight = _rearranged(inputs, weight)
        self._layers, self._encoder = packed([(weight, bias), *others], is_tanh), encoder
        self._width, self._outputs = int(self._layers.widths.max()), len(self._layers.heads)

    def choose(
        self, observations: Int8s, masks: Int8s, temperature: float, epsilon: float, rng: Struct
    ) -> Actions:
        """A move for each row, or -1 where none is legal."""
        actions, play = np.empty(len(masks), np.int64), _kernel(self._encoder)
        given = self._arrays(observations, masks)
        play(given, temperature, epsilon, rng, actions, _NO_LOGITS, _NO_VALUES)
        return actions

    def evaluate(self, observations: Int8s, masks: Int8s, logits: Floats) -> Floats:
        """Write the legal moves' logits, and return the values."""
        values, play = np.empty(len(masks), np.float32), _kernel(self._encoder)
        play(self._arrays(observations, masks), 0, 0, _NO_RNG, _NO_ACTIONS, logits, values)
        return values

    def _arrays(self, observations: Int8s, masks: Int8s) -> _Given:
        """Of exactly the types that the kernel takes, since it does not look."""
        scratch = _scratch(get_ident(), self._width, self._outputs)
        rows = np.ascontiguousarray(observations, _INT8)
        return self._inputs, self._layers, scratch, rows, np.ascontiguousarray(masks, _INT8)


@lru_cache(maxsize=32)
def _scratch(thread: int, width: int, outputs: int) -> _Scratch:
    """Each thread has its own. Making it anew would take longer than a decision."""
    columns = np.empty(MAX_COLUMNS + tiles.rounded_up(width), np.int8)
    for_moves = np.empty(outputs, np.int64), np.empty(outputs, np.float32), np.empty(outputs)
    notes = np.empty((4, CHUNK), np.int64)
    return _Scratch(columns, tiles.new_chunks(width, 2), notes, *for_moves)


@cache
def _kernel(encoder: Encoder) -> Callable[..., None]:
    @kernel(encoder, fastmath=FAST_MATH)
    def play(
        given: _Given,
        temperature: float,
        epsilon: float,
        rng: Struct,
        actions: Actions,
        logits: Floats,
        values: Floats,
    ) -> None:
        """Fill `actions`, or if that is empty, `logits` and `values`."""
        inputs, layers, scratch, observations, masks = given
        columns, chunks, notes, legal, own_logits, noise = scratch
        is_choosing, waiting = len(actions) > 0, 0
        for row in range(len(masks)):
            if is_choosing and count_legal(masks[row]) < 2:
                actions[row] = legal[0] if list_legal(masks[row], legal) else -1
            else:
                notes[1, waiting], notes[2, waiting] = encoder.encode(observations[row], columns)
                _read_inputs(inputs, columns, chunks[0, waiting])
                notes[0, waiting], waiting = row, waiting + 1
            if waiting < CHUNK and row + 1 < len(masks):
                continue
            signals = chunks[run_hidden(layers, chunks, notes[3][:waiting])]
            for k in range(waiting):
                at, renaming = offset(notes[0, k]), (notes[1, k], notes[2, k])
                moves = legal[: list_legal(masks[at], legal)]
                found = own_logits if is_choosing else logits[at]
                for move in moves:
                    output = encoder.output_of(renaming, move)
                    found[offset(move)] = head(layers, signals[k], output)
                if is_choosing:
                    actions[at] = sample_move(found, moves, temperature, epsilon, rng[0], noise)
                else:
                    values[at] = head(layers, signals[k], masks.shape[1])
            waiting = 0

    rows = np.empty((0, 0), np.int8)
    given = _Inputs(_NO_ACTIONS, 0, rows, 0), packed([(_NO_LOGITS, _NO_VALUES)]), _scratch(0, 0, 0)
    others = 0.0, 0.0, _NO_RNG, _NO_ACTIONS, _NO_LOGITS, _NO_VALUES
    return specialized(play, (*given, rows, rows), *others)


def _rearranged(inputs: Int32s, weight: Floats) -> tuple[_Inputs, Floats]:
    """With the first layer's weight for them."""
    columns = inputs[:, 0].astype(np.int64)
    is_copy = ~np.isin(np.arange(len(columns)), np.unique(columns, return_index=True)[1])
    places = np.where(is_copy, columns.max() + is_copy.cumsum(), columns)
    groups = int(places.max()) // _GROUP + 1
    bounds = np.zeros((2, tiles.rounded_up(groups * (_GROUP + 1))), np.int8)
    bounds[:, places] = inputs[:, 1:].T.clip(max=np.int8(127))
    moved = np.zeros((len(weight), groups * _GROUP), np.float32)
    moved[:, places] = weight
    for_groups = moved.reshape(len(weight), groups, _GROUP).sum(axis=2)
    made = _Inputs(columns[is_copy], int(columns.max()) + 1, bounds, groups)
    return made, np.hstack([moved, for_groups])


@inlined
def _read_inputs(inputs: _Inputs, columns: Int8s, signal: Floats) -> None:
    copied, first_copy, bounds, groups = inputs
    for i in range(len(copied)):
        columns[offset(first_copy + i)] = columns[offset(copied[i])]
    for i in range(bounds.shape[1]):
        columns[i] = min(np.int8(max(columns[i], bounds[0, i]) - bounds[0, i]), bounds[1, i])
    for group in range(groups):
        at = group * _GROUP
        above_0, above_1 = read_bits(columns, at, _GROUP, 0), read_bits(columns, at, _GROUP, 1)
        is_mostly_1 = popcount(above_0 ^ above_1) > _GROUP - popcount(above_0) + 1
        lower_bytes(columns, at, _GROUP, is_mostly_1)
        columns[offset(groups * _GROUP + group)] = is_mostly_1
    for i in range(bounds.shape[1]):
        signal[i] = columns[i]
