"""Vändåtta's scripted players.

`greedy` is the fixed yardstick: it plays whenever it can, ordinary cards first. `heuristic` weighs
the hand that a move leaves, and the suit that it leaves on top. It judges a hand by its ranks more
than by its cards, since all of one rank go in one turn. `hoarder` draws all that it may before it
plays as `greedy`, and `staller` plays a card only when it must.
"""

from typing import NamedTuple

import numpy as np

from vandtia_env.engine.bits import popcount
from vandtia_env.engine.jit import Struct, inlined, part
from vandtia_env.engine.rng import any_legal, below
from vandtia_env.engine.state import MAX_PLAYERS
from vandtia_env.games.shared.observations import best_move, chance_of_none, marked, weight_table
from vandtia_env.support.arrays import Int8s, Structs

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
    count,
    of_rank,
    of_suit,
    rank_of,
    suit_of,
)
from .observation import AT, FIRST_SEAT, OF_SEAT, SEAT_WIDTH, has_tail, steps_in_order

# `heuristic`'s columns: two players, calm and pressed, then more players, calm and pressed.
# A player is pressed when another has two cards or fewer.
# They were tuned together, and some overlap, so a single weight says little on its own.
# fmt: off
WEIGHTS = weight_table(
    # The hand that is left
    rank=(-2.5, -1.1, -1.9, -0.9),          # For each ordinary rank.
    card=(1.1, -0.2, 0.7, 0.1),             # For each ordinary card.
    one_rank=(3.5, -0.5, 1.4, 1.4),         # It can go in one turn.
    no_rank=(-3, -3, -0.6, -1.6),           # It has no card to go out on.
    suits=(-0.1, -0.3, 0.4, -0.4),          # For each suit that it can follow,
    suits_at_end=(5.4, 2.7, 1.7, 3.7),      # and by how few ranks are left.
    ace=(-0.5, -1.9, -2.9, -3),
    backed_ace=(-1.4, -0.8, 0.7, -1.8),     # For each ace with an ordinary card of its suit.
    eight=(4.6, -0.3, 1.8, 2),
    spare_eight=(-1.2, 1, 1.1, 0.4),        # For each eight after the first.
    eight_at_end=(0.2, -2.8, 0.8, 1.1),     # By how few ranks are left.
    penalty=(1.2, -1.3, 1.3, -1.6),         # For an eight or two aces, where points count.
    # The suit that is left to follow
    own_suit=(-2.4, -0.8, -0.1, 0.5),       # The hand can follow it,
    own_length=(9, 5, 1.5, 1.4),            # by its share of the hand's ranks.
    own_ace=(-3.5, -0.5, -0.2, -1.7),
    unseen_ace=(-1.3, -0.7, 0.1, 0.1),
    unseen_length=(-1.3, -5.3, 0.1, -1.9),
    blocks=(-1.6, 3.9, 2.2, 1.1),           # By the chance that the next player cannot follow,
    blocks_leader=(2.1, -1.7, 2, 0.3),      # times how near they are to going out.
    next_drew=(-1, 0, -0.3, 0),             # The next player has had to draw on it.
    leader_drew=(2.5, 1.6, 0.4, 1.5),       # So has the one with fewest cards.
    rank_unseen=(-0.9, -1.2, -0.2, -0.2),   # For each unseen card of the top card's rank.
    eight_holds=(-2.3, 2, -0.4, 1.9),       # An eight names a suit that the hand can follow.
    # An ace
    follow_up=(3.1, 0.1, 2, 1.8),           # An ordinary card can follow it,
    second_ace=(0.4, -0.8, -0.6, -0.1),     # or another ace,
    winning_ace=(1.3, 3, 1, 0.1),           # and the rest of the hand goes in this turn.
    early_ace=(0.4, 0.4, 0.9, 0.1),         # For each rank that is left.
    ace_on_leader=(-1.6, 0.7, -0.7, 2.8),   # By how near another player is to going out.
    dry_ace=(-2.8, -2.5, -2.6, -1.6),       # With no stock, it is soon drawn from the pile.
    # Drawing or passing by choice
    draw=(-5.2, -2.6, -4, -1.4),
    drawn=(0.4, 2.1, -2.2, -0.1),           # For each card drawn in this turn.
    draw_lead=(-0.7, -1.2, 0.7, -1.6),      # By how near another player is to going out.
    draw_ranks=(1, 1.2, -0.8, 0),           # For each rank in the hand.
    draw_match=(-1, 0.5, 0.6, -2.5),        # By the chance of a rank that the hand holds,
    draw_ace=(-1.9, 4.1, -0.9, -2.1),       # or of an ace.
    passing=(-2.7, -3.6, -1.4, -1.5),
)
# fmt: on

_FIRST_ACE = SUITS * ACE
_WINNING = 1e6
_PRESSING_HAND = 2


