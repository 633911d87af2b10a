"""Vändtia's cards. Suits have no effect, so a card is its rank.

A *zone* is an unordered heap of cards, such as a hand: one integer that holds the count of each
rank in four bits. Zones add and subtract as integers, and `zone & ranks(...)` keeps some ranks.
"""

from collections.abc import Iterable
from functools import cache
from operator import getitem

import numpy as np

from vandtia_env.engine.bits import popcount
from vandtia_env.engine.jit import inlined

NAMES = ("2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A", "X")
NUMBERS = {name: rank for rank, name in enumerate(NAMES)}
RANKS = len(NAMES)
TWO, SEVEN, TEN, ACE, JOKER = (NAMES.index(name) for name in ("2", "7", "10", "A", "X"))

COPIES_A_DECK = 4
JOKERS_A_DECK = 2
MAX_COPIES = 2 * COPIES_A_DECK
MAX_CARDS = 2 * (COPIES_A_DECK * JOKER + JOKERS_A_DECK)

_ONE_CARD = {name: 1 << 4 * rank for name, rank in NUMBERS.items()}
_TWO_RANKS_AS_TEXT = [
    [f"{low} " * (byte & 15) + f"{high} " * (byte >> 4) for byte in range(256)]
    for low, high in zip(NAMES[::2], NAMES[1::2], strict=True)
]


@cache
def deck(decks: int, jokers: bool) -> tuple[str, ...]:
    """The names of all the cards at a table."""
    return (NAMES[:JOKER] * COPIES_A_DECK + NAMES[JOKER:] * JOKERS_A_DECK * jokers) * decks


def ranks(*chosen: int) -> int:
    """The filter that keeps these ranks of a zone."""
    return sum(15 << 4 * rank for rank in chosen)


def zone_of(cards: Iterable[str]) -> int:
    return sum(map(_ONE_CARD.__getitem__, cards))


def as_text(zone: int) -> str:
    """Its cards, from the lowest."""
    if not zone:
        return ""
    return "".join(map(getitem, _TWO_RANKS_AS_TEXT, zone.to_bytes(8, "little", signed=True)))[:-1]


EVERY_RANK = ranks(*range(RANKS))
_PLAIN_DECK = zone_of(deck(1, jokers=False))
_JOKERS = zone_of(deck(1, jokers=True)) - _PLAIN_DECK


@inlined
def full_decks(decks: int, jokers: bool) -> int:
    return decks * (_PLAIN_DECK + _JOKERS * jokers)


@inlined
def copies(rank: int, number: int) -> int:
    """The zone with `number` cards of one rank."""
    return number << 4 * rank


@inlined
def count(zone: int, rank: int) -> int:
    return zone >> 4 * rank & 15


@inlined
def size(zone: int) -> int:
    pairs = (zone & 0x0F0F0F0F0F0F0F0F) + (zone >> 4 & 0x0F0F0F0F0F0F0F0F)
    sums = np.uint64(pairs) * np.uint64(0x0101010101010101)  # Unsigned, since it overflows.
    return np.int64(sums >> np.uint64(56))  # type: ignore[return-value]


@inlined
def of_rank(rank: int) -> int:
    """The filter that keeps one rank, or for `NO_RANK` nothing."""
    return 15 << 4 * (rank + 1) >> 4


@inlined
def from_rank(rank: int) -> int:
    """The filter that keeps `rank` and all above it."""
    return EVERY_RANK >> 4 * rank << 4 * rank


@inlined
def distinct(zone: int) -> int:
    """How many ranks the zone has."""
    return popcount((zone | zone >> 1 | zone >> 2 | zone >> 3) & 0x1111111111111111)
