"""The state of a game of Vändåtta, and the ways in which cards move about in it."""

import numpy as np

from vandtia_env.engine.jit import Struct, inlined
from vandtia_env.engine.rng import shuffle
from vandtia_env.engine.state import MAX_PLAYERS, state_struct, struct
from vandtia_env.games.vandatta.cards import HEAP, MAX_CARDS, SUITS, add, empty, remove, suit_of

PHASES = ("play", "more", "lappen")
PLAYING, MORE, CALLING = range(len(PHASES))
MAX_DRAWS = 3
MAX_SCORE = 1_000_000

_SEAT = struct(
    ("hand", HEAP),
    ("score", np.int32),
    # For each suit: whether the seat has drawn with that suit to follow in this deal, and if so
    # how many of its cards have come since. Everybody can count these; no rule reads them.
    ("drew_on", np.uint8, SUITS),
    ("since", np.uint8, SUITS),
    ("hand_size", np.uint8),
    ("lappen", np.bool_),
    ("penalty", np.uint8),  # From the deal that has just ended, until it is paid.
)

STATE = state_struct(
    ("manual_lappen", np.bool_),
    ("points_reward", np.bool_),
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
    ("stock", np.uint8, MAX_CARDS),  # The last is drawn first.
    ("pile_order", np.uint8, MAX_CARDS),  # From the bottom.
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
def draw(game: Struct, player: Struct) -> None:
    """Give the player a card, from a reshuffled pile if need be. With none there, do nothing."""
    if game.stock_size == 0:
        if not can_draw(game):
            return
        game.stock_size = game.pile_size - 1
        for index in range(game.stock_size):
            game.stock[index] = game.pile_order[index]
        shuffle(game, game.stock, game.stock_size)
        start_pile(game, game.top, game.suit)
    add(player.hand, from_stock(game))
    player.hand_size += 1
    player.lappen = False
    for suit in range(SUITS):
        player.since[suit] += player.drew_on[suit]


@inlined
def from_hand(player: Struct, card: int) -> None:
    remove(player.hand, card)
    player.hand_size -= 1
    player.since[suit_of(card)] -= player.since[suit_of(card)] > 0
    for suit in range(SUITS):
        player.since[suit] = min(player.since[suit], player.hand_size)


@inlined
def note_lack(player: Struct, suit: int) -> None:
    """Everybody sees that the player draws or passes with `suit` to follow."""
    player.drew_on[suit] = True
    player.since[suit] = 0
