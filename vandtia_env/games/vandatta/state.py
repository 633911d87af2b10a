"""The state of a game of Vändåtta, and the ways in which cards move about in it."""

import numpy as np

from vandtia_env.engine.events import CARDS_PRIVATE, Log, add_card, emit
from vandtia_env.engine.jit import Struct, inlined
from vandtia_env.engine.rng import shuffle
from vandtia_env.engine.state import MAX_PLAYERS, state_struct, struct

from . import moves
from .cards import CARDS, HEAP, MAX_CARDS, SUITS, add, empty, remove, suit_of
from .options import RANK_OPTIONS

PHASES = ("play", "more", "lappen")
PLAYING, MORE, CALLING = range(len(PHASES))
MAX_SCORE = 1_000_000

_SEAT = struct(
    ("hand", HEAP),
    ("score", np.int32),
    # For each suit: whether the seat has drawn with that suit to follow in this deal, and if so
    # how many of its cards have come since. Everybody can count these; no rule reads them.
    ("drew_on", np.uint8, SUITS),
    ("since", np.uint8, SUITS),
    ("hand_size", np.uint8),
    ("fewest", np.uint8),  # Its smallest hand in this deal. No rule reads it.
    ("lappen", np.bool_),
)

STATE = state_struct(
    ("manual_lappen", np.bool_),
    ("points_reward", np.bool_),
    ("face_points", np.bool_),
    ("free_draw", np.bool_),
    ("eight_on_eight", np.bool_),
    ("hand_size", np.uint8),
    ("draws", np.uint8),
    *((rule, np.int8) for rule in RANK_OPTIONS),
    ("reversed", np.bool_),
    ("owed", np.uint8),
    ("idle", np.uint8),  # Turns since a hand was at a new smallest. No rule reads it.
    ("deals", np.uint8),
    ("deal", np.uint8),
    ("drawn", np.uint8),
    ("stock_size", np.uint8),
    ("pile_size", np.uint8),
    ("top", np.uint8),
    ("suit", np.uint8),  # The suit to follow: the top card's, or the one named with an eight.
    ("pile", HEAP),
    ("gone", HEAP),  # Cards that a position left out. They are back for the next deal.
    ("seats", _SEAT, MAX_PLAYERS),
    ("recycled", HEAP),  # The cards of the last reshuffle. No rule reads it.
    ("penalties", np.int16, MAX_PLAYERS),  # From the deal that has just ended, until they are paid.
    ("stock", np.uint8, MAX_CARDS + 2),  # The last is drawn first.
    ("pile_order", np.uint8, MAX_CARDS + 2),  # From the bottom.
)


@inlined
def from_stock(game: Struct) -> int:
    game.stock_size -= 1
    return np.int64(game.stock[game.stock_size])  # type: ignore[return-value]


@inlined
def onto_pile(game: Struct, card: int, suit: int) -> None:
    add(game.pile, card)
    game.pile_order[game.pile_size] = game.top = card
    game.pile_size += 1
    game.suit = suit


@inlined
def start_pile(game: Struct, card: int, suit: int) -> None:
    empty(game.pile)
    game.pile_size = 0
    onto_pile(game, card, suit)


@inlined
def can_draw(game: Struct) -> bool:
    return game.stock_size + game.pile_size > 1


@inlined
def draw(game: Struct, seat: int, log: Log) -> None:
    """Give the seat a card, from a reshuffled pile if need be. With none there, do nothing."""
    if game.stock_size == 0:
        if not can_draw(game):
            return
        _reshuffle(game)
        emit(log, moves.RESHUFFLE, seat, game.stock_size)
    player, card = game.seats[seat], from_stock(game)
    emit(log, moves.DREW, seat, 1, card, CARDS_PRIVATE)
    add(player.hand, card)
    player.hand_size += 1
    player.lappen = False
    for suit in range(SUITS):
        player.since[suit] += player.drew_on[suit]


@inlined
def _reshuffle(game: Struct) -> None:
    game.stock_size = game.pile_size - 1
    for index in range(game.stock_size):
        game.stock[index] = game.pile_order[index]
    shuffle(game, game.stock, game.stock_size)
    game.recycled.once, game.recycled.twice = game.pile.once, game.pile.twice
    remove(game.recycled, game.top)
    start_pile(game, game.top, game.suit)


@inlined
def from_hand(game: Struct, player: Struct, card: int) -> None:
    remove(player.hand, card)
    player.hand_size -= 1
    game.idle *= player.hand_size >= player.fewest
    player.fewest = min(player.fewest, player.hand_size)
    player.since[suit_of(card)] -= player.since[suit_of(card)] > 0
    for suit in range(SUITS):
        player.since[suit] = min(player.since[suit], player.hand_size)


@inlined
def note_lack(player: Struct, suit: int) -> None:
    """Everybody sees that the player draws or passes with `suit` to follow."""
    player.drew_on[suit] = True
    player.since[suit] = 0


@inlined
def log_hand(log: Log, player: Struct) -> None:
    """Add the player's cards to the last event."""
    for card in range(CARDS):
        for _ in range((player.hand.once >> card & 1) + (player.hand.twice >> card & 1)):
            add_card(log, card)
