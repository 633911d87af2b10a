"""Positions of `vandatta_v1`: those of `_v0`, with the keys that its longer observation needs."""

from collections.abc import Sequence

from pydantic import Field

from vandtia_env.engine.jit import Struct
from vandtia_env.engine.positions import Position, demand
from vandtia_env.errors import PositionError
from vandtia_env.games.shared.notation import Cards, check_cards, join, rank_of
from vandtia_env.games.shared.turn_order import MAX_IDLE
from vandtia_env.games.vandatta import notation
from vandtia_env.games.vandatta.cards import MAX_CARDS, NAMES, cards_in, fill
from vandtia_env.games.vandatta.options import VandattaOptionsV1
from vandtia_env.schema import Few, Whole

hide = notation.hide


class Seat(notation.Seat):
    grown: Whole = Field(default=0, ge=0)


class Written(notation.Written):
    seats: Few[Sequence[Seat]]
    reversed: bool = False
    owed: Whole = Field(default=0, ge=0, le=MAX_CARDS)
    idle: Whole = Field(default=0, ge=0)
    recycled: Cards = []
    """What players remember, like `drew_on`. No rule reads it, and the stock need not agree."""


def read(position: object, options: VandattaOptionsV1, game: Struct) -> None:
    given = Written.parse(position, PositionError, "position")
    notation.lay_out(given, options, game)
    check_cards(given.recycled, NAMES * options.deck_count)
    if given.reversed:
        demand(options.reverse_card, "reversed needs the rule reverse_card")
    if given.owed:
        demand(options.draw_two_card, "owed needs the rule draw_two_card")
        is_on_top = rank_of(given.pile[-1]) == options.draw_two_card
        demand(is_on_top, f"cards are owed, but the top card is no {options.draw_two_card}")
        demand(given.owed % 2 == 0, f"owed is {given.owed}, but cards are owed in twos")
        demand(not given.drawn, "drawn must be 0 while cards are owed")
    game.reversed, game.owed, game.idle = given.reversed, given.owed, min(given.idle, MAX_IDLE)
    fill(game.recycled, given.recycled)
    for player, seat in zip(game.seats, given.seats, strict=False):
        player.fewest = max(len(seat.hand) - seat.grown, 0)


def write(game: Struct) -> Position:
    position = notation.write(game)
    seats = [
        seat | {"grown": int(player.hand_size - player.fewest)}
        for seat, player in zip(position.pop("seats"), game.seats, strict=False)
    ]
    return position | {
        "reversed": bool(game.reversed),
        "owed": int(game.owed),
        "idle": int(game.idle),
        "recycled": join(cards_in(game.recycled), NAMES),
        "seats": seats,
    }
