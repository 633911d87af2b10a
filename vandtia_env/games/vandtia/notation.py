"""Vändtia positions as plain data: reading, checking, writing, and hiding unseen cards."""

from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from typing import Literal

from pydantic import Field

from vandtia_env.engine.jit import Struct
from vandtia_env.engine.positions import (
    Position,
    Ranks,
    Versioned,
    check_cards,
    check_table,
    demand,
    join,
    masked,
)
from vandtia_env.engine.state import FINISHED
from vandtia_env.errors import PositionError
from vandtia_env.games.shared.house_rules import MAX_IDLE
from vandtia_env.games.vandtia.cards import (
    COPIES_A_DECK,
    JOKER,
    JOKERS_A_DECK,
    NAMES,
    TWO,
    cards_in,
    zone_of,
)
from vandtia_env.games.vandtia.options import VandtiaOptions, VandtiaOptionsV1
from vandtia_env.games.vandtia.rules import BARRED
from vandtia_env.games.vandtia.state import PHASES, PLAYING, THREE
from vandtia_env.support.schema import AnyCase, Few, Schema, Whole


class Seat(Schema):
    hand: Ranks = []
    known: Ranks = []
    up: Ranks = []
    down: Ranks = []

    @property
    def cards(self) -> list[str]:
        return self.hand + self.up + self.down


class Written(Versioned):
    """A position as it was given."""

    seats: Few[Sequence[Seat]]
    phase: AnyCase[Literal["swap", "stack", "play", "over"]] = "play"
    turn: Whole = 0
    pile: Ranks = []
    stock: Ranks = []
    out: Few[list[Whole]] = []
    gone: Ranks = []
    """For readers of a view. A game does not need it: every card that is not named is gone."""

    @property
    def cards(self) -> list[str]:
        return self.pile + self.stock + [card for seat in self.seats for card in seat.cards]


def deck(decks: int, jokers: bool) -> list[str]:
    """The names of all the cards at a table."""
    plain = list(NAMES[:JOKER]) * COPIES_A_DECK
    return (plain + [NAMES[JOKER]] * JOKERS_A_DECK * jokers) * decks


def read(position: object, options: VandtiaOptions, game: Struct) -> None:
    """Check a position, and put it in `game`, a blank state."""
    lay_out(Written.parse(position, PositionError, "position"), options, game)


def lay_out(given: Written, options: VandtiaOptions, game: Struct) -> None:
    _check(given, options)

    pile, stock = _ranks(given.pile), _ranks(given.stock)
    game.turn = given.turn
    game.pile, game.pile_size = zone_of(given.pile), len(pile)
    game.pile_order[: len(pile)] = pile
    game.top = pile[-1] if pile else TWO
    game.to_beat = next((rank for rank in reversed(pile) if rank != game.glass_card), TWO)
    game.run = len(list(takewhile(lambda rank: rank == game.top, reversed(pile))))
    game.stock[: len(stock)], game.stock_size = stock[::-1], len(stock)
    game.live = zone_of(given.cards)
    for player, seat in zip(game.seats, given.seats, strict=False):
        player.hand, player.known, player.up = map(zone_of, (seat.hand, seat.known, seat.up))
        player.down[: len(seat.down)], player.down_size = _ranks(seat.down)[::-1], len(seat.down)
    for place, number in enumerate(given.out, 1):
        game.seats[number].place = place
    game.out_count = len(given.out)
    game.winners = 1 << given.out[0] if given.out else 0
    if given.phase == "over":
        game.phase, game.status, game.due = PLAYING, FINISHED, True
        game.winners = game.winners or (1 << options.players) - 1
    else:
        game.phase = PHASES.index(given.phase)


def _ranks(cards: list[str]) -> list[int]:
    return [NAMES.index(card) for card in cards]


def _check(given: Written, options: VandtiaOptions) -> None:
    check_table(options, len(given.seats), given.turn)
    demand(options.jokers or NAMES[JOKER] not in given.cards, "a joker (X) needs the rule jokers")
    for cards in (given.cards, given.gone):
        check_cards(cards, deck(options.deck_count, options.jokers))
    for number in given.out:
        demand(0 <= number < options.players, f"out names seat {number}, which does not exist")
        demand(given.out.count(number) == 1, f"out names seat {number} twice")
    for number, seat in enumerate(given.seats):
        _check_seat(given, number, seat)
    _check_phase(given, options)


