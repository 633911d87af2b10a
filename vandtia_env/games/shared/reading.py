"""Reading an observation in compiled code. These are safe whatever numbers it holds."""

import numpy as np
from numpy.typing import NDArray

from vandtia_env.engine.jit import inlined
from vandtia_env.engine.state import MAX_PLAYERS


@inlined
def marked(observation: NDArray[np.int8], at: int, width: int) -> int:
    """Which column of a field holds its 1. For a field that is all 0, the first."""
    place = 0
    for column in range(width):
        if observation[at + column]:
            place = column
    return place


@inlined
def neighbour(place: int, players: int) -> int:
    """How far on a seat is, counting them as: the player, the next, the last, and then the rest."""
    if place < 2 or place >= players:
        return place
    return min(players, MAX_PLAYERS) - 1 if place == 2 else place - 1
