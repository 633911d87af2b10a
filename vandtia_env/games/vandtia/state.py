"""The state of a game of Vändtia, and the ways in which cards move about in it."""

import numpy as np
from numpy.typing import NDArray

from vandtia_env.engine.events import Log, add_card, emit
from vandtia_env.engine.jit import Struct, index, inlined
from vandtia_env.engine.state import MAX_PLAYERS, state_struct, struct

from . import moves
from .cards import MAX_CARDS, MAX_COPIES, TWO, copies, count
from .options import FLAGS_V1, HOUSE_RULES, RANK_OPTIONS

PHASES = ("swap", "stack", "play")
SWAPPING, STACKING, PLAYING = range(len(PHASES))
THREE = 3
"""The cards dealt face down, face up and to the hand, and the hand that a player draws up to."""

_SEAT = struct(
    ("hand", np.int64),  # A zone, like the next two.
    ("known", np.int64),  # The part of the hand that everybody has seen.
    ("up", np.int64),
    ("down", np.uint8, THREE),  # The last is flipped first.
    ("down_size", np.uint8),
    ("place", np.uint8),  # 1 for the first seat out, and 0 for one that is still in.
    ("stuck_on", np.uint8),  # What it last did not play on, or TWO. No rule reads it.
)

STATE = state_struct(
    *((rule, np.bool_) for rule in (*HOUSE_RULES, *FLAGS_V1, "loser_reward")),
    *((rule, np.int8) for rule in RANK_OPTIONS),
    ("shown_rules", np.int8, 2 + len(HOUSE_RULES)),  # As the observation has them, to copy at once.
    ("reversed", np.bool_),
    ("idle", np.uint8),  # Moves since the game last came nearer its end. No rule reads it.
    ("out_count", np.uint8),
    ("stock_size", np.uint8),
    ("pile_size", np.uint8),
    ("top", np.uint8),  # TWO for an empty pile, since everything fits on both.
    ("to_beat", np.uint8),  # The uppermost card that is not glass, or else TWO.
    ("run", np.uint8),  # How many cards of that rank lie together on top.
    ("pile", np.int64),  # A zone.
    ("live", np.int64),  # The zone of all cards that have not left the game.
    ("seats", _SEAT, MAX_PLAYERS),
    ("stock", np.uint8, MAX_CARDS + MAX_COPIES),  # The last is drawn first.
    ("pile_order", np.uint8, MAX_CARDS + MAX_COPIES),  # From the bottom. No rule reads it.
)


@inlined
def from_stock(game: Struct) -> int:
    game.stock_size -= 1
    game.idle = 0
    return np.int64(game.stock[game.stock_size])  # type: ignore[return-value]


@inlined
def from_down(game: Struct, player: Struct) -> int:
    player.down_size -= 1
    game.idle = 0
    return np.int64(player.down[player.down_size])  # type: ignore[return-value]


@inlined
def from_up(game: Struct, player: Struct, rank: int, number: int) -> None:
    player.up -= copies(rank, number)
    game.idle = 0


@inlined
def from_hand(player: Struct, rank: int, number: int) -> None:
    """Known copies leave first."""
    player.hand -= copies(rank, number)
    player.known -= copies(rank, min(number, count(player.known, rank)))


@inlined
def onto_pile(game: Struct, rank: int, number: int) -> None:
    game.run = number + game.run * (game.top == rank)
    game.top = rank
    game.to_beat = game.to_beat if rank == game.glass_card else rank
    game.pile += copies(rank, number)
    write_copies(game.pile_order, game.pile_size, rank)
    game.pile_size += number


@inlined
def write_copies(cards: NDArray[np.uint8], at: int, rank: int) -> None:
    """As many as there can be. Writing too many is one store, where counting them is a branch."""
    for above in range(MAX_COPIES):
        cards[index(at) + np.uint64(above)] = rank


@inlined
def clear_pile(game: Struct) -> None:
    game.pile = game.pile_size = game.run = 0
    game.top = game.to_beat = TWO


@inlined
def burn(game: Struct, log: Log) -> None:
    _log_pile(game, log, moves.BURN)
    game.live -= game.pile
    game.idle = 0
    clear_pile(game)


@inlined
def take_pile(game: Struct, player: Struct, log: Log) -> None:
    _log_pile(game, log, moves.TAKE)
    take_openly(player, game.pile)
    clear_pile(game)


@inlined
def take_openly(player: Struct, zone: int) -> None:
    player.hand += zone
    player.known += zone


@inlined
def note_stuck(game: Struct, player: Struct) -> None:
    """Everybody sees that a player with a hand makes some other move than a `play`."""
    player.stuck_on = game.to_beat if player.hand else player.stuck_on


@inlined
def _log_pile(game: Struct, log: Log, kind: int) -> None:
    emit(log, kind, game.turn, game.pile_size)
    for place in range(game.pile_size):
        add_card(log, game.pile_order[place])
