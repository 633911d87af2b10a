"""`features.py` as operations on whole arrays, for tracing into a graph.

A zone has a count for each rank along its last axis, and a filter has a flag for each.
"""

from typing import NamedTuple

import numpy as np

from vandtia_env.engine.game import Game
from vandtia_env.games.shared import array_fields
from vandtia_env.games.shared.array_fields import SEATS, Array, first, total

from . import moves
from .cards import JOKER, MAX_COPIES, RANKS, SEVEN, TWO
from .features import CERTAIN, SLOT_RANKS, SLOTS, WATCHED
from .observation import LAYOUT_V1
from .options import FLAGS_V1, HOUSE_RULES, RANK_OPTIONS
from .rules import WILD

_RANK = np.arange(RANKS)
_PLAYED_RANK, _PLAYED_BEFORE = np.divmod(np.arange(moves.CHANCE), MAX_COPIES)

Columns = dict[str, Array]


class _House(NamedTuple):
    wild: Array
    sevens_reset: Array
    low_card: Array

    def fits_on(self, card: Array) -> Array:
        resets = (card == JOKER) | (self.sevens_reset & (card == SEVEN))
        direction = np.where(card == self.low_card, -1, 1)
        return (direction * (_RANK - card) >= 0) | self.wild | resets


class _Seat(NamedTuple):
    source: Array
    hidden: Array
    reserve: Array
    steps: Array


def encode(game: Game, seen: Array) -> tuple[Array, Array]:
    """The features, and each move's action, which means something only if the move is legal."""
    table = array_fields.table_fields(seen, LAYOUT_V1)
    sevens_reset, top, unseen = table.sevens_reset > 0, first(table.top), table.unseen
    is_glass, is_reset = table.glass_card - 1 == _RANK, sevens_reset & (_RANK == SEVEN)
    wild = np.isin(_RANK, WILD) | is_reset | is_glass
    house = _House(wild, sevens_reset, table.low_card - 1)
    to_beat = np.where(top == table.glass_card - 1, np.maximum(table.beneath - 1, TWO), top)
    fits = house.fits_on(to_beat)
    watched, of_seats = _encode_seats(seen, table, wild[:, None])
    me, after = (_Seat(*(part[:, place] for part in watched)) for place in range(2))
    columns = vars(table) | of_seats
    columns |= {
        "source": me.source,
        "reserve": me.reserve,
        "next_source": after.source,
        "next_reserve": after.reserve,
        "top": to_beat * total((to_beat == _RANK) & ~wild),
        "pile_ranks": _distinct(table.pile * ~wild),
        "chance_fits": CERTAIN * total(unseen * fits) // np.maximum(total(unseen), 1),
        "too_low": _distinct(me.source * ~fits),
        "wilds": total(me.source * wild),
        "phase": table.phase[:, :2],
        "rules": array_fields.side_by_side(table, HOUSE_RULES),
    }

    plain = me.source * ~wild
    in_slot = (plain > 0) & fits
    below = in_slot.cumsum(axis=1) - in_slot
    slot = np.where(below == total(in_slot) - 1, 1, below + 1) * (in_slot & (below > 0))
    chosen = in_slot[:, None] & (slot[:, None] == np.arange(SLOTS)[:, None])
    zones = plain, table.run * (top == _RANK), unseen, after.source, after.hidden
    columns |= _encode_slots(chosen, _House(*_each(house)), *_each(zones))
    if game.version:
        columns |= _encode_tail(table, columns["slot_rank"][..., 0], me, after, to_beat)

    of_glass = np.where(sevens_reset, SLOT_RANKS[-2], SLOT_RANKS[-1])
    of_wilds = np.where(is_glass, of_glass, np.where(is_reset, SLOT_RANKS[-1], _RANK))
    of_slots = np.take_along_axis(0 * top + SLOT_RANKS, slot, axis=1)
    renamed = np.where(wild, of_wilds, of_slots)[:, _PLAYED_RANK]
    number, held = _PLAYED_BEFORE + 1, plain[:, _PLAYED_RANK]
    plays = MAX_COPIES * renamed + np.where(held == number, 0, _PLAYED_BEFORE + (held > number))
    return array_fields.joined(game, columns), array_fields.unchanged(plays, len(game.moves))


