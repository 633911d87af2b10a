"""What our networks read in Vändåtta. Checkpoints depend on every detail, so it never changes.

The four suits are all alike, and so are the eleven ordinary ranks. Renaming them in order of
their use to the player turns many situations into one, which a network learns only once.

An *order* gives the new number of each suit or rank, in a nibble each: its place when they are
sorted by a key, from the highest down. No two keys are equal.
"""

from vandtia_env.engine.bits import popcount, ranking, read_bits, write_bits
from vandtia_env.engine.contract import Renaming
from vandtia_env.engine.jit import index, inlined
from vandtia_env.engine.layout import Field, Layout
from vandtia_env.engine.state import MAX_PLAYERS
from vandtia_env.games.shared.observations import marked, neighbour
from vandtia_env.support.arrays import Int8s

from . import moves
from .cards import (
    ACE,
    ACES,
    CARDS,
    EIGHT,
    EIGHTS,
    ORDINARY,
    RANKS,
    SUITS,
    of_rank,
    of_suit,
    rank_of,
    suit_of,
)
from .observation import AT, FIRST_SEAT, OF_SEAT, SEAT_WIDTH, heap_at, steps_in_order
from .options import RANK_OPTIONS

Heap = tuple[int, int]
"""The sets of cards held once and twice."""

SUITED = SUITS * EIGHT
WATCHED = 3
_EFFECTS = len(RANK_OPTIONS)
_EFFECT_COLUMNS = _EFFECTS * ACE

LAYOUT = Layout(
    [
        Field("hand", SUITED, 2, "The hand, without eights"),
        Field("unseen", SUITED, 2, "Cards in other hands or the stock, without eights"),
        Field("suit_lengths", SUITS, 127, "Ordinary cards in the hand", steps=1),
        Field("unseen_in_suit", SUITS, 127, "Ordinary cards that are unseen"),
        Field("ranks", 1, 127, "Ordinary ranks in the hand", steps=4),
        Field("aces", 1, 127, "In the hand"),
        Field("eights", 1, 127, "In the hand", steps=2),
        Field("unseen_eights", 1, 127, ""),
        Field("on_ace", 1, 1, ""),
        Field("on_eight", 1, 1, ""),
        Field("in_more", 1, 1, ""),
        Field("in_lappen", 1, 1, ""),
        Field("drawn", 1, 127, "", steps=2),
        Field("stock_size", 1, 127, "", steps=1),
        Field("pile_size", 1, 127, ""),
        Field("players", 1, 127, "", steps=4),
        Field("decks", 1, 127, ""),
        Field("points_reward", 1, 127, ""),
        Field("deals_left", 1, 127, "", steps=1),
        Field("lead", 1, 127, "64 plus the lowest score of the others, less one's own"),
        # By `neighbour`: the player, the next one, the one before, and then the others.
        Field("hand_sizes", WATCHED, 127, "", steps=4),
        Field("other_hand_sizes", MAX_PLAYERS - WATCHED, 127, ""),
        Field("least_hand_size", 1, 127, "Of the other players", steps=3),
        Field("lappen", WATCHED, 127, ""),
        Field("at_most", WATCHED * SUITS, 127, "0, or after a draw on a suit, 4 less `since`"),
    ],
)
LAYOUT_V1 = LAYOUT.extended(
    [
        Field("effect_ranks", _EFFECT_COLUMNS, 1, "The skip, reverse and draw-two ranks, renamed"),
        Field("effects_held", _EFFECTS, 127, "How many of each are in the hand", steps=1),
        Field("effects_unseen", _EFFECTS, 127, ""),
        Field("draws", 1, 127, ""),
        Field("draws_left", 1, 127, "", steps=2),
        Field("free_draw", 1, 1, ""),
        Field("eight_on_eight", 1, 1, ""),
        Field("face_points", 1, 1, ""),
        Field("owed", 1, 127, "", steps=1),
        Field("idle", 1, 127, "", steps=2),
        Field("held", SUITED, 2, "Unseen cards that the stock cannot hold, without eights"),
        Field("held_eights", 1, 127, ""),
    ]
)
TO = LAYOUT_V1.table


