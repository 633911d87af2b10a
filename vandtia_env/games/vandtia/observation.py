"""What a seat knows in Vändtia. A field of width 14 has a column for each rank: 2 to A, joker."""

from vandtia_env.arrays import Int8s
from vandtia_env.engine.bits import read_nibbles, write_bits, write_bytes, write_nibbles
from vandtia_env.engine.jit import Struct, inlined, offset
from vandtia_env.engine.layout import Field, Layout
from vandtia_env.engine.state import FINISHED, MAX_PLAYERS
from vandtia_env.games.vandtia.cards import (
    EVERY_RANK,
    MAX_CARDS,
    MAX_COPIES,
    RANKS,
    copies,
    full_decks,
    size,
)
from vandtia_env.games.vandtia.options import HOUSE_RULES
from vandtia_env.games.vandtia.state import PHASES, PLAYING, STACKING, SWAPPING, THREE

LAYOUT = Layout(
    table=[
        Field("hand", RANKS, MAX_COPIES, "The observer's hand", steps=1),
        Field("top", RANKS, 1, "The top card of the pile; all 0 if it is empty"),
        Field("pile", RANKS, MAX_COPIES, "The cards in the pile"),
        Field("gone", RANKS, MAX_COPIES, "The cards that are out of the game"),
        Field("unseen", RANKS, MAX_COPIES, "The cards in play that the observer has not seen"),
        Field("run", 1, MAX_COPIES, "How many cards of one rank lie together on top", steps=2),
        Field("pile_size", 1, MAX_CARDS, "Cards in the pile", steps=3),
        Field("stock_size", 1, MAX_CARDS, "Cards in the stock", steps=3),
        Field("phase", len(PHASES), 1, "`swap`, `stack`, `play`; all 0 once the game is over"),
        Field("seat", 1, MAX_PLAYERS - 1, "The observer's seat; seat 0 starts"),
        Field("players", 1, MAX_PLAYERS, "The number of players", steps=4),
        Field("decks", 1, 2, "The number of decks"),
        *(Field(rule, 1, 1, "1 if this house rule is on") for rule in HOUSE_RULES),
    ],
    seat=[
        Field("up", RANKS, MAX_COPIES, "Face-up cards"),
        Field("hand_size", 1, MAX_CARDS, "Cards in hand", steps=4),
        Field("down_size", 1, THREE, "Face-down cards", steps=2),
        Field("known", RANKS, MAX_COPIES, "The part of the hand that everybody has seen"),
        Field("place", 1, MAX_PLAYERS - 1, "1 for the first seat out, and so on; 0 if still in", 1),
        Field("on_turn", 1, 1, "1 if this seat moves next"),
    ],
)
AT, OF_SEAT = LAYOUT.table, LAYOUT.seat
FIRST_SEAT, SEAT_WIDTH = LAYOUT.first_seat, LAYOUT.seat_width
_SIZE, _RULE_COLUMNS = LAYOUT.size, FIRST_SEAT - AT.players


@inlined
def observe(game: Struct, observer: int, out: Int8s) -> None:
    """Fill all of `out`. A zone is written 16 bytes wide, so what follows it is written later."""
    me = game.seats[observer]
    seen = game.pile + me.hand - me.known
    players, turn, goes_on = game.players, game.turn, game.status != FINISHED
    for at in range(FIRST_SEAT + 2 * SEAT_WIDTH, _SIZE, SEAT_WIDTH):
        write_bits(out, at, SEAT_WIDTH, 0, 0)
    seat = offset(observer)
    for steps in range(players):
        player = game.seats[seat]
        seen += player.up + player.known
        _write_seat(player, goes_on & (seat == turn), out, FIRST_SEAT + SEAT_WIDTH * steps)
        seat = offset(0 if seat + 1 == players else seat + 1)

    write_nibbles(out, AT.hand, me.hand)
    write_nibbles(out, AT.top, copies(game.top, game.pile_size > 0))
    write_nibbles(out, AT.pile, game.pile)
    write_nibbles(out, AT.gone, full_decks(game.decks, game.jokers) - game.live)
    write_nibbles(out, AT.unseen, game.live - seen)
    out[AT.run] = game.run
    out[AT.pile_size] = game.pile_size
    out[AT.stock_size] = game.stock_size
    out[AT.phase] = goes_on & (game.phase == SWAPPING)
    out[AT.phase + 1] = goes_on & (game.phase == STACKING)
    out[AT.phase + 2] = goes_on & (game.phase == PLAYING)
    out[AT.seat] = observer
    write_bytes(out, AT.players, _RULE_COLUMNS, game.shown_rules)


@inlined
def _write_seat(player: Struct, on_turn: bool, out: Int8s, at: int) -> None:
    write_nibbles(out, at + OF_SEAT.up, player.up)
    out[offset(at + OF_SEAT.hand_size)] = size(player.hand)
    out[offset(at + OF_SEAT.down_size)] = player.down_size
    write_nibbles(out, at + OF_SEAT.known, player.known)
    out[offset(at + OF_SEAT.place)] = player.place
    out[offset(at + OF_SEAT.on_turn)] = on_turn


@inlined
def zone_at(observation: Int8s, at: int) -> int:
    """The zone that a field of an observation shows."""
    return read_nibbles(observation, at) & EVERY_RANK
