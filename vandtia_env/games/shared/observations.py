"""Writing and reading observations in compiled code. Reading is safe whatever the numbers are."""

import numpy as np
from numpy.typing import NDArray

from vandtia_env.engine.jit import Struct, index, inlined
from vandtia_env.engine.state import MAX_PLAYERS
from vandtia_env.support.arrays import Int8s


@inlined
def write_stock(game: Struct, out: Int8s, at: int, width: int) -> None:
    """Each card plus 1, the next one first, and then zeros."""
    for place in range(width):
        out[index(at + place)] = 0
    for place in range(game.stock_size):
        out[index(at + place)] = game.stock[index(game.stock_size - 1 - place)] + 1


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
