"""`greedy`, the fixed yardstick for Vändåtta: play whenever possible, ordinary cards first."""

import numpy as np
from numpy.typing import NDArray

from vandtia_env.engine.jit import Struct, inlined
from vandtia_env.engine.rng import any_legal, below
from vandtia_env.games.vandatta import moves
from vandtia_env.games.vandatta.cards import ACE, SUITS, suit_of
from vandtia_env.games.vandatta.observation import AT

_FIRST_ACE = SUITS * ACE


@inlined
def choose(observation: NDArray[np.int8], mask: NDArray[np.int8], rng: Struct) -> int:
    for first, stop in ((0, _FIRST_ACE), (_FIRST_ACE, moves.FIRST_EIGHT)):
        move = any_legal(rng, mask, first, stop)
        if move >= 0:
            return move
    move = any_legal(rng, mask, moves.FIRST_EIGHT, moves.DRAW)
    if move >= 0:
        eight, _ = moves.played(move)
        return moves.eight_move(suit_of(eight), _longest_suit(observation, rng))
    for move in (moves.LAPPEN, moves.DRAW, moves.PASS, moves.DONE):
        if mask[move]:
            return move
    return -1


@inlined
def _longest_suit(observation: NDArray[np.int8], rng: Struct) -> int:
    """The suit with most ordinary cards in the hand; any of them, if several tie."""
    best, longest, ties = 0, -1, 0
    for suit in range(SUITS):
        length = 0
        for rank in range(ACE):
            length += observation[AT.hand + SUITS * rank + suit]
        if length > longest:
            longest, ties = length, 0
        if length == longest:
            ties += 1
            if below(rng, ties) == 0:
                best = suit
    return best
