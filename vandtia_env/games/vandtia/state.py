"""The state of a game of Vändtia, and the ways in which cards move about in it."""

import numpy as np

from vandtia_env.games.common import MOST_PLAYERS, record, state_record
from vandtia_env.games.compiling import Record, inlined
from vandtia_env.games.vandtia.cards import MOST_CARDS, MOST_COPIES, TWO, copies, count
from vandtia_env.games.vandtia.options import HOUSE_RULES

PHASES = ("swap", "stack", "play")
SWAPPING, STACKING, PLAYING = range(len(PHASES))
THREE = 3
"""The cards dealt face down, face up and to the hand, and the hand that a player draws up to."""

_SEAT = record(
    ("hand", np.int64),  # A zone, like the next two.
    ("known", np.int64),  # The part of the hand that everybody has seen.
    ("up", np.int64),
    ("down", np.uint8, THREE),  # The last is flipped first.
    ("down_size", np.uint8),
    ("place", np.uint8),  # 1 for the first seat out, and 0 for one that is still in.
)

STATE = state_record(
    *((rule, np.bool_) for rule in HOUSE_RULES),
    ("out_count", np.uint8),
    ("stock_size", np.uint8),
    ("pile_size", np.uint8),
    ("top", np.uint8),  # TWO for an empty pile, since everything fits on both.
    ("run", np.uint8),  # How many cards of that rank lie together on top.
    ("pile", np.int64),  # A zone.
    ("live", np.int64),  # The zone of all cards that have not left the game.
    ("seats", _SEAT, MOST_PLAYERS),
    ("stock", np.uint8, MOST_CARDS),  # The last is drawn first.
    ("pile_order", np.uint8, MOST_CARDS + MOST_COPIES),  # From the bottom. No rule reads it.
)


@inlined
def from_stock(game: Record) -> int:
    game.stock_size -= 1
    return np.int64(game.stock[game.stock_size])  # type: ignore[return-value]


@inlined
def from_down(player: Record) -> int:
    player.down_size -= 1
    return np.int64(player.down[player.down_size])  # type: ignore[return-value]


@inlined
def from_hand(player: Record, rank: int, number: int) -> None:
    """Known copies leave first."""
    player.hand -= copies(rank, number)
    player.known -= copies(rank, min(number, count(player.known, rank)))


@inlined
def onto_pile(game: Record, rank: int, number: int) -> None:
    game.run = number + game.run * (game.top == rank)
    game.top = rank
    game.pile += copies(rank, number)
    bottom = game.pile_size
    for above in range(MOST_COPIES):  # Writing too many is one store; counting them is a branch.
        game.pile_order[bottom + above] = rank
    game.pile_size = bottom + number


@inlined
def clear_pile(game: Record) -> None:
    game.pile = game.pile_size = game.run = 0
    game.top = TWO


@inlined
def burn(game: Record) -> None:
    game.live -= game.pile
    clear_pile(game)


@inlined
def take_openly(player: Record, zone: int) -> None:
    player.hand += zone
    player.known += zone
