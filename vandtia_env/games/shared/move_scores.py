"""What the `heuristic` players share. They add up weighted considerations for each legal move."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from vandtia_env.engine.jit import Struct, inlined
from vandtia_env.engine.rng import fraction
from vandtia_env.support.arrays import Int8s

View = TypeVar("View")

_NOISE = 0.01


def weight_table(**considerations: tuple[float, ...]) -> NDArray[np.void]:
    """A struct for each column of weights, with a field for each consideration."""
    fields = [(name, np.float64) for name in considerations]
    return np.array(list(zip(*considerations.values(), strict=True)), fields)


@inlined
def best_move(
    score: Callable[[View, Struct, int], float],
    view: View,
    weight: Struct,
    mask: Int8s,
    rng: Struct,
) -> int:
    """With a little noise, which breaks ties. Its long tail breaks any cycle in the end."""
    best, best_score = -1, 0.0
    for move in range(len(mask)):
        if mask[move]:
            total = score(view, weight, move) + _NOISE / (1 - fraction(rng))
            if best < 0 or total > best_score:
                best, best_score = move, total
    return best


@inlined
def chance_of_none(wanted: int, cards: int, draws: int) -> float:
    """The chance that `draws` of `cards` cards hold none of the `wanted` ones."""
    chance = 1.0
    for drawn in range(min(draws, cards)):
        chance *= max(cards - wanted - drawn, 0) / (cards - drawn)
    return chance
