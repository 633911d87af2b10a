"""What our networks read in Vändtia. Checkpoints depend on every detail, so it never changes.

A card's worth depends on its place among the choices more than on its rank. So the plain ranks
that fit are put in *slots*: the lowest, the highest, the second lowest, and so on upwards. Each
slot is described by what playing it would do, and its first output plays the whole set.

They follow the rules that an observation of either version shows.
"""

from typing import NamedTuple

import numpy as np

from vandtia_env.engine.bits import highest_bit, lowest_bit, write_nibbles
from vandtia_env.engine.contract import Renaming
from vandtia_env.engine.jit import index, inlined
from vandtia_env.engine.layout import Field, Layout
from vandtia_env.games.shared.observations import chance_of_none, marked, neighbour
from vandtia_env.support.arrays import Int8s

from . import moves
from .cards import JOKER, RANKS, SEVEN, TEN, TWO, copies, count, distinct, size
from .observation import AT, FIRST_SEAT, OF_SEAT, SEAT_WIDTH, house_of, seats_still_in, zone_at
from .options import FLAGS_V1, HOUSE_RULES, RANK_OPTIONS
from .rules import WILD, fits_on, wild_ranks

SLOTS = 4
WATCHED = 4
CERTAIN = 16
_RULE_COUNT = len(HOUSE_RULES)
SLOT_RANKS = np.array([rank for rank in range(RANKS) if rank not in WILD])
"""The rank whose `play` outputs each slot takes over. A resetting 7 has the last, and glass the
last that is left."""
_LAST_SLOT = len(SLOT_RANKS) - 1
_FLAGS, _EFFECTS = len(FLAGS_V1) + 1, len(RANK_OPTIONS)

LAYOUT = Layout(
    [
        Field("source", RANKS, 15, "The cards that the player plays from", steps=1),
        Field("reserve", RANKS, 15, "Its face-up cards, while it has a hand", steps=1),
        Field("pile", RANKS, 15, "", steps=1),
        Field("unseen", RANKS, 15, ""),
        Field("next_source", RANKS, 15, "What the next one is known to play from", steps=1),
        Field("next_reserve", RANKS, 15, ""),
        Field("top", 1, 15, ""),
        Field("run", 1, 127, "", steps=2),
        Field("pile_size", 1, 127, "", steps=2),
        Field("pile_ranks", 1, 15, "Plain ranks in the pile"),
        Field("stock_size", 1, 127, "", steps=2),
        Field("chance_fits", 1, CERTAIN, "The probability that an unseen card fits"),
        Field("too_low", 1, 15, "Ranks to play from that do not fit", steps=1),
        Field("wilds", 1, 127, "Cards to play from that fit on anything", steps=2),
        Field("phase", 2, 1, "`swap`, `stack`"),
        Field("players", 1, 127, "Still in", steps=4),
        Field("decks", 1, 127, ""),
        Field("rules", _RULE_COUNT, 1, ""),
        Field("slot_rank", SLOTS, 15, "0 for an empty slot"),
        Field("slot_size", SLOTS, 15, "", steps=2),
        Field("slot_run", SLOTS, 15, "How many would lie together on top, from 3 up", steps=1),
        Field("slot_blocks", SLOTS, CERTAIN, "The probability that the next player has no answer"),
        Field("slot_draws_wild", SLOTS, CERTAIN, "The probability that it has no plain answer"),
        Field("slot_answer", SLOTS, 15, "Its lowest known plain answer"),
        Field("slot_outplayed", SLOTS, 1, "Whether the player is left no plain card for that"),
        Field("slot_copies", SLOTS, 15, "The next player's known copies"),
        # By `neighbour`, among the seats that are still in.
        Field("hand_size", 2, 127, "", steps=4),
        Field("other_hand_size", WATCHED - 2, 127, "", steps=1),
        Field("hidden", WATCHED, 127, "Hand cards that are not known to all"),
        Field("up_size", WATCHED, 127, ""),
        Field("down_size", WATCHED, 127, ""),
        Field("turns", 2, 127, "The plain ranks that it is known to have to play", steps=2),
        Field("other_turns", WATCHED - 2, 127, ""),
        Field("lowest", WATCHED, 15, "Of the plain cards that it is known to play from"),
        Field("highest", WATCHED, 15, ""),
        Field("known_wilds", WATCHED, 127, ""),
        Field("least_held", 1, 127, "Of the other players", steps=3),
    ],
)
LAYOUT_V1 = LAYOUT.extended(
    [
        Field("flags", _FLAGS, 1, "From `two_again` to `reward`, as in the observation"),
        Field("effect_ranks", _EFFECTS, 15, "The low, glass, skip and reverse cards", steps=1),
        Field("effects_held", _EFFECTS, 15, "How many of each the player plays from", steps=1),
        Field("effects_next", _EFFECTS, 15, "And the next player is known to"),
        Field("slot_is_low", SLOTS, 1, ""),
        Field("slot_skips", SLOTS, 1, ""),
        Field("slot_reverses", SLOTS, 1, ""),
        Field("on_low", 1, 1, "The card to beat is the low card"),
        Field("idle", 1, 127, "", steps=2),
        Field("next_stuck_on", 1, 15, "", steps=1),
    ]
)
TO = LAYOUT_V1.table


