"""`greedy`, the fixed yardstick for Vändtia: shed the lowest cards, and save the special ones."""

import numpy as np

from vandtia_env.engine.jit import Struct, inlined
from vandtia_env.games.shared.house_rules import NO_RANK
from vandtia_env.games.vandtia import moves
from vandtia_env.games.vandtia.cards import JOKER, MAX_COPIES, RANKS, SEVEN, TEN, TWO, count
from vandtia_env.games.vandtia.observation import house_of
from vandtia_env.games.vandtia.rules import wild_ranks
from vandtia_env.support.arrays import Int8s


def _order(glass: int, seven: int) -> list[int]:
    special = [rank for rank in dict.fromkeys((glass, seven, TWO, JOKER, TEN)) if rank != NO_RANK]
    return [rank for rank in range(RANKS) if rank not in special] + special


_ORDERS = np.array(
    [[_order(glass, seven) for seven in (NO_RANK, SEVEN)] for glass in range(NO_RANK, TEN)]
)
"""The ranks in the order in which they are given up, by the glass card and `sevens_reset`."""


@inlined
def choose(observation: Int8s, mask: Int8s, rng: Struct) -> int:
    house = house_of(observation)
    order = _ORDERS[house.glass_card + 1, int(house.sevens_reset)]
    for rank in order:
        if mask[moves.play_move(rank, 1)]:
            number, most = 1, 1 if count(wild_ranks(house), rank) else MAX_COPIES
            while number < most and mask[moves.play_move(rank, number + 1)]:
                number += 1
            return moves.play_move(rank, number)
    for move in (moves.FLIP, moves.CHANCE, moves.PICKUP, moves.DONE):
        if mask[move]:
            return move
    for index in range(RANKS - 1, -1, -1):
        if mask[moves.TABLE + order[index]]:
            return moves.TABLE + order[index]
    for rank in order:
        if len(mask) > moves.PICKUP_WITH + rank and mask[moves.PICKUP_WITH + rank]:
            return moves.PICKUP_WITH + rank
    return -1