# `greedy`, and the stallers


@inlined
def _choose_greedily(observation: Int8s, mask: Int8s, rng: Struct) -> int:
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
def _longest_suit(observation: Int8s, rng: Struct) -> int:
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


@inlined
def _hoard(observation: Int8s, mask: Int8s, rng: Struct) -> int:
    return moves.DRAW if mask[moves.DRAW] else _choose_greedily(observation, mask, rng)


@inlined
def _stall(observation: Int8s, mask: Int8s, rng: Struct) -> int:
    for move in (moves.DRAW, moves.PASS, moves.DONE):
        if mask[move]:
            return move
    return _choose_greedily(observation, mask, rng)


greedy = part(f"{__name__}.greedy", choose=_choose_greedily)
hoarder = part(f"{__name__}.hoarder", choose=_hoard)
staller = part(f"{__name__}.staller", choose=_stall)


# `heuristic`


class _Heap(NamedTuple):
    once: int
    twice: int


class _View(NamedTuple):
    """What matters in an observation."""

    observation: Int8s
    hand: _Heap
    unseen: _Heap
    next_seat: int
    """Where the block of the next player starts."""
    leader: int
    """And that of the other seat with fewest cards."""
    threat: float
    """1 over the number of its cards."""
    points_count: bool


@inlined
def _choose(observation: Int8s, mask: Int8s, rng: Struct) -> int:
    return _choose_by(WEIGHTS, observation, mask, rng)


@inlined
def _choose_by(weights: Structs, observation: Int8s, mask: Int8s, rng: Struct) -> int:
    if mask[moves.LAPPEN]:
        return moves.LAPPEN
    view = _look(observation)
    is_pressed = observation[view.leader + OF_SEAT.hand_size] <= _PRESSING_HAND
    weight = weights[2 * (observation[AT.players] > 2) + is_pressed]
    return best_move(_score, view, weight, mask, rng)


@inlined
def _look(observation: Int8s) -> _View:
    held_once = held_twice = unseen_once = unseen_twice = 0
    for card in range(CARDS):
        held = observation[AT.hand + card]
        unseen = observation[AT.decks] - held - observation[AT.pile + card]
        held_once |= (held > 0) << card
        held_twice |= (held > 1) << card
        unseen_once |= (unseen > 0) << card
        unseen_twice |= (unseen > 1) << card
    leader = next_seat = FIRST_SEAT + SEAT_WIDTH * steps_in_order(observation, 1)
    for at in range(FIRST_SEAT + SEAT_WIDTH, FIRST_SEAT + SEAT_WIDTH * MAX_PLAYERS, SEAT_WIDTH):
        if 0 < observation[at + OF_SEAT.hand_size] < observation[leader + OF_SEAT.hand_size]:
            leader = at
    return _View(
        observation,
        _Heap(held_once, held_twice),
        _Heap(unseen_once, unseen_twice),
        next_seat,
        leader,
        threat=1 / max(observation[leader + OF_SEAT.hand_size], 1),
        points_count=observation[AT.points_reward] != 0 or observation[AT.deals] > 1,
    )


@inlined
def _score(view: _View, weight: Struct, move: int) -> float:
    observation, hand = view.observation, view.hand
    if move == moves.DONE:
        rank, suit = marked(observation, AT.top_rank, RANKS), marked(observation, AT.suit, SUITS)
        return _hand(view, weight, hand) + _leaving(view, weight, hand, rank, suit)
    if move >= moves.DRAW:
        return _hand(view, weight, hand) + _waiting(view, weight, move)

    card, suit = moves.played(move)
    rank = rank_of(card)
    left = _Heap(hand.once ^ (~hand.twice & 1 << card), hand.twice & ~(1 << card))
    if rank == ACE:
        return _hand(view, weight, left) + _ace(view, weight, left, suit)
    if rank == EIGHT:
        holds = weight.eight_holds * (left.once & ORDINARY & of_suit(suit) != 0)
        return _hand(view, weight, left) + _leaving(view, weight, left, rank, suit) + holds
    return _set(view, weight, left, rank, suit)


@inlined
def _set(view: _View, weight: Struct, left: _Heap, rank: int, suit: int) -> float:
    """An ordinary card, and then the rest of its rank, with the best suit last."""
    rest = left.once & of_rank(rank)
    after = _Heap(left.once & ~rest, left.twice & ~rest)
    if after.once == 0:
        return _WINNING
    best = -np.inf
    for last in range(SUITS):
        if rest & of_suit(last) or (rest == 0 and last == suit):
            best = max(best, _leaving(view, weight, after, rank, last))
    return _hand(view, weight, after) + best


