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
NUMBERS = {name: card for card, name in enumerate(NAMES)}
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
    once = twice = 0
    for card in cards:
        bit = 1 << NUMBERS[card]
        once, twice = once | bit, twice | once & bit
    heap.once, heap.twice = once, twice


def as_text(heap: Struct) -> str:
    """Its cards, in the order of their numbers."""
    left, twice, names = heap.once, heap.twice, []
    while left:
        names.append(name := NAMES[(bit := left & -left).bit_length() - 1])
        if twice & bit:
            names.append(name)
        left ^= bit
    return " ".join(names)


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
