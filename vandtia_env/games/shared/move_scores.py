"""What the `heuristic` players share. They add up weighted considerations for each legal move."""

import numpy as np
from numpy.typing import NDArray

from vandtia_env.engine.jit import Struct, inlined
from vandtia_env.engine.rng import fraction

_NOISE = 0.01


def weight_table(**considerations: tuple[float, ...]) -> NDArray[np.void]:
    """A record for each column of weights, with a field for each consideration."""
    fields = [(name, np.float64) for name in considerations]
    return np.array(list(zip(*considerations.values(), strict=True)), fields)


@inlined
def noise(rng: Struct) -> float:
    """A little noise. It breaks ties, and its long tail breaks any cycle of moves in the end."""
    return _NOISE / (1 - fraction(rng))


@inlined
def chance_of_none(wanted: int, cards: int, draws: int) -> float:
    """The chance that `draws` of `cards` cards hold none of the `wanted` ones."""
    chance = 1.0
    for drawn in range(min(draws, cards)):
        chance *= max(cards - wanted - drawn, 0) / (cards - drawn)
    return chance