@inlined
def encode(seen: Int8s, out: Int8s) -> Renaming:
    hand, unseen = heap_at(seen, AT.hand), _unseen_in(seen)
    top = marked(seen, AT.top_rank, RANKS)
    suits = _suit_order(hand, unseen, marked(seen, AT.suit, SUITS))
    hand, unseen = _with_suits(hand, suits), _with_suits(unseen, suits)
    ranks = _rank_order(hand, unseen, top)
    once, twice = _with_ranks(hand, ranks)
    write_bits(out, TO.hand, SUITED, once, twice)
    once, twice = _with_ranks(unseen, ranks)
    write_bits(out, TO.unseen, SUITED, once, twice)

    for suit in range(SUITS):
        out[TO.suit_lengths + suit] = _count_in(hand, of_suit(suit) & ORDINARY)
        out[TO.unseen_in_suit + suit] = _count_in(unseen, of_suit(suit) & ORDINARY)
    in_any_suit = hand[0] | hand[0] >> 1 | hand[0] >> 2 | hand[0] >> 3
    out[TO.ranks] = popcount(in_any_suit & of_suit(0) & ORDINARY)
    out[TO.aces], out[TO.eights] = _count_in(hand, ACES), _count_in(hand, EIGHTS)
    out[TO.unseen_eights] = _count_in(unseen, EIGHTS)
    out[TO.on_ace], out[TO.on_eight] = top == ACE, top == EIGHT
    out[TO.in_more], out[TO.in_lappen] = seen[AT.phase + 1], seen[AT.phase + 2]
    out[TO.drawn], out[TO.players], out[TO.decks] = seen[AT.drawn], seen[AT.players], seen[AT.decks]
    out[TO.stock_size], out[TO.pile_size] = seen[AT.stock_size], seen[AT.pile_size]
    out[TO.points_reward] = seen[AT.points_reward]
    out[TO.deals_left] = min(seen[AT.deals] - seen[AT.deal] - 1, 5)
    _encode_seats(seen, out, suits)
    held_eights = read_bits(seen, AT.hand + moves.FIRST_EIGHT, SUITS, 0)
    return ranks, suits | held_eights << 4 * SUITS


@inlined
def encode_v1(seen: Int8s, out: Int8s) -> Renaming:
    ranks, suits = renaming = encode(seen, out)
    hand, unseen = heap_at(seen, AT.hand), _unseen_in(seen)
    write_bits(out, TO.effect_ranks, _EFFECT_COLUMNS, 0, 0)
    for effect in range(_EFFECTS):
        rank = min(seen[AT.skip_card + effect], ACE) - 1
        cards = of_rank(rank) if rank >= 0 else 0
        if cards:
            out[index(TO.effect_ranks + ACE * effect + _renamed(ranks, rank))] = 1
        out[TO.effects_held + effect] = _count_in(hand, cards)
        out[TO.effects_unseen + effect] = _count_in(unseen, cards)
    out[TO.draws], out[TO.draws_left] = seen[AT.draws], max(seen[AT.draws] - seen[AT.drawn], 0)
    out[TO.free_draw], out[TO.eight_on_eight] = seen[AT.free_draw], seen[AT.eight_on_eight]
    out[TO.face_points], out[TO.owed], out[TO.idle] = seen[AT.points], seen[AT.owed], seen[AT.idle]

    once, twice = heap_at(seen, AT.recycled)
    held = (unseen[0] & ~once | unseen[1] & ~twice, unseen[1] & ~once) if once else (0, 0)
    out[TO.held_eights] = _count_in(held, EIGHTS)
    once, twice = _with_ranks(_with_suits(held, suits), ranks)
    write_bits(out, TO.held, SUITED, once, twice)
    return renaming


@inlined
def output_of(renaming: Renaming, move: int) -> int:
    """An eight's own suit has no effect, so the eights in the hand are numbered from 0."""
    ranks, suits = renaming
    if move >= moves.DRAW:
        return move
    card, suit = moves.played(move)
    if rank_of(card) != EIGHT:
        return SUITS * _renamed(ranks, rank_of(card)) + _renamed(suits, suit)
    earlier_eights = popcount(suits >> 4 * SUITS & (1 << suit_of(card)) - 1)
    return moves.eight_move(earlier_eights, _renamed(suits, suit))


