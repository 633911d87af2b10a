"""Vändtia positions as plain data: reading, checking and writing them."""

from collections.abc import Sequence
from functools import cache, cached_property
from itertools import takewhile
from typing import Literal

from pydantic import Field

from vandtia_env.engine.jit import Struct
from vandtia_env.engine.positions import Position, Ranks, Versioned, check_cards, demand, join
from vandtia_env.games.shared import notation as shared
from vandtia_env.support.schema import AnyCase, Few, Schema, Whole

from .cards import JOKER, NAMES, NUMBERS, TWO, as_text, deck, zone_of
from .options import VandtiaOptions, VandtiaOptionsV1
from .rules import BARRED
from .state import PHASES, THREE

hide = shared.hide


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

    @cached_property
    def cards(self) -> list[str]:
        return self.pile + self.stock + [card for seat in self.seats for card in seat.cards]


class SeatV1(Seat):
    stuck_on: Ranks = Field(default=[], max_length=1)


class WrittenV1(Written):
    seats: Few[Sequence[SeatV1]]
    reversed: bool = False
    idle: Whole = Field(default=0, ge=0)


def read(position: object, options: VandtiaOptions, state: Struct) -> None:
    shared.read(Written, _lay_out, position, options, state)


def read_v1(position: object, options: VandtiaOptionsV1, state: Struct) -> None:
    shared.read(WrittenV1, _lay_out_v1, position, options, state)


def _lay_out_v1(given: WrittenV1, options: VandtiaOptionsV1, game: Struct) -> None:
    _lay_out(given, options, game)
    shared.read_order(given, options, game)
    if given.phase in ("swap", "stack"):
        demand(not given.reversed and not given.idle, f"nothing is played in phase {given.phase}")
    for player, seat in zip(game.seats, given.seats, strict=False):
        check_cards(seat.stuck_on, NAMES)
        player.stuck_on = NUMBERS[seat.stuck_on[0]] if seat.stuck_on else TWO


def write(state: Struct) -> Position:
    return _written(shared.plain(state))


def write_v1(state: Struct) -> Position:
    game = shared.plain(state)
    ranks = [player.stuck_on for player in game.seats[: game.players]]
    seats = [{"stuck_on": "" if rank == TWO else NAMES[rank]} for rank in ranks]
    return shared.extended(_written(game), seats, reversed=game.reversed, idle=game.idle)


def _written(game: Struct) -> Position:
    players = game.seats[: game.players]
    out = sorted([(player.place, seat) for seat, player in enumerate(players) if player.place])
    return shared.write_middle(game, NAMES, PHASES) | {
        "gone": as_text(_whole_deck(game.decks, game.jokers) - game.live),
        "out": [seat for _, seat in out],
        "seats": [
            {
                "hand": as_text(player.hand),
                "known": as_text(player.known),
                "up": as_text(player.up),
                "down": join(player.down[: player.down_size][::-1], NAMES),
            }
            for player in players
        ],
    }


@cache
def _whole_deck(decks: int, jokers: bool) -> int:
    return zone_of(deck(decks, jokers))


def _lay_out(given: Written, options: VandtiaOptions, game: Struct) -> None:
    _check(given, options)
    shared.lay_out_middle(given, game, NUMBERS, PHASES)
    game.pile, game.live = zone_of(given.pile), zone_of(given.cards)
    from_top, glass = game.pile_order[: game.pile_size][::-1], game.glass_card
    game.top = top = from_top[0] if from_top else TWO
    game.to_beat = next((rank for rank in from_top if rank != glass), TWO)
    game.run = len(list(takewhile(top.__eq__, from_top)))
    for player, seat in zip(game.seats[: game.players], given.seats, strict=True):
        player.hand, player.known, player.up = map(zone_of, (seat.hand, seat.known, seat.up))
        player.down_size = len(seat.down)
        player.down[: len(seat.down)] = [NUMBERS[card] for card in reversed(seat.down)]
    for place, number in enumerate(given.out, 1):
        game.seats[number].place = place
    game.out_count = len(given.out)
    if given.out:
        game.winners = 1 << given.out[0]
    elif given.phase == "over":
        game.winners = (1 << options.players) - 1


def _check(given: Written, options: VandtiaOptions) -> None:
    demand(options.jokers or NAMES[JOKER] not in given.cards, "a joker (X) needs the rule jokers")
    shared.check_seats_and_cards(given, options, deck(options.deck_count, options.jokers))
    for number in given.out:
        demand(0 <= number < options.players, f"out names seat {number}, which does not exist")
        demand(given.out.count(number) == 1, f"out names seat {number} twice")
    for number, seat in enumerate(given.seats):
        _check_seat(given, number, seat)
    _check_phase(given, options)


def _check_seat(given: Written, number: int, seat: Seat) -> None:
    demand(len(seat.down) <= THREE, f"seat {number} has more than three face-down cards")
    if number in given.out:
        demand(not seat.cards, f"seat {number} is out, but has cards")
        return
    demand(seat.hand or seat.up or seat.down, f"seat {number} is empty, but is not out")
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