@inlined
def _hand(view: _View, weight: Struct, hand: _Heap) -> float:
    ranks, aces, eights = _ranks_in(hand), count(hand, ACES), count(hand, EIGHTS)
    suits = backed_aces = 0
    for suit in range(SUITS):
        if hand.once & ORDINARY & of_suit(suit):
            suits += 1
            backed_aces += count(hand, ACES & of_suit(suit))
    nearness = 1 / max(ranks, 1)
    return (
        weight.rank * ranks
        + weight.card * count(hand, ORDINARY)
        + weight.one_rank * (ranks == 1)
        + weight.no_rank * (ranks == 0)
        + suits * (weight.suits + weight.suits_at_end * nearness)
        + weight.ace * aces
        + weight.backed_ace * backed_aces
        + eights * (weight.eight + weight.eight_at_end * nearness)
        + weight.spare_eight * max(eights - 1, 0)
        + weight.penalty * view.points_count * (eights + aces / 2)
    )


@inlined
def _leaving(view: _View, weight: Struct, hand: _Heap, rank: int, suit: int) -> float:
    """Passing the turn with this rank on top and this suit to follow."""
    observation, unseen = view.observation, view.unseen
    plain, ace = ORDINARY & of_suit(suit), ACES & of_suit(suit)
    next_cards = max(observation[view.next_seat + OF_SEAT.hand_size], 1)
    unseen_cards, by_suit = count(unseen, -1), count(unseen, plain)
    by_rank = count(unseen, ORDINARY & of_rank(rank) & ~plain)
    blocks = chance_of_none(by_suit, unseen_cards, _could_hold(view, view.next_seat, suit))
    blocks *= chance_of_none(by_rank, unseen_cards, next_cards)
    return (
        weight.own_suit * (hand.once & plain != 0)
        + weight.own_length * popcount(hand.once & plain) / max(_ranks_in(hand), 1)
        + weight.own_ace * (hand.once & ace != 0)
        + weight.unseen_ace * (unseen.once & ace != 0 and rank != EIGHT)
        + weight.unseen_length * SUITS * by_suit / max(unseen_cards, 1)
        + blocks * (weight.blocks + weight.blocks_leader / next_cards)
        + weight.next_drew * _lack(view, view.next_seat, suit)
        + weight.leader_drew * _lack(view, view.leader, suit)
        + weight.rank_unseen * by_rank
    )


@inlined
def _ace(view: _View, weight: Struct, left: _Heap, suit: int) -> float:
    ranks, has_follow_up = _ranks_in(left), left.once & ORDINARY & of_suit(suit) != 0
    can_finish = has_follow_up and left.once & ACES == 0
    for last in range(SUITS):
        if left.once & ACES & of_suit(last) and left.once & ORDINARY & of_suit(last):
            can_finish = True
    return (
        weight.follow_up * has_follow_up
        + weight.second_ace * (left.once & ACES != 0)
        + weight.winning_ace * (can_finish and ranks == 1 and left.once & EIGHTS == 0)
        + weight.early_ace * ranks
        + weight.ace_on_leader * view.threat
        + weight.dry_ace * (view.observation[AT.stock_size] == 0)
    )


@inlined
def _waiting(view: _View, weight: Struct, move: int) -> float:
    if move == moves.PASS:
        return weight.passing
    if has_tail(view.observation) and view.observation[AT.owed]:
        return -_WINNING
    unseen_cards = max(count(view.unseen, -1), 1)
    matches = count(view.unseen, 0b1111 * _held_ranks(view.hand))
    return (
        weight.draw
        + weight.drawn * view.observation[AT.drawn]
        + weight.draw_lead * view.threat
        + weight.draw_ranks * _ranks_in(view.hand)
        + weight.draw_match * matches / unseen_cards
        + weight.draw_ace * SUITS * count(view.unseen, ACES) / unseen_cards
    )


@inlined
def _could_hold(view: _View, at: int, suit: int) -> int:
    """How many of a seat's cards can be of this suit, if it drew only when it had to."""
    drew = view.observation[at + OF_SEAT.drew_on + suit]
    return view.observation[at + (OF_SEAT.since + suit if drew else OF_SEAT.hand_size)]


@inlined
def _lack(view: _View, at: int, suit: int) -> float:
    """The share of a seat's cards that cannot be of this suit."""
    return 1 - _could_hold(view, at, suit) / max(view.observation[at + OF_SEAT.hand_size], 1)


@inlined
def _held_ranks(hand: _Heap) -> int:
    """The club of each ordinary rank in the hand."""
    cards = hand.once & ORDINARY
    return (cards | cards >> 1 | cards >> 2 | cards >> 3) & of_suit(0)


@inlined
def _ranks_in(hand: _Heap) -> int:
    return popcount(_held_ranks(hand))


heuristic = part(f"{__name__}.heuristic", choose=_choose, choose_by=_choose_by, WEIGHTS=WEIGHTS)
