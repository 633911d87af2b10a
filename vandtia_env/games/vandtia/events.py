"""What a move of Vändtia can bring about. A kind's place here is its code in a history."""

from vandtia_env.engine.events import EventKind, event_codes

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
