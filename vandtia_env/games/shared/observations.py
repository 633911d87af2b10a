"""What compiled code does with an observation: fill it, read it, guess its unseen cards, and move.

Reading is safe whatever the numbers are.
"""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from vandtia_env.engine.contract import KEPT_OUT
from vandtia_env.engine.jit import Struct, index, inlined
from vandtia_env.engine.rng import below, fraction, shuffle
from vandtia_env.engine.state import MAX_PLAYERS
from vandtia_env.support.arrays import Int8s, Structs

Hints = TypeVar("Hints")

_NOISE = 0.01
_SWEEPS, _MOST_SWEEPS = 5, 60


@inlined
def write_stock(game: Struct, out: Int8s, at: int, width: int) -> None:
    """Each card plus 1, the next one first, and then zeros."""
    for place in range(width):
        out[index(at + place)] = 0
    for place in range(game.stock_size):
        out[index(at + place)] = game.stock[index(game.stock_size - 1 - place)] + 1


@inlined
def marked(observation: Int8s, at: int, width: int) -> int:
    """Which column of a field holds its 1. For a field that is all 0, the first."""
    place = 0
    for column in range(width):
        if observation[at + column]:
            place = column
    return place


@inlined
def neighbour(place: int, players: int) -> int:
    """How far on a seat is, counting them as: the player, the next, the last, and then the rest."""
    if place < 2 or place >= players:
        return place
    return min(players, MAX_PLAYERS) - 1 if place == 2 else place - 1


# The unseen cards


@inlined
def chance_of_none(wanted: int, cards: int, draws: int) -> float:
    """The chance that `draws` of `cards` cards hold none of the `wanted` ones."""
    chance = 1.0
    for drawn in range(min(draws, cards)):
        chance *= max(cards - wanted - drawn, 0) / (cards - drawn)
    return chance


@inlined
def bring_to_top(
    game: Struct, weight: Callable[[int, Hints], float], hints: Hints, rng: Struct
) -> None:
    """Pick the stock's next card, each in proportion to `weight(card, hints)`."""
    last, total = game.stock_size - 1, 0.0
    for place in range(last + 1):
        total += weight(game.stock[place], hints)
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


@inlined
def order_stock(
    game: Struct, needs: int, weight: Callable[[int, int, Hints], float], hints: Hints, rng: Struct
) -> None:
    """Order the stock for dealing to the other hands in turn. Byte k of `needs` is the number of
    cards for the seat k steps on.

    A deal comes in proportion to the product of `weight(card, steps, hints)` over all cards, with
    `steps` 0 for those that are left over. Dealing one card at a time would not do that, and could
    leave a seat only cards that are to be kept out. So pairs are swapped, by Barker's rule.
    """
    stock, last = game.stock, game.stock_size - 1
    shuffle(rng, stock, last + 1)
    for sweep in range(1, _MOST_SWEEPS):
        forced = 0
        for place in range(last, -1, -1):
            owner = _owner(last - place, needs)
            for other in range(place if owner else 0):
                rival = _owner(last - other, needs)
                if rival != owner:
                    mine, its = stock[place], stock[other]
                    kept = weight(mine, owner, hints) * weight(its, rival, hints)
                    swapped = weight(its, owner, hints) * weight(mine, rival, hints)
                    if fraction(rng) * (kept + swapped) < swapped:
                        stock[place], stock[other] = its, mine
            forced += weight(stock[place], owner, hints) <= KEPT_OUT
        if sweep >= _SWEEPS and not forced:
            return


@inlined
def _owner(depth: int, needs: int) -> int:
    """How far on the seat is that gets the card with `depth` cards above it, or 0."""
    steps = 0
    while needs:
        needs, steps = needs >> 8, steps + 1
        depth -= needs & 255
        if depth < 0:
            return steps
    return 0


# A `heuristic` adds up weighted considerations for each legal move


def weight_table(**considerations: tuple[float, ...]) -> Structs:
    """A struct for each column of weights, with a field for each consideration."""
    fields = [(name, np.float64) for name in considerations]
    return np.array(list(zip(*considerations.values(), strict=True)), fields)


@inlined
def best_move(
    score: Callable[[Hints, Struct, int], float],
    hints: Hints,
    weight: Struct,
    mask: Int8s,
    rng: Struct,
) -> int:
    """With a little noise, which breaks ties. Its long tail breaks any cycle in the end."""
    best, best_score = -1, 0.0
    for move in range(len(mask)):
        if mask[move]:
            total = score(hints, weight, move) + _NOISE / (1 - fraction(rng))
            if best < 0 or total > best_score:
                best, best_score = move, total
    return best
