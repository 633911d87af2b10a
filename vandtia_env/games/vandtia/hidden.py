"""What a seat cannot see in Vändtia, for a critic or as a target."""

from vandtia_env.arrays import Int8s
from vandtia_env.engine.bits import write_bits, write_nibbles
from vandtia_env.engine.jit import Struct, index, inlined
from vandtia_env.engine.layout import Field, Layout
from vandtia_env.engine.state import MAX_PLAYERS, seat_after
from vandtia_env.games.shared.hidden_stock import write_stock
from vandtia_env.games.vandtia.cards import MAX_CARDS, MAX_COPIES, RANKS
from vandtia_env.games.vandtia.state import THREE

LAYOUT = Layout(
    table=[
        Field("players", 1, MAX_PLAYERS, "The number of players"),
        Field("stock", MAX_CARDS, RANKS, "Each card's index plus 1, the next first, and then 0"),
    ],
    seat=[
        Field("hand", RANKS, MAX_COPIES, "The part of the hand that the observer has not seen"),
        Field("down", THREE, RANKS, "The face-down cards, written as the stock is"),
    ],
)
_AT, _OF_SEAT, _FIRST_SEAT, _WIDTH = LAYOUT.table, LAYOUT.seat, LAYOUT.first_seat, LAYOUT.seat_width


@inlined
def observe(game: Struct, observer: int, out: Int8s) -> None:
    out[_AT.players] = game.players
    write_stock(game, out, _AT.stock, MAX_CARDS)
    for steps in range(MAX_PLAYERS):
        write_bits(out, _FIRST_SEAT + _WIDTH * steps, _WIDTH, 0, 0)
    for steps in range(game.players):
        player, at = game.seats[seat_after(game, observer, steps)], _FIRST_SEAT + _WIDTH * steps
        write_nibbles(out, at + _OF_SEAT.hand, (player.hand - player.known) * (steps > 0))
        for place in range(player.down_size):
            out[index(at + _OF_SEAT.down + place)] = player.down[player.down_size - 1 - place] + 1
