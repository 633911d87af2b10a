"""What a seat knows in Vändtia. A field of width 14 has a column for each rank: 2 to A, joker."""

from typing import NamedTuple

from vandtia_env.engine.bits import read_nibbles, write_bits, write_bytes, write_nibbles
from vandtia_env.engine.jit import Struct, index, inlined, offset
from vandtia_env.engine.layout import Field, Layout
from vandtia_env.engine.state import FINISHED, MAX_PLAYERS, seat_after
from vandtia_env.games.shared.house_rules import MAX_IDLE, NO_RANK
from vandtia_env.games.shared.observations import marked, write_stock
from vandtia_env.support.arrays import Int8s

from .cards import EVERY_RANK, MAX_CARDS, MAX_COPIES, RANKS, TEN, TWO, copies, full_decks, size
from .options import HOUSE_RULES, RANK_OPTIONS
from .state import PHASES, THREE

_FLAG = "1 if this house rule is on"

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
        *(Field(rule, 1, 1, _FLAG) for rule in HOUSE_RULES),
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
LAYOUT_V1 = LAYOUT.extended(
    [  # A rank here is its index plus 1.
        Field("two_again", 1, 1, _FLAG, default=1),
        Field("chance_card", 1, 1, _FLAG, default=1),
        Field("lowest_starts", 1, 1, _FLAG),
        Field("pickup_with_up", 1, 1, _FLAG),
        Field("reward", 1, 1, '1 for `reward="loser"`'),
        *(Field(rule, 1, TEN, "Its rank, or 0", steps=TEN) for rule in RANK_OPTIONS),
        Field("reversed", 1, 1, "1 while play goes the other way round"),
        Field("beneath", 1, RANKS, "With glass on top, the rank that shows through it, or 0"),
        Field(
            "idle",
            1,
            MAX_IDLE,
            "Moves since a card was burned or left the stock or the table",
            is_trace=True,
        ),
        Field(
            "stuck_on",
            MAX_PLAYERS,
            RANKS,
            "For each seat: the last rank that it did not play on, or 0 if it has drawn since",
            is_trace=True,
        ),
    ]
)
HIDDEN = Layout(
    table=[
        Field("players", 1, MAX_PLAYERS, "The number of players"),
        Field("stock", MAX_CARDS, RANKS, "Each card's index plus 1, the next first, and then 0"),
    ],
    seat=[
        Field("hand", RANKS, MAX_COPIES, "The part of the hand that the observer has not seen"),
        Field("down", THREE, RANKS, "The face-down cards, written as the stock is"),
    ],
)
"""What a seat cannot see, for a critic or as a target."""

AT, OF_SEAT = LAYOUT_V1.table, LAYOUT.seat
FIRST_SEAT, SEAT_WIDTH = LAYOUT.first_seat, LAYOUT.seat_width
_SIZE, _SIZE_V1, _RULE_COLUMNS = LAYOUT.size, LAYOUT_V1.size, FIRST_SEAT - AT.players
_PHASE_COUNT = len(PHASES)
_IN_HIDDEN, _FIRST_HIDDEN = HIDDEN.table, HIDDEN.first_seat
_OF_HIDDEN, _HIDDEN_WIDTH = HIDDEN.seat, HIDDEN.seat_width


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
        _write_seat(player, out, FIRST_SEAT + SEAT_WIDTH * steps)
        seat = offset(0 if seat + 1 == players else seat + 1)
    to_turn = turn + (players if turn < observer else 0) - observer
    out[offset(FIRST_SEAT + SEAT_WIDTH * to_turn + OF_SEAT.on_turn)] = goes_on

    write_nibbles(out, AT.hand, me.hand)
    write_nibbles(out, AT.top, copies(game.top, game.pile_size > 0))
    write_nibbles(out, AT.pile, game.pile)
    write_nibbles(out, AT.gone, full_decks(game.decks, game.jokers) - game.live)
    write_nibbles(out, AT.unseen, game.live - seen)
    out[AT.run] = game.run
    out[AT.pile_size] = game.pile_size
    out[AT.stock_size] = game.stock_size
    write_bits(out, AT.phase, _PHASE_COUNT, goes_on << game.phase, 0)
    out[AT.seat] = observer
    write_bytes(out, AT.players, _RULE_COLUMNS, game.shown_rules)


