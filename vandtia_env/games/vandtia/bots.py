"""Vändtia's scripted players.

`greedy` is the fixed yardstick: it sheds the lowest cards, and saves the special ones. `heuristic`
weighs what a move gives up against what the next player can answer. `staller` picks up the pile
whenever it may, and is otherwise `greedy`.
"""

from typing import NamedTuple

import numpy as np

from vandtia_env.engine.bits import lowest_bit
from vandtia_env.engine.jit import Struct, inlined, part
from vandtia_env.games.shared.house_rules import NO_RANK
from vandtia_env.games.shared.observations import best_move, chance_of_none, marked, weight_table
from vandtia_env.support.arrays import Int8s, Structs

from . import moves
from .cards import ACE, JOKER, MAX_COPIES, RANKS, SEVEN, TEN, TWO, copies, count, distinct, size
from .observation import (
    AT,
    FIRST_SEAT,
    OF_SEAT,
    SEAT_WIDTH,
    House,
    has_tail,
    house_of,
    seats_still_in,
    zone_at,
)
from .rules import BARRED, fits_on, wild_ranks

# `heuristic`'s columns: with and without a stock, for two players, for more, and for more of whom
# only the last loses.
# They were tuned together, and some overlap, so a single weight says little on its own.
# fmt: off
WEIGHTS = weight_table(
    # What a play gives up. Height runs from 0 for a 3 to 1 for an ace.
    height=(-3.8, -5.8, -1.8, -3.6, -2.1, -6.2),
    ace=(-0.8, -1.6, -1.8, -1.6, -2.6, -2.6),
    two=(-5, -5.7, -4.8, -3.8, -5.1, -2.6),
    ten=(-2.2, -3.2, -3, -3.3, -3.8, -4.8),
    reset=(-1.3, -3.4, -0.3, -2.4, -0.3, -2.4),          # A 7 with `sevens_reset`, or glass.
    extra_card=(1.8, 1.6, 2, 0.5, 2.7, 1),               # For each card after the first,
    extra_height=(-4.2, -2.8, -2.5, -0.7, -3, -2.4),     # and by its height,
    extra_wild=(-2.8, -4.8, -1.7, -2.4, -2.3, -1.8),     # or if it is wild: it fits on anything.
    splits_set=(-0.4, -0.7, -0.2, -3.6, -0.6, -4.5),
    last_wild=(-0.9, -2, -0.5, -4.3, -1, -3.7),          # No wild card is left to play from.
    empties=(-0.1, 4, 0.6, -0.2, 0.6, 0.3),              # The hand, or the face-up cards.
    stranded=(0, -5, 0, -4.2, 0, -4.2),                  # Only barred cards are left.
    # Going again
    four=(3.6, 5.3, 3.1, 1.7, 3.1, 2.2),
    burnt_burden=(0.8, -0.8, -3.4, -1, -3.7, -0.7),
    low_follow_up=(-0.4, 2.9, 1.7, 1.3, 2.1, 1.4),       # By how low a card can be shed next.
    clear_run=(-0.6, 0.4, 1.3, -0.4, 1.1, 0),            # The rest of them can go in this turn,
    winning_run=(0, 3.4, 0, 4, 0, 4.6),                  # and they are the player's last.
    # The next player's answer
    blocks=(1.7, 0.6, 0.1, -2.5, 0, -2.9),               # By the chance that they are stuck,
    blocks_burden=(0.1, 1.5, -2.3, 0.8, -1.9, 0.3),      # times the burden of the pile,
    blocks_leader=(-0.3, 1.4, -1.8, 2.7, -2.3, 1.7),     # times how near they are to going out,
    blocks_low=(-3.2, 1.7, 1.6, -0.2, 0.3, -1.2),        # times how low a card can lead next.
    draws_wild=(-0.2, 2.4, -1, -1.5, -2.8, -2.1),        # Only a wild card will do.
    answer_height=(1.4, 1.1, 0.2, -1.7, -1.5, -0.8),     # Of their lowest card that fits.
    offers_four=(-1.6, -1.6, 1.1, -0.4, 0.9, -1.6),
    lets_out=(0, -4, 0, -3, 0, -2),
    stuck=(-2.6, -1.2, -0.2, -1, -0.3, -1.4),            # By the chance of no reply to the answer,
    stuck_burden=(-1.9, -1.2, -4, -1, -3.4, -1.6),       # times the burden of the pile.
    best_left=(1.8, 3, 2.9, 0.9, 3.3, 2.2),              # The strength of the best card left.
    # With nothing that fits: `chance`, against 0 for `pickup`
    chance=(-2.3, 0, -1.1, 0, -1.1, 0),
    chance_fits=(2.5, 0, 2.1, 0, 2.1, 0),
    chance_burden=(1.2, 0, 0.1, 0, 0.1, 0),
    # Setting up, against 0 for `done`
    stack_own=(-0.1, 0, 4.2, 0, 4.2, 0),
    stack_own_strength=(1.6, 0, -4.4, 0, -4.4, 0),
    stack_other=(2.1, 0, 3.5, 0, 3.5, 0),
    stack_other_strength=(-2.9, 0, -4.2, 0, -4.2, 0),
    table_pair=(0.1, 0, 1.8, 0, 2.5, 0),                 # With `swap`, beside the card's strength.
)
# fmt: on

