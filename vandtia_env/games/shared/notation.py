"""What the games' positions have alike: a phase, a turn, a pile, a stock, and seats with hands.

`given` is a game's `Written`, `names` are its cards, and `numbers` their places there.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from vandtia_env.engine.jit import Struct
from vandtia_env.engine.positions import Position, check_cards, check_table, demand, join, masked
from vandtia_env.engine.state import FINISHED, Options
from vandtia_env.errors import PositionError
from vandtia_env.games.shared.house_rules import MAX_IDLE
from vandtia_env.support.schema import Schema


def plain(state: np.void) -> Struct:
    """A copy whose fields are Python's own numbers, which are far quicker to read and write."""
    return _structure(state.dtype).from_buffer_copy(state)


def read(
    schema: type[Schema],
    lay_out: Callable[[Any, Any, Struct], None],
    position: object,
    options: Options,
    state: np.void,
) -> None:
    """Put a position in a blank state. `lay_out` checks it, and fills a `plain` copy."""
    game = plain(state)
    lay_out(schema.parse(position, PositionError, "position"), options, game)
    state.setfield(bytes(game), f"V{state.itemsize}", 0)


@cache
def _structure(state: Any) -> Any:
    return np.ctypeslib.as_ctypes_type(state)


def check_seats_and_cards(given: Any, options: Options, deck: Sequence[str]) -> None:
    check_table(options, len(given.seats), given.turn)
    check_cards(given.cards, deck)
    check_cards(given.gone, deck)
    for number, seat in enumerate(given.seats):
        for card in set(seat.known):
            if seat.known.count(card) > seat.hand.count(card):
                demand(False, f"seat {number} has known cards not in its hand")


def lay_out_middle(
    given: Any, game: Struct, numbers: Mapping[str, int], phases: Sequence[str]
) -> None:
    pile, stock = [numbers[card] for card in given.pile], [numbers[card] for card in given.stock]
    game.pile_order[: len(pile)], game.pile_size = pile, len(pile)
    game.stock[: len(stock)], game.stock_size = stock[::-1], len(stock)
    game.turn = given.turn
    if given.phase == "over":
        game.phase, game.status, game.due = phases.index("play"), FINISHED, True
    else:
        game.phase = phases.index(given.phase)


def read_order(given: Any, options: Any, game: Struct) -> None:
    """From `_v1` on: which way the play goes, and for how long it has been idle."""
    demand(options.reverse_card or not given.reversed, "reversed needs the rule reverse_card")
    game.reversed, game.idle = given.reversed, min(given.idle, MAX_IDLE)


def write_middle(game: Struct, names: Sequence[str], phases: Sequence[str], **top: str) -> Position:
    """`top` says more of the pile's top card."""
    return {
        "phase": "over" if game.status == FINISHED else phases[game.phase],
        "turn": game.turn,
        "pile": join(game.pile_order[: game.pile_size], names),
        **top,
        "stock": join(game.stock[: game.stock_size][::-1], names),
    }


def extended(position: Position, of_seats: Iterable[Position], **of_table: Any) -> Position:
    """The position with a later version's keys. Its seats stay last."""
    seats = [seat | more for seat, more in zip(position.pop("seats"), of_seats, strict=False)]
    return position | of_table | {"seats": seats}


def hide(position: Position, observer: int) -> Position:
    """The position with a question mark for every card that `observer` has not seen."""
    seats = [dict(seat) for seat in position["seats"]]
    for number, seat in enumerate(seats):
        if number != observer:
            seat["hand"] = masked(seat["hand"], seat.get("known", ""))
        if "down" in seat:
            seat["down"] = masked(seat["down"])
    return position | {"stock": masked(position["stock"]), "seats": seats}
