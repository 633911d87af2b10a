"""The stock in order, as the hidden part of a game gives it."""

from vandtia_env.arrays import Int8s
from vandtia_env.engine.jit import Struct, index, inlined


@inlined
def write_stock(game: Struct, out: Int8s, at: int, width: int) -> None:
    """Each card plus 1, the next one first, and then zeros."""
    for place in range(width):
        out[index(at + place)] = 0
    for place in range(game.stock_size):
        out[index(at + place)] = game.stock[index(game.stock_size - 1 - place)] + 1
