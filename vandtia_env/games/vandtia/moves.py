"""Vändtia's actions, and the events that they bring. A kind's place is its code in a history.

| Indices | Moves |
| 0-107   | `play Rx1` to `play Rx8`, rank by rank; there are at most four jokers |
| 108-111 | `chance`, `pickup`, `flip`, `done` |
| 112-125 | `table R` |
| 126-237 | `stack R on +0` for every rank, then `+1`, and so on to `+7` |
| 238-251 | `pickup with R`, in `_v1` only |
"""

import numpy as np

from vandtia_env.engine.bits import in_unary
from vandtia_env.engine.contract import Move
from vandtia_env.engine.events import EventKind, event_codes
from vandtia_env.engine.jit import inlined
from vandtia_env.engine.state import MAX_PLAYERS, MoveSet, allow
from vandtia_env.support.arrays import Flags

from .cards import MAX_COPIES, NAMES, RANKS, count, deck
from .options import VandtiaOptions, VandtiaOptionsV1

_PLAYS = [(rank, n + 1) for rank in range(RANKS) for n in range(deck(2, True).count(NAMES[rank]))]
_STACKS = [(rank, steps) for steps in range(MAX_PLAYERS) for rank in range(RANKS)]

MOVES = {
    **{f"play {NAMES[rank]}x{n}": Move("play", NAMES[rank], n) for rank, n in _PLAYS},
    **{verb: Move(verb) for verb in ("chance", "pickup", "flip", "done")},
    **{f"table {name}": Move("table", name) for name in NAMES},
    **{f"stack {NAMES[r]} on +{n}": Move("stack", NAMES[r], steps=n) for r, n in _STACKS},
}
MOVES_V1 = MOVES | {f"pickup with {name}": Move("pickup", name) for name in NAMES}
CHANCE, PICKUP, FLIP, DONE, TABLE = range(len(_PLAYS), len(_PLAYS) + 5)
STACK, PICKUP_WITH = TABLE + RANKS, len(MOVES)

EVENTS = (
    EventKind("show", "", "The card that a `chance` or a `flip` turns up"),
    EventKind("take", "count", "The seat takes these cards into its hand, for all to see"),
    EventKind("burn", "count", "The seat's play burns these cards"),
    EventKind("draw", "count", "The seat draws a card, which only it sees"),
    EventKind("out", "place", "The seat has no cards left"),
    EventKind("skip", "", "The seat loses its turn"),
    EventKind("reverse", "", "The seat's play turns the order round"),
)
SHOW, TAKE, BURN, DRAW, OUT, SKIP, REVERSE = event_codes(EVENTS)


def usable_moves(options: VandtiaOptions) -> Flags:
    dealt = [deck(options.deck_count, options.jokers).count(name) for name in NAMES]
    return np.array(
        [number <= dealt[rank] for rank, number in _PLAYS]
        + [True, True, True, options.stacking]
        + [options.swap and dealt[rank] for rank in range(RANKS)]
        + [options.stacking and dealt[rank] and steps < options.players for rank, steps in _STACKS],
        np.bool_,
    )


def usable_moves_v1(options: VandtiaOptionsV1) -> Flags:
    dealt = deck(options.deck_count, options.jokers)
    pickups = [options.pickup_with_up and name in dealt for name in NAMES]
    usable = np.append(usable_moves(options), pickups)
    usable[CHANCE] = options.chance_card
    return usable


@inlined
def allow_each_rank(legal: MoveSet, first: int, zone: int) -> None:
    """Allow the move `first + rank` for each rank in `zone`."""
    for rank in range(RANKS):
        allow(legal, first + rank, count(zone, rank) > 0)


@inlined
def play_move(rank: int, number: int) -> int:
    return MAX_COPIES * rank + number - 1


@inlined
def played(move: int) -> tuple[int, int]:
    """The rank and the number of cards of a `play` move."""
    return move // MAX_COPIES, move % MAX_COPIES + 1


@inlined
def stack_move(rank: int, steps: int) -> int:
    return STACK + RANKS * steps + rank


@inlined
def stacked(move: int) -> tuple[int, int]:
    """The rank of a `stack` move, and how many seats on it goes."""
    return (move - STACK) % RANKS, (move - STACK) // RANKS


@inlined
def allow_plays(legal: MoveSet, zone: int) -> None:
    """Allow playing any number of the cards of one rank in `zone`. A rank's moves are a byte."""
    low, high = in_unary(zone)
    legal[0] |= low
    legal[1] |= high