_LAST_RESORT = -1e6
_WILD_STRENGTH = 1.2


# `greedy`, and the staller


def _order(glass: int, seven: int) -> list[int]:
    special = [rank for rank in dict.fromkeys((glass, seven, TWO, JOKER, TEN)) if rank != NO_RANK]
    return [rank for rank in range(RANKS) if rank not in special] + special


_ORDERS = np.array(
    [[_order(glass, seven) for seven in (NO_RANK, SEVEN)] for glass in range(NO_RANK, TEN)]
)
"""The ranks in the order in which they are given up, by the glass card and `sevens_reset`."""


@inlined
def _choose_greedily(observation: Int8s, mask: Int8s, rng: Struct) -> int:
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


@inlined
def _stall(observation: Int8s, mask: Int8s, rng: Struct) -> int:
    return moves.PICKUP if mask[moves.PICKUP] else _choose_greedily(observation, mask, rng)


greedy = part(f"{__name__}.greedy", choose=_choose_greedily)
staller = part(f"{__name__}.staller", choose=_stall)


# `heuristic`


class _View(NamedTuple):
    """What matters in an observation. Cards are zones."""

    source: int
    """The cards to play from."""
    reserve: int
    """The face-up cards, while there is a hand."""
    held: int
    pile: int
    top: int
    run: int
    stock: int
    unseen: int
    house: House
    still_in: int
    wild: int
    """The filter for the ranks that fit on anything."""
    finishing: int
    """The filter for the ranks that a player may go out on."""
    next_shown: int
    """What is known of the cards that the next player plays from."""
    next_hidden: int
    """How many more of those there are."""
    next_held: int


@inlined
def _choose(observation: Int8s, mask: Int8s, rng: Struct) -> int:
    return _choose_by(WEIGHTS, observation, mask, rng)


@inlined
def _choose_by(weights: Structs, observation: Int8s, mask: Int8s, rng: Struct) -> int:
    view, kind = _look(observation), np.int64(observation[AT.players] > 2)
    if has_tail(observation) and observation[AT.reward]:
        kind = np.int64(2 if view.still_in > 2 else 0)
    return best_move(_score, view, weights[2 * kind + (view.stock == 0)], mask, rng)


@inlined
def _look(observation: Int8s) -> _View:
    house = house_of(observation)
    seats, still_in = seats_still_in(observation, house.reversed)
    at = FIRST_SEAT + SEAT_WIDTH * count(seats, 1)
    in_hand, face_up = observation[at + OF_SEAT.hand_size], zone_at(observation, at + OF_SEAT.up)
    shown = zone_at(observation, at + OF_SEAT.known) if in_hand else face_up
    hand, up = zone_at(observation, AT.hand), zone_at(observation, FIRST_SEAT + OF_SEAT.up)
    return _View(
        source=hand if hand else up,
        reserve=up if hand else 0,
        held=size(hand + up) + observation[FIRST_SEAT + OF_SEAT.down_size],
        pile=zone_at(observation, AT.pile),
        top=marked(observation, AT.top, RANKS),
        run=observation[AT.run],
        stock=observation[AT.stock_size],
        unseen=zone_at(observation, AT.unseen),
        house=house,
        still_in=still_in,
        wild=wild_ranks(house),
        finishing=~BARRED if observation[AT.no_special_finish] else -1,
        next_shown=shown,
        next_hidden=in_hand - size(shown) if in_hand else int(face_up == 0),
        next_held=in_hand + size(face_up) + observation[at + OF_SEAT.down_size],
    )


@inlined
def _score(view: _View, weight: Struct, move: int) -> float:
    if move < moves.CHANCE:
        rank, number = moves.played(move)
        return _play(view, weight, rank, number)
    if move == moves.CHANCE:
        fitting = view.unseen & fits_on(view.house.to_beat, view.house)
        fits = size(fitting) / max(size(view.unseen), 1)
        gain = weight.chance_fits + weight.chance_burden * _burden(view, view.pile)
        return _LAST_RESORT + weight.chance + fits * gain
    if move == moves.PICKUP:
        return _LAST_RESORT
    if move >= moves.PICKUP_WITH:
        return _LAST_RESORT - _strength(view, move - moves.PICKUP_WITH)
    if move >= moves.STACK:
        rank, steps = moves.stacked(move)
        if steps == 0:
            return weight.stack_own + weight.stack_own_strength * _strength(view, rank)
        return weight.stack_other + weight.stack_other_strength * _strength(view, rank)
    if move >= moves.TABLE:
        rank = move - moves.TABLE
        return 5 * _strength(view, rank) + weight.table_pair * (count(view.reserve, rank) > 0)
    return 0.0


