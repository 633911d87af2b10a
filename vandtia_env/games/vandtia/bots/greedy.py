"""`greedy`, the fixed yardstick for Vändtia: shed the lowest cards, and save the special ones."""

import numpy as np
from numpy.typing import NDArray

from vandtia_env.engine.jit import Struct, inlined
from vandtia_env.games.vandtia import moves
from vandtia_env.games.vandtia.cards import JOKER, MAX_COPIES, RANKS, SEVEN, TEN, TWO
from vandtia_env.games.vandtia.observation import AT


def _order(*special: int) -> list[int]:
    return [rank for rank in range(RANKS) if rank not in special] + list(special)


_ORDERS = np.array([_order(TWO, JOKER, TEN), _order(SEVEN, TWO, JOKER, TEN)])
"""The ranks in the order in which they are given up, without and with `sevens_reset`."""


@inlined
def choose(observation: NDArray[np.int8], mask: NDArray[np.int8], rng: Struct) -> int:
    sevens_reset = 1 if observation[AT.sevens_reset] else 0
    order, plain_ranks = _ORDERS[sevens_reset], RANKS - 3 - sevens_reset
    for index in range(RANKS):
        rank, number = order[index], 1
        if mask[moves.play_move(rank, 1)]:
            most = MAX_COPIES if index < plain_ranks else 1
            while number < most and mask[moves.play_move(rank, number + 1)]:
                number += 1
            return moves.play_move(rank, number)
    for move in (moves.FLIP, moves.CHANCE, moves.PICKUP, moves.DONE):
        if mask[move]:
            return move
    for index in range(RANKS - 1, -1, -1):
        if mask[moves.TABLE + order[index]]:
            return moves.TABLE + order[index]
    return -1
