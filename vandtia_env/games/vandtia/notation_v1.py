"""Positions of `vandtia_v1`: those of `_v0`, with the keys that its longer observation needs."""

from collections.abc import Sequence

from pydantic import Field

from vandtia_env.engine.jit import Struct
from vandtia_env.engine.positions import Position, demand
from vandtia_env.errors import PositionError
from vandtia_env.games.shared.notation import Ranks, check_cards
from vandtia_env.games.shared.turn_order import MAX_IDLE
from vandtia_env.games.vandtia import notation
from vandtia_env.games.vandtia.cards import NAMES, TWO
from vandtia_env.games.vandtia.options import VandtiaOptionsV1
from vandtia_env.schema import Few, Whole

hide = notation.hide


class Seat(notation.Seat):
    stuck_on: Ranks = Field(default=[], max_length=1)


class Written(notation.Written):
    seats: Few[Sequence[Seat]]
    reversed: bool = False
    idle: Whole = Field(default=0, ge=0)


def read(position: object, options: VandtiaOptionsV1, game: Struct) -> None:
    given = Written.parse(position, PositionError, "position")
    notation.lay_out(given, options, game)
    if given.reversed:
        demand(options.reverse_card, "reversed needs the rule reverse_card")
    if given.phase in ("swap", "stack"):
        demand(not given.reversed and not given.idle, f"nothing is played in phase {given.phase}")
    game.reversed, game.idle = given.reversed, min(given.idle, MAX_IDLE)
    for player, seat in zip(game.seats, given.seats, strict=False):
        check_cards(seat.stuck_on, NAMES)
        player.stuck_on = NAMES.index(seat.stuck_on[0]) if seat.stuck_on else TWO


def write(game: Struct) -> Position:
    position = notation.write(game)
    seats = [
        seat | {"stuck_on": "" if player.stuck_on == TWO else NAMES[player.stuck_on]}
        for seat, player in zip(position.pop("seats"), game.seats, strict=False)
    ]
    return position | {"reversed": bool(game.reversed), "idle": int(game.idle), "seats": seats}
