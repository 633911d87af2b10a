"""What a seat knows in Vändåtta. Cards, ranks and suits come in the order of `cards.py`."""

from vandtia_env.arrays import Int8s
from vandtia_env.engine.bits import write_bits, write_bytes
from vandtia_env.engine.jit import Struct, inlined, offset
from vandtia_env.engine.layout import Field, Layout
from vandtia_env.engine.state import FINISHED, MAX_PLAYERS
from vandtia_env.games.vandatta.cards import CARDS, MAX_CARDS, RANKS, SUITS, rank_of, suit_of
from vandtia_env.games.vandatta.options import DRAWS, MAX_DEALS
from vandtia_env.games.vandatta.state import PHASES

SCORE_DIGITS = 3

LAYOUT = Layout(
    table=[
        Field("hand", CARDS, 2, "The observer's hand"),
        Field("pile", CARDS, 2, "The cards in the pile"),
        Field("gone", CARDS, 2, "Cards out of play; only a position can leave any out"),
        Field("top_rank", RANKS, 1, "The top card's rank"),
        Field("top_suit", SUITS, 1, "The top card's own suit"),
        Field("suit", SUITS, 1, "The suit to follow: on an eight, the named one"),
        Field("phase", len(PHASES), 1, "`play`, `more`, `lappen`; all 0 once the game is over"),
        Field("drawn", 1, DRAWS, "Cards drawn in this turn", steps=2),
        Field("stock_size", 1, MAX_CARDS, "Cards in the stock", steps=1),
        Field("pile_size", 1, MAX_CARDS, "Cards in the pile"),
        Field("seat", 1, MAX_PLAYERS - 1, "The observer's seat; seat 0 starts the first deal"),
        Field("players", 1, MAX_PLAYERS, "The number of players", steps=4),
        Field("decks", 1, 2, "The number of decks"),
        Field("manual_lappen", 1, 1, '1 for `lappen="manual"`'),
        Field("points_reward", 1, 1, '1 for `reward="points"`'),
        Field("deals", 1, MAX_DEALS, "The number of deals"),
        Field("deal", 1, MAX_DEALS - 1, "This deal, counted from 0"),
    ],
    seat=[
        Field("drew_on", SUITS, 1, "1 if it drew or passed in this deal with that suit to follow"),
        Field("since", SUITS, MAX_CARDS, "The most cards of that suit it can have got since", 1),
        Field("hand_size", 1, MAX_CARDS, "Cards in hand", steps=4),
        Field("lappen", 1, 1, "1 from its call of lappen until it draws"),
        Field("on_turn", 1, 1, "1 if this seat moves next"),
        Field(
            "score", SCORE_DIGITS, 127, "Penalty points, in base 128 with the lowest digit first"
        ),
    ],
)
AT, OF_SEAT = LAYOUT.table, LAYOUT.seat
FIRST_SEAT, SEAT_WIDTH = LAYOUT.first_seat, LAYOUT.seat_width
_SIZE, _PHASE_COUNT = LAYOUT.size, len(PHASES)
_TOP_WIDTH = RANKS + 2 * SUITS


@inlined
def observe(game: Struct, observer: int, out: Int8s) -> None:
    """Fill all of `out`."""
    players, turn, goes_on = game.players, game.turn, game.status != FINISHED
    hand = game.seats[observer].hand
    write_bits(out, AT.hand, CARDS, hand.once, hand.twice)
    write_bits(out, AT.pile, CARDS, game.pile.once, game.pile.twice)
    write_bits(out, AT.gone, CARDS, game.gone.once, game.gone.twice)
    top = 1 << rank_of(game.top) | 1 << RANKS + suit_of(game.top)
    write_bits(out, AT.top_rank, _TOP_WIDTH, top, 1 << RANKS + SUITS + game.suit)
    write_bits(out, AT.phase, _PHASE_COUNT, goes_on << game.phase, 0)
    out[AT.drawn] = game.drawn
    out[AT.stock_size] = game.stock_size
    out[AT.pile_size] = game.pile_size
    out[AT.seat] = observer
    out[AT.players] = game.players
    out[AT.decks] = game.decks
    out[AT.manual_lappen] = game.manual_lappen
    out[AT.points_reward] = game.points_reward
    out[AT.deals] = game.deals
    out[AT.deal] = game.deal

    for at in range(FIRST_SEAT + 2 * SEAT_WIDTH, _SIZE, SEAT_WIDTH):
        write_bits(out, at, SEAT_WIDTH, 0, 0)
    seat = offset(observer)
    for steps in range(players):
        _write_seat(
            game.seats[seat], goes_on & (seat == turn), out, FIRST_SEAT + SEAT_WIDTH * steps
        )
        seat = offset(0 if seat + 1 == players else seat + 1)


@inlined
def _write_seat(player: Struct, on_turn: bool, out: Int8s, at: int) -> None:
    write_bytes(out, at + OF_SEAT.drew_on, SUITS, player.drew_on)
    write_bytes(out, at + OF_SEAT.since, SUITS, player.since)
    out[offset(at + OF_SEAT.hand_size)] = player.hand_size
    out[offset(at + OF_SEAT.lappen)] = player.lappen
    out[offset(at + OF_SEAT.on_turn)] = on_turn
    score = player.score
    for digit in range(SCORE_DIGITS):
        out[offset(at + OF_SEAT.score + digit)] = score >> 7 * digit & 127