def _check_seat(given: Written, number: int, seat: Seat) -> None:
    demand(
        Counter(seat.known) <= Counter(seat.hand), f"seat {number} has known cards not in its hand"
    )
    demand(len(seat.down) <= THREE, f"seat {number} has more than three face-down cards")
    if number in given.out:
        demand(not seat.cards, f"seat {number} is out, but has cards")
        return
    demand(seat.cards, f"seat {number} is empty, but is not out")
    demand(
        len(seat.hand) >= THREE or not given.stock,
        f"seat {number} has a hand of under three cards while there is stock",
    )
    if given.phase == "swap":
        laid = range(THREE) if number == given.turn else [THREE if number < given.turn else 0]
        demand(
            len(seat.up) in laid and len(seat.hand + seat.up) == 2 * THREE,
            f"seat {number} does not fit phase swap, in which each seat in turn has six cards in "
            "hand and lays three of them face up",
        )


def _check_phase(given: Written, options: VandtiaOptions) -> None:
    phase = given.phase
    if phase in ("swap", "stack"):
        rule = "swap" if phase == "swap" else "stacking"
        demand(getattr(options, rule), f"phase {phase} needs the rule {rule}")
        demand(not given.pile and not given.out, f"phase {phase} has no pile and nobody out")

    last_out = options.players - 1 if options.play_to_last else 1
    demand(len(given.out) <= last_out, f"the game ends with {last_out} out, not {len(given.out)}")
    blocked = options.no_special_finish and not zone_of(given.cards) & ~BARRED
    if phase == "over":
        demand(blocked or len(given.out) == last_out, "phase is over, but the game has not ended")
    else:
        demand(len(given.out) < last_out, f"phase is {phase}, but with those out the game is over")
        demand(not blocked, f"phase is {phase}, but nobody can go out, so the game is over")
        demand(given.turn not in given.out, f"it is the turn of seat {given.turn}, which is out")


def write(game: Struct) -> Position:
    players = game.seats[: game.players]
    out = sorted((player.place, seat) for seat, player in enumerate(players) if player.place)
    gone = zone_of(deck(int(game.decks), bool(game.jokers))) - int(game.live)
    return {
        "phase": "over" if game.status == FINISHED else PHASES[game.phase],
        "turn": int(game.turn),
        "pile": join(game.pile_order[: game.pile_size], NAMES),
        "stock": join(game.stock[: game.stock_size][::-1], NAMES),
        "gone": join(cards_in(gone), NAMES),
        "out": [seat for _, seat in out],
        "seats": [
            {
                "hand": join(cards_in(player.hand), NAMES),
                "known": join(cards_in(player.known), NAMES),
                "up": join(cards_in(player.up), NAMES),
                "down": join(player.down[: player.down_size][::-1], NAMES),
            }
            for player in players
        ],
    }


def hide(position: Position, observer: int) -> Position:
    """The position with a question mark for every card that `observer` has not seen."""
    seats = [
        seat
        | {"down": masked(seat["down"])}
        | ({} if number == observer else {"hand": masked(seat["hand"], seat["known"])})
        for number, seat in enumerate(position["seats"])
    ]
    return position | {"stock": masked(position["stock"]), "seats": seats}


class SeatV1(Seat):
    stuck_on: Ranks = Field(default=[], max_length=1)


class WrittenV1(Written):
    seats: Few[Sequence[SeatV1]]
    reversed: bool = False
    idle: Whole = Field(default=0, ge=0)


def read_v1(position: object, options: VandtiaOptionsV1, game: Struct) -> None:
    given = WrittenV1.parse(position, PositionError, "position")
    lay_out(given, options, game)
    if given.reversed:
        demand(options.reverse_card, "reversed needs the rule reverse_card")
    if given.phase in ("swap", "stack"):
        demand(not given.reversed and not given.idle, f"nothing is played in phase {given.phase}")
    game.reversed, game.idle = given.reversed, min(given.idle, MAX_IDLE)
    for player, seat in zip(game.seats, given.seats, strict=False):
        check_cards(seat.stuck_on, NAMES)
        player.stuck_on = NAMES.index(seat.stuck_on[0]) if seat.stuck_on else TWO


def write_v1(game: Struct) -> Position:
    position = write(game)
    seats = [
        seat | {"stuck_on": "" if player.stuck_on == TWO else NAMES[player.stuck_on]}
        for seat, player in zip(position.pop("seats"), game.seats, strict=False)
    ]
    return position | {"reversed": bool(game.reversed), "idle": int(game.idle), "seats": seats}
