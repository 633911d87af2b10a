"""What a move of Vändåtta can bring about. A kind's place here is its code in a history."""

from vandtia_env.engine.events import EventKind, event_codes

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
DRAW, RESHUFFLE, LAPPEN, SKIP, REVERSE, OUT, SCORE, DEAL, DEALT, SHOW = event_codes(EVENTS)
