"""`features.py` as operations on whole arrays, for tracing into a graph.

A heap has a count for each card, by rank and then by suit. An *order* gives the new number of each
suit or rank.
"""

import numpy as np

from vandtia_env.engine.game import Game
from vandtia_env.games.shared import array_fields
from vandtia_env.games.shared.array_fields import SEATS, Array, first, total

from .cards import ACE, EIGHT, RANKS, SUITS
from .features import WATCHED
from .observation import LAYOUT_V1
from .options import RANK_OPTIONS

_SUIT, _ORDINARY = np.arange(SUITS), np.arange(ACE)


def encode(game: Game, seen: Array) -> tuple[Array, Array]:
    """The features, and each move's action, which means something only if the move is legal."""
    table = array_fields.table_fields(seen, LAYOUT_V1)
    hand = table.hand.reshape(-1, RANKS, SUITS)
    unseen = np.maximum(table.decks - table.hand - table.pile - table.gone, 0)
    held = np.maximum(unseen - table.recycled, 0) * (total(table.recycled) > 0)
    unseen, held = unseen.reshape(-1, RANKS, SUITS), held.reshape(-1, RANKS, SUITS)
    has_eight = hand[:, EIGHT] > 0

    suits = _suit_order(hand, unseen, first(table.suit))
    old_suits = _inverse(suits)[:, None]
    hand, unseen, held = (np.take_along_axis(x, old_suits, axis=2) for x in (hand, unseen, held))
    ordinary = _rank_order(hand[:, :ACE], unseen[:, :ACE], first(table.top_rank))
    ranks = array_fields.unchanged(ordinary, EIGHT)
    old_ranks = _inverse(ranks)[..., None]

    columns = vars(table) | _encode_seats(seen, table, old_suits)
    columns |= {
        "hand": np.take_along_axis(hand, old_ranks, axis=1),
        "unseen": np.take_along_axis(unseen, old_ranks, axis=1),
        "suit_lengths": hand[:, :ACE].sum(axis=1),
        "unseen_in_suit": unseen[:, :ACE].sum(axis=1),
        "ranks": total(hand[:, :ACE].any(axis=2)),
        "aces": total(hand[:, ACE]),
        "eights": total(hand[:, EIGHT]),
        "unseen_eights": total(unseen[:, EIGHT]),
        "on_ace": table.top_rank[:, ACE],
        "on_eight": table.top_rank[:, EIGHT],
        "in_more": table.phase[:, 1],
        "in_lappen": table.phase[:, 2],
        "deals_left": np.minimum(table.deals - table.deal - 1, 5),
    }
    if game.version:
        effects = array_fields.side_by_side(table, RANK_OPTIONS)
        has_effect = effects[..., None] - 1 == np.arange(RANKS)
        columns |= {
            "effect_ranks": effects[..., None] - 1 == old_ranks[:, None, :ACE, 0],
            "effects_held": total(has_effect * hand.sum(axis=2)[:, None]),
            "effects_unseen": total(has_effect * unseen.sum(axis=2)[:, None]),
            "draws_left": np.maximum(table.draws - table.drawn, 0),
            "face_points": table.points,
            "held": np.take_along_axis(held, old_ranks, axis=1),
            "held_eights": total(held[:, EIGHT]),
        }
    eights = EIGHT + has_eight.cumsum(axis=1) - has_eight
    plays = SUITS * np.concatenate([ranks, eights], axis=1)[..., None] + suits[:, None]
    actions = array_fields.unchanged(plays.reshape(-1, (EIGHT + SUITS) * SUITS), len(game.moves))
    return array_fields.joined(game, columns), actions


def _encode_seats(seen: Array, table: Array, old_suits: Array) -> dict[str, Array]:
    steps = array_fields.neighbours(table.players, table.reversed)[..., None]
    seats = array_fields.seat_fields(seen, LAYOUT_V1, steps)
    cards, score = seats.hand_size[..., 0], seats.score[..., 0] + 128 * seats.score[..., 1]
    is_other = (cards > 0) & (SEATS > 0)
    lack = seats.drew_on * np.maximum(4 - seats.since, 0)
    return {
        "hand_sizes": cards[:, :WATCHED],
        "other_hand_sizes": cards[:, WATCHED:],
        "least_hand_size": np.where(is_other, cards, 127).min(axis=1),
        "lappen": seats.lappen[:, :WATCHED],
        "at_most": np.take_along_axis(lack[:, :WATCHED], old_suits, axis=2),
        "lead": np.clip(64 + np.where(is_other, score, 2**21).min(axis=1) - score[:, 0], 0, 127),
    }


def _suit_order(hand: Array, unseen: Array, to_follow: Array) -> Array:
    length = 32 * (to_follow == _SUIT) + hand[:, :ACE].sum(axis=1)
    return _order(((4 * length + hand[:, ACE]) * 32 - unseen.sum(axis=1)) * 16 - _SUIT)


def _rank_order(hand: Array, unseen: Array, top: Array) -> Array:
    suits = ((hand > 0) * 2**_SUIT).sum(axis=2)
    size = 32 * (top == _ORDINARY) + 16 * (hand[..., 0] > 0) + hand.sum(axis=2)
    return _order(((16 * size - suits) * 16 - unseen.sum(axis=2)) * 16 - _ORDINARY)


def _order(keys: Array) -> Array:
    """From the highest key down."""
    return (keys[:, None] > keys[..., None]).sum(axis=2)


def _inverse(order: Array) -> Array:
    return (order[:, None] == np.arange(order.shape[1])[:, None]).argmax(axis=2)
