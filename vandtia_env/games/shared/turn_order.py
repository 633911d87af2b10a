"""The order of play, which a card can turn round, and the count of moves that lead nowhere."""

from vandtia_env.engine.jit import Struct, inlined
from vandtia_env.engine.state import seat_after

MAX_IDLE = 127


@inlined
def seat_in_order(game: Struct, seat: int, steps: int) -> int:
    """The seat that plays `steps` turns after `seat`, for at most one round of the table."""
    return seat_after(game, seat, game.players - steps if game.reversed else steps)


@inlined
def count_idle(game: Struct) -> None:
    game.idle += game.idle < MAX_IDLE
