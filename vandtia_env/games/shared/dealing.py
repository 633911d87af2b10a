"""Dealing imagined cards, of which some are likelier than others. Compiled."""

from collections.abc import Callable
from typing import TypeVar

from vandtia_env.engine.jit import Struct, inlined
from vandtia_env.engine.rng import below, fraction

Hints = TypeVar("Hints")


@inlined
def bring_to_top(
    game: Struct, weight: Callable[[int, Hints], float], hints: Hints, rng: Struct
) -> None:
    """Pick the stock's next card, each in proportion to `weight(card, hints)`."""
    last, total = game.stock_size - 1, 0.0
    for index in range(last + 1):
        total += weight(game.stock[index], hints)
    left, picked = total * fraction(rng), 0
    while picked < last and (left := left - weight(game.stock[picked], hints)) >= 0:
        picked += 1
    game.stock[last], game.stock[picked] = game.stock[picked], game.stock[last]


@inlined
def any_to_top(game: Struct, allowed: int, rng: Struct) -> None:
    """Pick the stock's next card uniformly among those whose bits are set. There must be one."""
    last, picked = game.stock_size - 1, below(rng, game.stock_size)
    while not allowed >> game.stock[picked] & 1:
        picked = below(rng, game.stock_size)
    game.stock[last], game.stock[picked] = game.stock[picked], game.stock[last]