@inlined
def observe_v1(game: Struct, observer: int, out: Int8s) -> None:
    observe(game, observer, out)
    out[AT.two_again] = game.two_again
    out[AT.chance_card] = game.chance_card
    out[AT.lowest_starts] = game.lowest_starts
    out[AT.pickup_with_up] = game.pickup_with_up
    out[AT.reward] = game.loser_reward
    out[AT.low_card] = game.low_card + 1
    out[AT.glass_card] = game.glass_card + 1
    out[AT.skip_card] = game.skip_card + 1
    out[AT.reverse_card] = game.reverse_card + 1
    out[AT.reversed] = game.reversed
    out[AT.beneath] = (game.to_beat + 1) * (
        (game.top != game.to_beat) & (game.pile_size > game.run)
    )
    out[AT.idle] = game.idle
    write_bits(out, AT.stuck_on, MAX_PLAYERS, 0, 0)
    for steps in range(game.players):
        rank = game.seats[seat_after(game, observer, steps)].stuck_on
        out[index(AT.stuck_on + steps)] = rank + (rank != TWO)


@inlined
def observe_hidden(game: Struct, observer: int, out: Int8s) -> None:
    out[_IN_HIDDEN.players] = game.players
    write_stock(game, out, _IN_HIDDEN.stock, MAX_CARDS)
    for steps in range(MAX_PLAYERS):
        write_bits(out, _FIRST_HIDDEN + _HIDDEN_WIDTH * steps, _HIDDEN_WIDTH, 0, 0)
    for steps in range(game.players):
        player = game.seats[seat_after(game, observer, steps)]
        at = _FIRST_HIDDEN + _HIDDEN_WIDTH * steps
        write_nibbles(out, at + _OF_HIDDEN.hand, (player.hand - player.known) * (steps > 0))
        for place in range(player.down_size):
            out[index(at + _OF_HIDDEN.down + place)] = player.down[player.down_size - 1 - place] + 1


@inlined
def _write_seat(player: Struct, out: Int8s, at: int) -> None:
    """The last zone leaves `on_turn` at 0."""
    write_nibbles(out, at + OF_SEAT.up, player.up)
    out[offset(at + OF_SEAT.hand_size)] = size(player.hand)
    out[offset(at + OF_SEAT.down_size)] = player.down_size
    write_nibbles(out, at + OF_SEAT.known, player.known)
    out[offset(at + OF_SEAT.place)] = player.place


# Reading an observation, of either version


class House(NamedTuple):
    """What an observation says of how cards fit and what they do."""

    sevens_reset: bool
    two_again: bool
    low_card: int
    glass_card: int
    skip_card: int
    reverse_card: int
    reversed: bool
    to_beat: int


@inlined
def zone_at(observation: Int8s, at: int) -> int:
    """The zone that a field of an observation shows."""
    return read_nibbles(observation, at) & EVERY_RANK


@inlined
def has_tail(seen: Int8s) -> bool:
    return len(seen) >= _SIZE_V1


@inlined
def house_of(seen: Int8s) -> House:
    """Its ranks are in range whatever the observation holds."""
    sevens_reset, top = seen[AT.sevens_reset] != 0, marked(seen, AT.top, RANKS)
    if not has_tail(seen):
        return House(sevens_reset, True, NO_RANK, NO_RANK, NO_RANK, NO_RANK, False, top)
    glass = _rank_at(seen, AT.glass_card, TEN)
    return House(
        sevens_reset,
        seen[AT.two_again] != 0,
        _rank_at(seen, AT.low_card, TEN),
        glass,
        _rank_at(seen, AT.skip_card, TEN),
        _rank_at(seen, AT.reverse_card, TEN),
        seen[AT.reversed] != 0,
        max(_rank_at(seen, AT.beneath, RANKS), TWO) if top == glass else top,
    )


@inlined
def seats_still_in(seen: Int8s, is_reversed: bool) -> tuple[int, int]:
    """How far on each sits, a nibble each in playing order, and their number."""
    still_in, players, seats = 0, 1, min(seen[AT.players], MAX_PLAYERS)
    for turns in range(1, seats):
        steps = seats - turns if is_reversed else turns
        if not seen[FIRST_SEAT + SEAT_WIDTH * steps + OF_SEAT.place]:
            still_in += copies(players, steps)
            players += 1
    return still_in, players


@inlined
def _rank_at(seen: Int8s, at: int, high: int) -> int:
    return min(max(seen[at], 0), high) - 1
