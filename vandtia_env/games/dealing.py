"""Dealing imagined cards, of which some are likelier than others. Compiled."""

from collections.abc import Callable
from typing import TypeVar

from vandtia_env.games.chance import fraction
from vandtia_env.games.compiling import Record, inlined

Hints = TypeVar("Hints")


@inlined
def bring_to_top(
    game: Record, odds: Callable[[int, Hints], float], hints: Hints, dice: Record
) -> None:
    """Pick the stock's next card, each in proportion to `odds(card, hints)`."""
    last, total = game.stock_size - 1, 0.0
    for index in range(last + 1):
        total += odds(game.stock[index], hints)
    left, picked = total * fraction(dice), 0
    while picked < last and (left := left - odds(game.stock[picked], hints)) >= 0:
        picked += 1
    game.stock[last], game.stock[picked] = game.stock[picked], game.stock[last]
