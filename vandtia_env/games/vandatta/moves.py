"""Vändåtta's actions, and the events that they bring. A kind's place is its code in a history.

| Indices | Moves |
| 0-47    | `play 2C` to `play AS`: the index is the card's number |
| 48-63   | `play 8C as C` to `play 8S as S` |
| 64-67   | `draw`, `pass`, `done`, `lappen` |
"""

import numpy as np

from vandtia_env.engine.contract import Move
from vandtia_env.engine.events import EventKind, event_codes
from vandtia_env.engine.jit import inlined
from vandtia_env.engine.state import MoveSet
from vandtia_env.support.arrays import Flags

from .cards import EIGHT, EIGHTS, NAMES, SUIT_NAMES, SUITS, suit_of
from .options import VandattaOptions

FIRST_EIGHT = SUITS * EIGHT
MOVES = {
    **{f"play {card}": Move("play", card) for card in NAMES[:FIRST_EIGHT]},
    **{
        f"play {card} as {suit}": Move("play", card, suit=suit)
        for card in NAMES[FIRST_EIGHT:]
        for suit in SUIT_NAMES
    },
    **{verb: Move(verb) for verb in ("draw", "pass", "done", "lappen")},
}
DRAW, PASS, DONE, LAPPEN = range(len(MOVES) - 4, len(MOVES))

EVENTS = (
    EventKind("draw", "count", "The seat draws a card, which only it sees"),
    EventKind("reshuffle", "count", "The pile becomes a new stock, for the seat to draw from"),
    EventKind("lappen", "", "The seat says lappen"),
    EventKind("skip", "", "The seat loses its turn"),
    EventKind("reverse", "", "The seat's play turns the order round"),
    EventKind("out", "", "The seat has played its last card, which ends the deal"),
    EventKind("score", "points", "The seat's hand is counted; only it is given the cards"),
    EventKind("deal", "deal", "A later deal begins, which the seat starts; counted from 0"),
    EventKind("dealt", "", "A card of the seat's new hand. The others get no such event."),
    EventKind("show", "", "The card that starts a later deal's pile"),
)
DREW, RESHUFFLE, CALL, SKIP, REVERSE, OUT, SCORE, DEAL, DEALT, SHOW = event_codes(EVENTS)


def usable_moves(options: VandattaOptions) -> Flags:
    return np.array([name != "lappen" or options.lappen == "manual" for name in MOVES])


@inlined
def eight_move(own_suit: int, named_suit: int) -> int:
    return FIRST_EIGHT + SUITS * own_suit + named_suit


@inlined
def played(move: int) -> tuple[int, int]:
    """The card of a `play` move, and the suit that must follow it."""
    card = move if move < FIRST_EIGHT else FIRST_EIGHT + (move - FIRST_EIGHT) // SUITS
    return card, suit_of(move)


@inlined
def allow_plays(legal: MoveSet, cards: int) -> None:
    """Allow playing each card of a set; an eight, as any suit."""
    plays = cards & ~EIGHTS
    for suit in range(SUITS):
        plays |= (cards >> FIRST_EIGHT + suit & 1) * 0b1111 << eight_move(suit, 0)
    legal[0] |= plays