@inlined
def _play(view: _View, weight: Struct, rank: int, number: int) -> float:
    played = copies(rank, number)
    left, held = view.source - played, view.held - number
    if held == 0 and view.stock == 0:
        return -_LAST_RESORT
    score = _giving_up(view, weight, rank, number)
    score += weight.splits_set * (count(left, rank) > 0) + weight.empties * (left == 0)
    score += weight.last_wild * (played & view.wild != 0 and left & view.wild == 0)

    if left == 0 and view.stock == 0:
        left = view.reserve
    is_all = size(left) == held and view.stock == 0
    is_stranded = is_all and left & view.finishing == 0
    score += weight.stranded * is_stranded
    run = number + view.run * (rank == view.top)
    burden = _burden(view, view.pile + played)
    if rank == TEN or run >= 4:
        score += weight.four * (rank != TEN) + weight.burnt_burden * burden
    elif not _goes_again(view, rank):
        return score + _being_answered(view, weight, rank, run, left, burden)
    is_clear = distinct(left & ~view.wild) <= 1 and not is_stranded
    score += is_clear * (weight.winning_run if is_all else weight.clear_run)
    return score + weight.low_follow_up * _lowness(view, left)


@inlined
def _goes_again(view: _View, rank: int) -> bool:
    if rank == view.house.skip_card:
        return view.still_in == 2
    return view.house.two_again and rank in (TWO, JOKER)


@inlined
def _giving_up(view: _View, weight: Struct, rank: int, number: int) -> float:
    if copies(rank, 1) & view.wild:
        first = weight.ten if rank == TEN else weight.two if rank in (TWO, JOKER) else weight.reset
        return first + (number - 1) * weight.extra_wild
    first = weight.height * _height(rank) + weight.ace * (rank == ACE)
    return first + (number - 1) * (weight.extra_card + weight.extra_height * _height(rank))


@inlined
def _being_answered(
    view: _View, weight: Struct, rank: int, run: int, left: int, burden: float
) -> float:
    """Expects the next player to answer with their lowest card that fits."""
    fits = fits_on(view.house.to_beat if rank == view.house.glass_card else rank, view.house)
    tried, unanswered = 0, 1.0
    answer_height = stuck = 0.0
    for answer in range(RANKS):
        if count(fits & ~view.wild, answer) and unanswered > 0:
            tried |= copies(answer, 15)
            chance = unanswered - _next_lacks(view, tried)
            unanswered -= chance
            answer_height += chance * _height(answer)
            stuck += chance * (left & fits_on(answer, view.house) == 0)
    blocks = _next_lacks(view, fits)
    pressure = weight.blocks + weight.blocks_burden * burden
    pressure += weight.blocks_leader * 3 / max(view.next_held, 1)
    pressure += weight.blocks_low * _lowness(view, left)
    is_last = view.next_held == size(view.next_shown) + view.next_hidden
    is_last = is_last and distinct(view.next_shown & ~view.wild) + view.next_hidden <= 1
    is_last = is_last and (view.next_hidden > 0 or view.next_shown & view.finishing != 0)
    offers_four = 1 - _next_lacks(view, copies(rank, 15)) if run == 3 else 0.0
    return (
        blocks * pressure
        + weight.draws_wild * (unanswered - blocks)
        + weight.answer_height * answer_height
        + weight.offers_four * max(offers_four, run + count(view.next_shown, rank) >= 4)
        + weight.lets_out * is_last * (1 - blocks)
        + stuck * (weight.stuck + weight.stuck_burden * burden)
        + weight.best_left * _best_strength(view, left)
    )


@inlined
def _next_lacks(view: _View, wanted: int) -> float:
    """The chance that the next player cannot play any of the `wanted` ranks."""
    if view.next_shown & wanted:
        return 0.0
    return chance_of_none(size(view.unseen & wanted), size(view.unseen), view.next_hidden)


@inlined
def _burden(view: _View, pile: int) -> float:
    """How bad it is to take a pile: each rank costs a turn, low ones most, and wild cards help."""
    burden = -0.5 * size(pile & view.wild)
    for rank in range(RANKS):
        burden += (count(pile & ~view.wild, rank) > 0) * (1.5 - _height(rank))
    return burden / 3


@inlined
def _height(rank: int) -> float:
    return (rank - 1) / (ACE - 1)


@inlined
def _strength(view: _View, rank: int) -> float:
    return _WILD_STRENGTH if count(view.wild, rank) else _height(rank)


@inlined
def _best_strength(view: _View, zone: int) -> float:
    best = 0.0
    for rank in range(RANKS):
        best = max(best, _strength(view, rank) * (count(zone, rank) > 0))
    return best


@inlined
def _lowness(view: _View, zone: int) -> float:
    plain = zone & ~view.wild
    return 1 - _height(lowest_bit(plain) // 4) if plain else 0.0


heuristic = part(f"{__name__}.heuristic", choose=_choose, choose_by=_choose_by, WEIGHTS=WEIGHTS)
