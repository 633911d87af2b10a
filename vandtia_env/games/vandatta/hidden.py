"""What a seat cannot see in Vändåtta, for a critic or as a target."""

from vandtia_env.arrays import Int8s
from vandtia_env.engine.bits import write_bits
from vandtia_env.engine.jit import Struct, inlined
from vandtia_env.engine.layout import Field, Layout
from vandtia_env.engine.state import MAX_PLAYERS, seat_after
from vandtia_env.games.shared.hidden_stock import write_stock
from vandtia_env.games.vandatta.cards import CARDS, MAX_CARDS

LAYOUT = Layout(
    table=[
        Field("players", 1, MAX_PLAYERS, "The number of players"),
        Field("stock", MAX_CARDS, CARDS, "Each card's index plus 1, the next first, and then 0"),
    ],
    seat=[Field("hand", CARDS, 2, "The hand; all 0 for the observer, who sees its own")],
)
_AT, _FIRST_SEAT = LAYOUT.table, LAYOUT.first_seat


@inlined
def observe(game: Struct, observer: int, out: Int8s) -> None:
    out[_AT.players] = game.players
    write_stock(game, out, _AT.stock, MAX_CARDS)
    for steps in range(MAX_PLAYERS):
        write_bits(out, _FIRST_SEAT + CARDS * steps, CARDS, 0, 0)
    for steps in range(1, game.players):
        hand = game.seats[seat_after(game, observer, steps)].hand
        write_bits(out, _FIRST_SEAT + CARDS * steps, CARDS, hand.once, hand.twice)
