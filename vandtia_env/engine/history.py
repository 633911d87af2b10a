"""What a seat has seen happen: as plain dicts, and as an array of its last events."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vandtia_env.arrays import Int16s, Int32s, Rows, Structs
from vandtia_env.engine.events import MOVE, MOVE_KIND, PRIVATE, PUBLIC, Event, EventKind, Log
from vandtia_env.engine.jit import index, inlined, kernel
from vandtia_env.engine.state import MAX_PLAYERS
from vandtia_env.errors import OptionError, brief
from vandtia_env.schema import whole_number

COLUMNS = ("event", "seat", "move", "card", "number")
"""`event`, `move` and `card` are an index plus 1, so that 0 means none."""
WIDTH = len(COLUMNS)
MAX_LENGTH = 4_096
MAX_NUMBER = 1_023


def history_length(length: object) -> int:
    """A user's `history=N`. None and 0 ask for no history."""
    return 0 if length is None else whole_number("history", length, 0, MAX_LENGTH)


class HistoryFormat:
    """How one game's histories are written."""

    columns = COLUMNS

    def __init__(
        self, kinds: Sequence[EventKind], moves: Sequence[str], cards: Sequence[str]
    ) -> None:
        self.kinds = (MOVE_KIND, *kinds)
        self.events = tuple(kind.name for kind in self.kinds)
        self._numbers = {kind.name: kind.number for kind in self.kinds}
        self._moves, self._cards = moves, cards
        highs = len(self.kinds), MAX_PLAYERS - 1, len(moves), len(cards), MAX_NUMBER
        self.high = np.array(highs, np.int16)
        """The largest value of each column. The smallest is 0."""

    def as_dicts(self, events: Iterable[Event], seat: int) -> list[dict[str, Any]]:
        """What `seat` saw of `events`."""
        return [self._as_dict(seen) for event in events if (seen := event.as_seen_by(seat))]

    def decode(self, history: ArrayLike) -> list[Any]:
        """An array's events as dicts, with seats counted from the observer. A list for each of
        a batch. Only an event with a single card has `cards`."""
        rows = np.asarray(history)
        is_numeric = rows.ndim in (2, 3) and rows.shape[-1] == WIDTH and rows.dtype.kind in "iuf"
        if not is_numeric or (rows != np.clip(rows.round(), 0, self.high)).any():
            raise OptionError(f"a history has rows of {', '.join(COLUMNS)}, not {brief(history)}")
        if rows.ndim == 3:
            return [self.decode(one) for one in rows]
        return [
            self._as_dict(
                Event(
                    self.events[kind - MOVE],
                    seat,
                    move - 1 if move else None,
                    (self._cards[card - 1],) if card else (),
                    number,
                )
            )
            for kind, seat, move, card, number in rows.astype(int).tolist()
            if kind
        ]

    def _as_dict(self, event: Event) -> dict[str, Any]:
        told: dict[str, Any] = {"event": event.kind, "seat": event.seat}
        if event.move is not None:
            told["move"] = self._moves[event.move]
        if name := self._numbers[event.kind]:
            told[name] = event.number
        if event.cards:
            told["cards"] = list(event.cards)
        return told


class Rings(NamedTuple):
    """The last events of many games, kept for each seat as that seat saw them."""

    rows: Int16s
    """Games by seats by the rows' numbers. Each new row replaces the oldest."""
    oldest: Int32s
    """Games by seats: where the oldest row starts."""

    @classmethod
    def empty(cls, games: int, seats: int, length: int) -> "Rings":
        shape = games, seats
        return cls(np.zeros((*shape, length * WIDTH), np.int16), np.zeros(shape, np.int32))

    @property
    def length(self) -> int:
        return self.rows.shape[-1] // WIDTH

    def read(self, games: Rows, seats: Rows, out: Int16s) -> Int16s:
        """Fill `out[k]` with the last rows of `seats[k]` in `games[k]`. Both are trusted."""
        if out.shape[1] > self.length:
            raise OptionError(f"these games keep a history of {self.length}, not {out.shape[1]}")
        _read(self.rows, self.oldest, games, seats, out.reshape(len(out), out.shape[1] * WIDTH))
        return out


@inlined
def remember(rings: Rings, game: int, players: int, log: Log) -> None:
    """Add a move's events to the history of each seat that saw them."""
    size = rings.rows.shape[2]
    for observer in range(players):
        ring, at = rings.rows[index(game), index(observer)], rings.oldest[game, observer]
        for k in range(log.size):
            entry = log.entries[index(k)]
            is_own, is_move = entry.seat == observer, entry.kind == MOVE
            if is_own or entry.audience != PRIVATE:
                has_card = (entry.stop - entry.first == 1) & (is_own | (entry.audience == PUBLIC))
                steps = np.int64(entry.seat) - np.int64(observer)
                ring[index(at)] = entry.kind
                ring[index(at + 1)] = steps + players * (steps < 0)
                ring[index(at + 2)] = (entry.number + 1) * is_move
                ring[index(at + 3)] = (log.cards[index(entry.first * has_card)] + 1) * has_card
                ring[index(at + 4)] = entry.number * (not is_move)
                at = at + WIDTH if at + WIDTH < size else 0
        rings.oldest[game, observer] = at


@inlined
def clear(rings: Rings, game: int) -> None:
    for seat in range(rings.rows.shape[1]):
        ring = rings.rows[index(game), index(seat)]
        for at in range(len(ring)):
            ring[index(at)] = 0


@kernel()
def remember_move(rings: Rings, logs: Structs) -> None:
    """`remember`, for a single game."""
    remember(rings, 0, rings.rows.shape[1], logs[0])


@kernel()
def _read(rows: Int16s, oldest: Int32s, games: Rows, seats: Rows, out: Int16s) -> None:
    size, wanted = rows.shape[2], out.shape[1]
    for k in range(len(games)):
        game, seat = index(games[k]), index(seats[k])
        ring, end, target = rows[game, seat], oldest[game, seat], out[k]
        wrapped = max(wanted - end, 0)
        for at in range(wrapped):
            target[np.uint64(at)] = ring[np.uint64(size - wrapped + at)]
        for at in range(wrapped, wanted):
            target[np.uint64(at)] = ring[np.uint64(end - wanted + at)]
