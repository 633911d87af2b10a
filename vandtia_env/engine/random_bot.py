"""`random`: a uniformly random legal move, in any game."""

import numpy as np
from numpy.typing import NDArray

from vandtia_env.engine.jit import Struct, inlined
from vandtia_env.engine.rng import any_legal


@inlined
def choose(observation: NDArray[np.int8], mask: NDArray[np.int8], rng: Struct) -> int:
    return any_legal(rng, mask, 0, len(mask))