@inlined
def _encode_seats(seen: Int8s, out: Int8s, suits: int) -> None:
    least, lowest = 127, 2**21
    for place in range(MAX_PLAYERS):
        steps = steps_in_order(seen, neighbour(place, seen[AT.players]))
        at = index(FIRST_SEAT + SEAT_WIDTH * steps)
        out[TO.hand_sizes + place] = cards = seen[at + OF_SEAT.hand_size]
        if place and cards:
            least, lowest = min(least, cards), min(lowest, _score(seen, at))
        if place < WATCHED:
            out[TO.lappen + place] = seen[at + OF_SEAT.lappen]
            for suit in range(SUITS):
                drew, since = seen[at + OF_SEAT.drew_on + suit], seen[at + OF_SEAT.since + suit]
                lack = drew * max(4 - since, 0)
                out[index(TO.at_most + SUITS * place + _renamed(suits, suit))] = lack
    out[TO.least_hand_size] = least
    out[TO.lead] = min(max(64 + lowest - _score(seen, FIRST_SEAT), 0), 127)


@inlined
def _score(seen: Int8s, at: int) -> int:
    return seen[at + OF_SEAT.score] + 128 * seen[at + OF_SEAT.score + 1]


@inlined
def _unseen_in(seen: Int8s) -> Heap:
    hand, pile, gone = heap_at(seen, AT.hand), heap_at(seen, AT.pile), heap_at(seen, AT.gone)
    once = hand[0] | pile[0] | gone[0]
    twice = hand[1] | pile[1] | gone[1] | hand[0] & pile[0] | gone[0] & (hand[0] | pile[0])
    every_card = (1 << CARDS) - 1
    return (every_card ^ twice, every_card ^ once) if seen[AT.decks] > 1 else (every_card ^ once, 0)


@inlined
def _count_in(heap: Heap, cards: int) -> int:
    return popcount(heap[0] & cards) + popcount(heap[1] & cards)


@inlined
def _renamed(order: int, number: int) -> int:
    return order >> 4 * number & 15


@inlined
def _suit_order(hand: Heap, unseen: Heap, to_follow: int) -> int:
    """The suit to follow, then the longest in the hand, with an ace, and with fewest unseen."""

    def key(suit: int) -> int:
        cards = of_suit(suit)
        length = 32 * (suit == to_follow) + _count_in(hand, cards & ORDINARY)
        strength = 4 * length + _count_in(hand, cards & ACES)
        return (strength * 32 - _count_in(unseen, cards)) * 16 - suit

    return ranking((key(0), key(1), key(2), key(3)))


@inlined
def _rank_order(hand: Heap, unseen: Heap, top: int) -> int:
    """The top card's rank, those held in the suit to follow, and then the largest sets."""

    def key(rank: int) -> int:
        suits = hand[0] >> SUITS * rank & 15
        size = 32 * (rank == top) + 16 * (suits & 1) + _count_in(hand, of_rank(rank))
        return ((16 * size - suits) * 16 - _count_in(unseen, of_rank(rank))) * 16 - rank

    low = key(0), key(1), key(2), key(3), key(4), key(5)
    return ranking(low + (key(6), key(7), key(8), key(9), key(10))) | ACE << 4 * ACE  # noqa: RUF005


@inlined
def _with_suits(heap: Heap, suits: int) -> Heap:
    once = twice = 0
    for suit in range(SUITS):
        once |= (heap[0] >> suit & of_suit(0)) << _renamed(suits, suit)
        twice |= (heap[1] >> suit & of_suit(0)) << _renamed(suits, suit)
    return once, twice


@inlined
def _with_ranks(heap: Heap, ranks: int) -> Heap:
    return _set_with_ranks(heap[0], ranks), _set_with_ranks(heap[1], ranks) if heap[1] else 0


@inlined
def _set_with_ranks(cards: int, ranks: int) -> int:
    renamed = 0
    for rank in range(EIGHT):
        renamed |= (cards >> SUITS * rank & 15) << SUITS * _renamed(ranks, rank)
    return renamed
