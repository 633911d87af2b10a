"""What a seat knows in Vändåtta. Cards, ranks and suits come in the order of `cards.py`."""

from vandtia_env.engine.bits import read_bits, write_bits, write_bytes
from vandtia_env.engine.jit import Struct, index, inlined, offset
from vandtia_env.engine.layout import Field, Layout
from vandtia_env.engine.state import FINISHED, MAX_PLAYERS, seat_after
from vandtia_env.games.shared.house_rules import MAX_IDLE
from vandtia_env.games.shared.observations import write_stock
from vandtia_env.support.arrays import Int8s

from .cards import ACE, CARDS, MAX_CARDS, RANKS, SUITS, rank_of, suit_of
from .options import DRAWS, HAND_SIZE, MAX_DEALS, MAX_DRAWS, MAX_HAND_SIZE, RANK_OPTIONS
from .state import PHASES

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
LAYOUT_V1 = LAYOUT.extended(
    [  # A rank here is its index plus 1.
        Field("hand_size", 1, MAX_HAND_SIZE, "The cards dealt to each player", default=HAND_SIZE),
        Field("draws", 1, MAX_DRAWS, "The draws before a `pass`", default=DRAWS),
        Field("free_draw", 1, 1, "1 if this house rule is on", default=1),
        Field("eight_on_eight", 1, 1, "1 if this house rule is on"),
        *(Field(rule, 1, ACE, "Its rank, or 0", steps=ACE) for rule in RANK_OPTIONS),
        Field("points", 1, 1, '1 for `points="face"`'),
        Field("reversed", 1, 1, "1 while play goes the other way round"),
        Field("owed", 1, MAX_CARDS, "Cards owed after a draw-two card", steps=1),
        Field(
            "idle",
            1,
            MAX_IDLE,
            "Turns since any hand was last at its smallest of this deal",
            is_trace=True,
        ),
        Field("grown", MAX_PLAYERS, MAX_CARDS, "For each seat: cards more than at its smallest"),
        Field("recycled", CARDS, 2, "The cards of the last reshuffle; the stock holds no others"),
    ],
    highs={"drawn": MAX_DRAWS},
)
HIDDEN = Layout(
    table=[
        Field("players", 1, MAX_PLAYERS, "The number of players"),
        Field("stock", MAX_CARDS, CARDS, "Each card's index plus 1, the next first, and then 0"),
    ],
    seat=[Field("hand", CARDS, 2, "The hand; all 0 for the observer, who sees its own")],
)
"""What a seat cannot see, for a critic or as a target."""

AT, OF_SEAT = LAYOUT_V1.table, LAYOUT.seat
FIRST_SEAT, SEAT_WIDTH = LAYOUT.first_seat, LAYOUT.seat_width
_SIZE, _SIZE_V1, _PHASE_COUNT = LAYOUT.size, LAYOUT_V1.size, len(PHASES)
_TOP_WIDTH = RANKS + 2 * SUITS
_IN_HIDDEN, _FIRST_HIDDEN = HIDDEN.table, HIDDEN.first_seat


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
        player = game.seats[seat]
        _write_seat(player, goes_on & (seat == turn), out, FIRST_SEAT + SEAT_WIDTH * steps)
        seat = offset(0 if seat + 1 == players else seat + 1)


@inlined
def observe_v1(game: Struct, observer: int, out: Int8s) -> None:
    observe(game, observer, out)
    out[AT.hand_size] = game.hand_size
    out[AT.draws] = game.draws
    out[AT.free_draw] = game.free_draw
    out[AT.eight_on_eight] = game.eight_on_eight
    out[AT.skip_card] = game.skip_card + 1
    out[AT.reverse_card] = game.reverse_card + 1
    out[AT.draw_two_card] = game.draw_two_card + 1
    out[AT.points] = game.face_points
    out[AT.reversed] = game.reversed
    out[AT.owed] = game.owed
    out[AT.idle] = game.idle
    write_bits(out, AT.grown, MAX_PLAYERS, 0, 0)
    for steps in range(game.players):
        player = game.seats[seat_after(game, observer, steps)]
        out[index(AT.grown + steps)] = player.hand_size - player.fewest
    write_bits(out, AT.recycled, CARDS, game.recycled.once, game.recycled.twice)


@inlined
def observe_hidden(game: Struct, observer: int, out: Int8s) -> None:
    out[_IN_HIDDEN.players] = game.players
    write_stock(game, out, _IN_HIDDEN.stock, MAX_CARDS)
    for steps in range(MAX_PLAYERS):
        write_bits(out, _FIRST_HIDDEN + CARDS * steps, CARDS, 0, 0)
    for steps in range(1, game.players):
        hand = game.seats[seat_after(game, observer, steps)].hand
        write_bits(out, _FIRST_HIDDEN + CARDS * steps, CARDS, hand.once, hand.twice)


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


# Reading an observation, of either version


@inlined
def heap_at(seen: Int8s, at: int) -> tuple[int, int]:
    """The cards that a field shows once and twice."""
    return read_bits(seen, at, CARDS, 0), read_bits(seen, at, CARDS, 1)


@inlined
def has_tail(seen: Int8s) -> bool:
    return len(seen) >= _SIZE_V1


@inlined
def steps_in_order(seen: Int8s, turns: int) -> int:
    """How far on the seat is that plays `turns` turns after the observer."""
    players = min(seen[AT.players], MAX_PLAYERS)
    is_reversed = has_tail(seen) and seen[AT.reversed] != 0
    return players - turns if is_reversed and 0 < turns < players else turns