class _Seat(NamedTuple):
    """Cards are zones."""

    source: int
    hidden: int
    """How many more cards it plays from, which the observer cannot see."""
    reserve: int


@inlined
def encode(seen: Int8s, out: Int8s) -> Renaming:
    house, top = house_of(seen), marked(seen, AT.top, RANKS)
    wild, fits = wild_ranks(house), fits_on(house.to_beat, house)
    pile, unseen = zone_at(seen, AT.pile), zone_at(seen, AT.unseen)
    still_in, players = seats_still_in(seen, house.reversed)
    me, after = _seat(seen, 0), _seat(seen, count(still_in, 1))

    write_nibbles(out, TO.source, me.source)
    write_nibbles(out, TO.reserve, me.reserve)
    write_nibbles(out, TO.pile, pile)
    write_nibbles(out, TO.unseen, unseen)
    write_nibbles(out, TO.next_source, after.source)
    write_nibbles(out, TO.next_reserve, after.reserve)
    out[TO.top] = 0 if count(wild, house.to_beat) else house.to_beat
    out[TO.run], out[TO.pile_size] = seen[AT.run], seen[AT.pile_size]
    out[TO.pile_ranks], out[TO.stock_size] = distinct(pile & ~wild), seen[AT.stock_size]
    out[TO.chance_fits] = CERTAIN * size(unseen & fits) // max(size(unseen), 1)
    out[TO.too_low], out[TO.wilds] = distinct(me.source & ~fits), size(me.source & wild)
    out[TO.phase], out[TO.phase + 1] = seen[AT.phase], seen[AT.phase + 1]
    out[TO.players], out[TO.decks] = players, seen[AT.decks]
    for rule in range(_RULE_COUNT):
        out[TO.rules + rule] = seen[AT.stacking + rule]
    _encode_seats(seen, out, still_in, players, wild)

    for column in range(TO.slot_rank, TO.hand_size):
        out[column] = 0
    left, slot = me.source & fits & ~wild, 0
    renamed = copies(TEN, TEN) + copies(JOKER, JOKER)
    renamed += copies(SEVEN, SLOT_RANKS[_LAST_SLOT]) if house.sevens_reset else 0
    if house.glass_card > TWO:
        renamed |= copies(house.glass_card, SLOT_RANKS[_LAST_SLOT - house.sevens_reset])
    while left:
        rank = (highest_bit(left) if slot == 1 else lowest_bit(left)) // 4
        left &= ~copies(rank, 15)
        renamed += copies(rank, SLOT_RANKS[slot])
        if slot < SLOTS:
            number, answers = count(me.source, rank), fits_on(rank, house)
            answer = _lowest(after.source & answers & ~wild)
            higher = me.source & ~copies(rank, 15) & fits_on(answer, house) & ~wild
            out[TO.slot_rank + slot], out[TO.slot_size + slot] = rank, number
            out[TO.slot_run + slot] = min(max(number + seen[AT.run] * (rank == top) - 2, 0), 2)
            out[TO.slot_blocks + slot] = _lacks(after, answers, unseen)
            out[TO.slot_draws_wild + slot] = _lacks(after, answers & ~wild, unseen)
            out[TO.slot_answer + slot] = answer
            out[TO.slot_outplayed + slot] = answer > 0 and higher == 0
            out[TO.slot_copies + slot] = count(after.source, rank)
        slot += 1
    return renamed, me.source & ~wild


