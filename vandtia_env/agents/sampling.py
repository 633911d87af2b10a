"""From a mask and logits to a move. Compiled."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from vandtia_env.engine.jit import Struct, inlined, kernel, offset
from vandtia_env.engine.rng import fraction
from vandtia_env.support.arrays import Actions, Flags, Floats, Int8s, Int64s


def sample_moves(logits: Floats, temperature: float, rng: Struct) -> Actions:
    """For rows of logits in which the illegal moves are at minus infinity."""
    actions, width = np.empty(len(logits), np.int64), logits.shape[1]
    room = np.empty(width, np.int64), np.empty(width)
    _sample_moves(logits, logits > -np.inf, temperature, rng, *room, actions)
    return actions


@kernel()
def _sample_moves(
    logits: Floats,
    masks: Flags,
    temperature: float,
    rng: Struct,
    legal: Int64s,
    noise: NDArray[np.float64],
    actions: Actions,
) -> None:
    for row in range(len(logits)):
        moves = legal[: list_legal(masks[row], legal)]
        actions[row] = sample_move(logits[row], moves, temperature, 0.0, rng[0], noise)


@inlined
def sample_move(
    logits: Floats,
    moves: Int64s,
    temperature: float,
    epsilon: float,
    rng: Struct,
    noise: NDArray[np.float64],
) -> int:
    """One of `moves`, or -1 if there is none. Gumbel noise on each logit makes the largest a
    sample of their softmax. In two loops with no branch, no logarithm waits for another."""
    is_random = epsilon > 0 and fraction(rng) < epsilon
    for k in range(len(moves)):
        noise[k] = np.log(fraction(rng))
    best, chosen = -np.inf, moves[0] if len(moves) else -1
    for k in range(len(moves)):
        gumbel = -np.log(-noise[k])
        score = gumbel if is_random else logits[offset(moves[k])] + temperature * gumbel
        best, chosen = max(best, score), chosen + (moves[k] - chosen) * (score > best)
    return chosen


@inlined
def count_legal(mask: Int8s) -> int:
    count = np.int32(0)
    for move in range(len(mask)):
        count = np.int32(count + (mask[move] != 0))
    return count  # type: ignore[return-value]


@inlined
def list_legal(mask: Any, moves: Int64s) -> int:
    """Write the moves that a mask allows, and return how many they are. It may write one more."""
    count = 0
    for move in range(len(mask)):
        moves[offset(count)] = move
        count += mask[move] != 0
    return count
