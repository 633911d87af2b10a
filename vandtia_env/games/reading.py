"""Reading an observation in compiled code. These are safe whatever numbers it holds."""

import numpy as np
from numpy.typing import NDArray

from vandtia_env.games.compiling import inlined


@inlined
def marked(observation: NDArray[np.int8], at: int, width: int) -> int:
    """Which column of a field holds its 1. For a field that is all 0, the first."""
    place = 0
    for column in range(width):
        if observation[at + column]:
            place = column
    return place
