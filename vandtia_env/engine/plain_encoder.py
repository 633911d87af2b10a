"""The encoder of a network that takes an observation as it is, and has an output for each action.

Each game's `features` module is a encoder too, with the same two functions.
"""

import numpy as np
from numpy.typing import NDArray

from vandtia_env.engine.contract import Renaming
from vandtia_env.engine.jit import inlined


@inlined
def encode(observation: NDArray[np.int8], out: NDArray[np.int8]) -> Renaming:
    """Write the columns that the network's inputs are taken from."""
    for column in range(len(observation)):
        out[column] = observation[column]
    return 0, 0


@inlined
def output_of(renaming: Renaming, move: int) -> int:
    """Which of the network's outputs is the logit of `move`."""
    return move