def _encode_seats(seen: Array, table: Array, wild: Array) -> tuple[_Seat, Columns]:
    seats = array_fields.seat_fields(seen, LAYOUT_V1)
    is_in = (table.players > SEATS) & ((seats.place[..., 0] == 0) | (SEATS == 0))
    players = total(is_in)
    held = (seats.hand_size + total(seats.up) + seats.down_size)[..., 0]
    least = np.where(is_in & (SEATS > 0), held, 127).min(axis=1)

    wanted = array_fields.neighbours(players, table.reversed)[:, :WATCHED, None]
    steps = first(is_in[:, None] & (is_in.cumsum(axis=1)[:, None] - 1 == wanted))
    seats = array_fields.seat_fields(seen, LAYOUT_V1, steps)
    has_hand, shown = seats.hand_size > 0, np.where(steps > 0, seats.known, table.hand[:, None])
    watched = _Seat(
        np.where(has_hand, shown, seats.up),
        np.where(has_hand, seats.hand_size - total(shown), total(seats.up) == 0),
        seats.up * has_hand,
        steps,
    )
    plain = watched.source * ~wild
    by_seat = {
        "hand_size": seats.hand_size,
        "hidden": seats.hand_size - total(seats.known),
        "up_size": total(seats.up),
        "down_size": seats.down_size,
        "turns": _distinct(plain) + _distinct(watched.reserve * ~wild),
        "lowest": first(plain > 0),
        "highest": ((plain > 0) * _RANK).max(axis=-1, keepdims=True),
        "known_wilds": total(watched.source * wild),
    }
    is_there = players > SEATS[:WATCHED]
    columns = {name: values[..., 0] * is_there for name, values in by_seat.items()}
    for name in ("hand_size", "turns"):
        columns[name], columns[f"other_{name}"] = columns[name][:, :2], columns[name][:, 2:]
    return watched, columns | {"players": players, "least_held": least}


def _encode_slots(
    chosen: Array, house: _House, plain: Array, run: Array, unseen: Array, *after: Array
) -> Columns:
    """`chosen` has a filter for each slot's rank. `after` is the next one's source and hidden."""
    rank, (shown, _) = first(chosen), after
    answers = house.fits_on(rank)
    answer = first((shown > 0) & answers & ~house.wild)
    higher = plain * (~chosen & house.fits_on(answer))
    columns = {
        "slot_rank": rank,
        "slot_size": total(plain * chosen),
        "slot_run": np.clip(total((plain + run) * chosen) - 2, 0, 2),
        "slot_blocks": _lacks(answers, unseen, *after),
        "slot_draws_wild": _lacks(answers & ~house.wild, unseen, *after),
        "slot_answer": answer,
        "slot_outplayed": (answer > 0) & (total(higher) == 0),
        "slot_copies": total(shown * chosen),
    }
    is_filled = total(chosen)
    return {name: values * is_filled for name, values in columns.items()}


def _encode_tail(table: Array, slots: Array, me: _Seat, after: _Seat, to_beat: Array) -> Columns:
    effects = array_fields.side_by_side(table, RANK_OPTIONS)
    has_effect = effects[..., None] - 1 == _RANK
    return {
        "flags": array_fields.side_by_side(table, (*FLAGS_V1, "reward")),
        "effect_ranks": effects,
        "effects_held": total(has_effect * me.source[:, None]),
        "effects_next": total(has_effect * after.source[:, None]),
        "slot_is_low": slots == table.low_card - 1,
        "slot_skips": slots == table.skip_card - 1,
        "slot_reverses": slots == table.reverse_card - 1,
        "on_low": to_beat == table.low_card - 1,
        "next_stuck_on": np.take_along_axis(table.stuck_on, after.steps, axis=1),
    }


def _each(parts: tuple[Array, ...]) -> list[Array]:
    """The same for each slot."""
    return [part[:, None] for part in parts]


def _distinct(zone: Array) -> Array:
    return total(zone > 0)


def _lacks(wanted: Array, unseen: Array, shown: Array, hidden: Array) -> Array:
    """The factors lie along the second axis, so that they are multiplied in their order."""
    longest = hidden.reshape(-1).max(axis=0) + 1
    drawn, cards = np.arange(longest, like=hidden).reshape(1, -1, 1), total(unseen)
    others = cards - total(unseen * wanted).reshape(-1, 1, SLOTS)
    factors = np.maximum(others - drawn, 0) / np.maximum(cards - drawn, 1)
    chance = np.where(np.minimum(hidden, cards) > drawn, factors, 1).prod(axis=1)[..., None]
    return (CERTAIN * chance + 0.5).astype(np.int64) * (total(shown * wanted) == 0)
