"""Shuffles that are told their cards, for frameworks that want chance as explicit events.

A shuffle picks the stock's top card, then the next, and so on. In a state that has a field `told`,
it takes those picks from a list. Where the list ends it notes what it could have picked, and the
caller throws the result away and tries again with a longer list.
"""

import numpy as np
from numpy.typing import NDArray

from vandtia_env.games.common import record
from vandtia_env.games.compiling import Record, inlined

MOST_PICKS = 2_048
"""In one move. Only some forty eights turned up in a row could pass it."""

TOLD = record(
    ("given", np.int64),
    ("used", np.int64),
    ("open", np.int64),  # How many cards the first pick that was not given is among, or 0.
    ("picks", np.uint8, MOST_PICKS),
    ("choices", np.uint8, 256),
)


@inlined
def pick(told: Record, cards: NDArray[np.uint8], count: int, otherwise: int) -> int:
    """Where the next told card is among the first `count` of `cards`."""
    if told.used < told.given:
        told.used += 1
        for place in range(count):
            if cards[place] == told.picks[told.used - 1]:
                return place
    elif not told.open:
        told.open = count
        for place in range(count):
            told.choices[place] = cards[place]
    return otherwise
