"""`random`: a uniformly random legal move, in any game."""

import numpy as np
from numpy.typing import NDArray

from vandtia_env.games.chance import any_legal
from vandtia_env.games.compiling import Record, inlined


@inlined
def choose(observation: NDArray[np.int8], mask: NDArray[np.int8], dice: Record) -> int:
    return any_legal(dice, mask, 0, len(mask))
