"""What happens in a move, and who may see it. The rules emit it into a *log*.

Where nobody listens the log is None, and Numba compiles every emit to nothing.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from vandtia_env.engine.jit import Struct, inlined
from vandtia_env.engine.state import struct

PUBLIC, CARDS_PRIVATE, PRIVATE = range(3)
"""Who sees an event: everybody; everybody, but its cards only its seat; its seat alone."""

MOVE = 1
"""The code of the event that starts every move. A game's own kinds have the codes after it."""
NO_CARD = -1

MAX_EVENTS, MAX_CARDS = 256, 512
"""In one move. A log drops the rest."""

_ENTRY = struct(
    ("kind", np.uint8),
    ("seat", np.uint8),
    ("audience", np.uint8),
    ("number", np.int16),  # For a move, its action.
    ("first", np.int16),  # Its cards are `log.cards[first:stop]`.
    ("stop", np.int16),
)
LOG = struct(
    ("size", np.int64),
    ("cards_used", np.int64),
    ("entries", _ENTRY, MAX_EVENTS),
    ("cards", np.uint8, MAX_CARDS),
)
Log = Struct
"""One `LOG`, or None."""


class EventKind(NamedTuple):
    name: str
    number: str
    """What its number is, such as `count`, or "" if it has none."""
    meaning: str


MOVE_KIND = EventKind("move", "", "The seat makes a move")


def event_codes(kinds: Sequence[EventKind]) -> range:
    """The codes by which the rules emit a game's own kinds of event."""
    return range(MOVE + 1, MOVE + 1 + len(kinds))


class Event(NamedTuple):
    kind: str
    seat: int
    move: int | None = None
    """The action, for the kind `move`."""
    cards: tuple[str, ...] = ()
    number: int = 0
    audience: int = PUBLIC

    def as_seen_by(self, seat: int) -> "Event | None":
        if self.audience == PUBLIC or seat == self.seat:
            return self
        return self._replace(cards=()) if self.audience == CARDS_PRIVATE else None


def read_log(log: Any, kinds: Sequence[EventKind], card_names: Sequence[str]) -> list[Event]:
    """The events in one `LOG`. `kinds` starts with that of a move."""
    cards = [card_names[card] for card in log["cards"][: log["cards_used"]].tolist()]
    return [
        Event(MOVE_KIND.name, seat, number, audience=audience)
        if kind == MOVE
        else Event(kinds[kind - MOVE].name, seat, None, tuple(cards[first:stop]), number, audience)
        for kind, seat, audience, number, first, stop in log["entries"][: log["size"]].tolist()
    ]


@inlined
def begin_move(log: Log, seat: int, action: int) -> None:
    if log is not None:
        log.size = log.cards_used = 0
        emit(log, MOVE, seat, action)


@inlined
def emit(
    log: Log, kind: int, seat: int, number: int = 0, card: int = NO_CARD, audience: int = PUBLIC
) -> None:
    if log is not None:  # noqa: SIM102  Numba prunes only a test that stands alone.
        if log.size < MAX_EVENTS:
            entry = log.entries[log.size]
            entry.kind, entry.seat, entry.number, entry.audience = kind, seat, number, audience
            entry.first = entry.stop = log.cards_used
            log.size += 1
            if card != NO_CARD:
                add_card(log, card)


@inlined
def add_card(log: Log, card: int) -> None:
    """Add a card to the last event."""
    if log is not None:  # noqa: SIM102
        if log.cards_used < MAX_CARDS:
            log.cards[log.cards_used] = card
            log.cards_used += 1
            log.entries[log.size - 1].stop = log.cards_used


@inlined
def keep_move_private(log: Log) -> None:
    """The other seats do not learn that this move was made, though they see what it leads to."""
    if log is not None:
        log.entries[0].audience = PRIVATE
