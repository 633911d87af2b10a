"""From the engine's events to those that are told and animated."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from vandtia_env.display.scene import ShownEvent
from vandtia_env.engine.contract import Move
from vandtia_env.engine.events import Event
from vandtia_env.engine.positions import rank_of

DRAWS = ("draw", "refill")
"""The kinds whose cards only their own seat sees. A refill comes unasked."""


def of_move(move: Move, events: Sequence[Event], phase: str, players: int) -> Iterator[ShownEvent]:
    """What a move that was made in `phase` did, short of any new deal."""
    (_, seat, _, laid, *_), *effects = events
    laid = laid or (move.card,)
    if move.verb in ("play", "table", "stack"):
        yield ShownEvent(move.verb, seat, laid, target=(seat + move.steps) % players)
    elif move.verb == "pickup" and move.card:
        yield ShownEvent("take up", seat, laid)
    elif move.verb == "done" and phase != "more":
        yield ShownEvent("quiet" if phase == "lappen" else "ready", seat)
    elif move.verb in ("pass", "pickup", "draw") and not any(event.cards for event in effects):
        yield ShownEvent("pass", seat)
    if move.suit:
        yield ShownEvent("name", seat, suit=move.suit)

    others = {event.seat for event in effects if event.kind == "draw"} - {seat}
    is_ace = rank_of(move.card) == "A" and len(others) == players - 1
    if is_ace:
        yield ShownEvent("ace", seat)
    is_unasked = is_ace or (not others and move.verb not in ("draw", "done"))
    kinds = {"show": move.verb, "draw": "refill" if is_unasked else "draw"}
    for event in effects:
        if event.cards or event.kind != "take":
            kind = kinds.get(event.kind, event.kind)
            yield ShownEvent(kind, event.seat, event.cards, number=event.number)


def of_deal(events: Sequence[Event]) -> list[ShownEvent]:
    """The start of a later deal. Only a starting ace brings draws."""
    begins = ShownEvent("deal", number=events[0].number + 1)
    return [begins] + [ShownEvent("starting ace")] * any(event.kind == "draw" for event in events)


def joined(events: Sequence[ShownEvent]) -> list[ShownEvent]:
    """The cards that one seat plays in a row, or draws, as one event."""
    whole = []
    for (kind, _), group in groupby(events, lambda event: (event.kind, event.seat)):
        run = list(group)
        cards = tuple(card for event in run for card in event.cards)
        whole += [run[0]._replace(cards=cards)] if kind in ("play", *DRAWS) else run
    return whole
