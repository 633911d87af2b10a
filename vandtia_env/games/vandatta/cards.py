"""Vändåtta's cards, numbered 4 * rank + suit, with the ordinary ranks first, then aces and eights.

A *set* of cards is an integer with one bit for each. A *heap*, such as a hand, can hold a card
twice, so it is a struct of two sets: the cards that it holds at least `once`, and `twice`.
"""

import numpy as np

from vandtia_env.engine.bits import popcount
from vandtia_env.engine.jit import Struct, inlined
from vandtia_env.engine.state import struct

RANK_NAMES = ("2", "3", "4", "5", "6", "7", "9", "10", "J", "Q", "K", "A", "8")
SUIT_NAMES = ("C", "D", "H", "S")
NAMES = tuple(rank + suit for rank in RANK_NAMES for suit in SUIT_NAMES)
RANKS, SUITS, CARDS = len(RANK_NAMES), len(SUIT_NAMES), len(NAMES)
ACE, EIGHT = RANK_NAMES.index("A"), RANK_NAMES.index("8")
MAX_CARDS = 2 * CARDS

ORDINARY = (1 << SUITS * ACE) - 1
ACES = 0b1111 << SUITS * ACE
EIGHTS = 0b1111 << SUITS * EIGHT
_CLUBS = sum(1 << SUITS * rank for rank in range(RANKS))

POINTS = np.array(
    [
        [{"8": 10, "A": 5}.get(rank, 1) for rank in RANK_NAMES],
        [int({"8": 50, "A": 1, "J": 10, "Q": 10, "K": 10}.get(rank, rank)) for rank in RANK_NAMES],
    ]
)
"""The penalty for each rank: with `points="standard"`, and with `"face"`."""

HEAP = struct(("once", np.int64), ("twice", np.int64))


def fill(heap: Struct, cards: list[str]) -> None:
    heap.once = sum(1 << NAMES.index(card) for card in set(cards))
    heap.twice = sum(1 << NAMES.index(card) for card in set(cards) if cards.count(card) > 1)


def cards_in(heap: Struct) -> list[int]:
    sets = int(heap.once), int(heap.twice)
    return [card for card in range(CARDS) for held in sets if held >> card & 1]


@inlined
def rank_of(card: int) -> int:
    return card >> 2


@inlined
def suit_of(card: int) -> int:
    return card & 3


@inlined
def of_rank(rank: int) -> int:
    return 0b1111 << SUITS * rank


@inlined
def of_suit(suit: int) -> int:
    return _CLUBS << suit


@inlined
def empty(heap: Struct) -> None:
    heap.once = heap.twice = 0


@inlined
def add(heap: Struct, card: int) -> None:
    heap.twice |= heap.once & 1 << card
    heap.once |= 1 << card


@inlined
def remove(heap: Struct, card: int) -> None:
    heap.once ^= ~heap.twice & 1 << card
    heap.twice &= ~(1 << card)


@inlined
def count(heap: Struct, cards: int) -> int:
    """How many of the heap's cards are in the set `cards`."""
    return popcount(heap.once & cards) + popcount(heap.twice & cards)
