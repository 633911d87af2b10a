"""Shuffles that follow a script, for frameworks that want chance as explicit events.

A shuffle picks the stock's top card, then the next, and so on. In a state that has a field
`script`, it takes those picks from a list. Where the list ends it notes what it could have picked,
and the caller throws the result away and tries again with a longer list.
"""

import numpy as np
from numpy.typing import NDArray

from vandtia_env.engine.jit import Struct, inlined
from vandtia_env.engine.state import struct

MAX_PICKS = 2_048
"""In one move. Only some forty eights turned up in a row could pass it."""

SCRIPT = struct(
    ("given", np.int64),
    ("used", np.int64),
    ("open", np.int64),  # How many cards the first pick that was not given is among, or 0.
    ("picks", np.uint8, MAX_PICKS),
    ("choices", np.uint8, 256),
)


@inlined
def pick(script: Struct, cards: NDArray[np.uint8], count: int, otherwise: int) -> int:
    """Where the next scripted card is among the first `count` of `cards`."""
    if script.used < script.given:
        script.used += 1
        for place in range(count):
            if cards[place] == script.picks[script.used - 1]:
                return place
    elif not script.open:
        script.open = count
        for place in range(count):
            script.choices[place] = cards[place]
    return otherwise