@inlined
def encode_v1(seen: Int8s, out: Int8s) -> Renaming:
    renaming, house = encode(seen, out), house_of(seen)
    for flag in range(_FLAGS):
        out[TO.flags + flag] = seen[AT.two_again + flag]
    for effect in range(_EFFECTS):
        rank = min(max(seen[AT.low_card + effect], 0), RANKS)
        out[TO.effect_ranks + effect] = rank
        out[TO.effects_held + effect] = out[index(TO.source + rank - 1)] if rank else 0
        out[TO.effects_next + effect] = out[index(TO.next_source + rank - 1)] if rank else 0
    for slot in range(SLOTS):
        rank = out[TO.slot_rank + slot]
        out[TO.slot_is_low + slot] = rank == house.low_card
        out[TO.slot_skips + slot] = rank == house.skip_card
        out[TO.slot_reverses + slot] = rank == house.reverse_card
    out[TO.on_low] = house.to_beat == house.low_card
    out[TO.idle] = seen[AT.idle]
    still_in, _ = seats_still_in(seen, house.reversed)
    out[TO.next_stuck_on] = seen[AT.stuck_on + count(still_in, 1)]
    return renaming


@inlined
def output_of(renaming: Renaming, move: int) -> int:
    """A slot's outputs are for its whole set, and then for one card, two cards and so on."""
    if move >= moves.CHANCE:
        return move
    (renamed, plain), (rank, number) = renaming, moves.played(move)
    held = count(plain, rank)
    return moves.play_move(count(renamed, rank), 1 if number == held else number + (number < held))


@inlined
def _seat(seen: Int8s, steps: int) -> _Seat:
    at = index(FIRST_SEAT + SEAT_WIDTH * steps)
    in_hand, up = seen[at + OF_SEAT.hand_size], zone_at(seen, at + OF_SEAT.up)
    if not in_hand:
        return _Seat(up, int(up == 0), 0)
    shown = zone_at(seen, at + OF_SEAT.known) if steps else zone_at(seen, AT.hand)
    return _Seat(shown, in_hand - size(shown), up)


@inlined
def _encode_seats(seen: Int8s, out: Int8s, still_in: int, players: int, wild: int) -> None:
    for column in range(TO.hand_size, TO.least_held):
        out[column] = 0
    least = 127
    for place in range(players):
        steps = count(still_in, neighbour(place, players))
        at = index(FIRST_SEAT + SEAT_WIDTH * steps)
        in_hand, face_down = seen[at + OF_SEAT.hand_size], seen[at + OF_SEAT.down_size]
        face_up = size(zone_at(seen, at + OF_SEAT.up))
        if place:
            least = min(least, in_hand + face_up + face_down)
        if place < WATCHED:
            source, _, reserve = _seat(seen, steps)
            out[TO.hand_size + place] = in_hand
            out[TO.hidden + place] = in_hand - size(zone_at(seen, at + OF_SEAT.known))
            out[TO.up_size + place], out[TO.down_size + place] = face_up, face_down
            out[TO.turns + place] = distinct(source & ~wild) + distinct(reserve & ~wild)
            out[TO.lowest + place] = _lowest(source & ~wild)
            out[TO.highest + place] = highest_bit(source & ~wild | 1) // 4
            out[TO.known_wilds + place] = size(source & wild)
    out[TO.least_held] = least


@inlined
def _lowest(zone: int) -> int:
    return lowest_bit(zone) // 4 if zone else 0


@inlined
def _lacks(seat: _Seat, wanted: int, unseen: int) -> int:
    """The probability that a seat cannot play any of the `wanted` ranks."""
    if seat.source & wanted:
        return 0
    return int(CERTAIN * chance_of_none(size(unseen & wanted), size(unseen), seat.hidden) + 0.5)
