"""What a seat has seen happen: as plain dicts, and as an array of its last events."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from vandtia_env.engine.bits import copy_items
from vandtia_env.engine.events import MOVE, MOVE_KIND, PRIVATE, PUBLIC, Event, EventKind, Log
from vandtia_env.engine.jit import inlined, kernel, offset
from vandtia_env.engine.state import MAX_PLAYERS
from vandtia_env.errors import OptionError, brief
from vandtia_env.support.arrays import Int16s, Int32s, Rows, Structs
from vandtia_env.support.schema import whole_number

COLUMNS = ("event", "seat", "move", "card", "number")
"""`event`, `move` and `card` are an index plus 1, so that 0 means none."""
WIDTH = len(COLUMNS)
MAX_LENGTH = 4_096
MAX_NUMBER = 1_023
FIRST_ROW = np.zeros(1, np.int64)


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

    def space(self, length: int) -> "spaces.Box[np.int16]":
        return spaces.Box(0, np.tile(self.high, (length, 1)), dtype=np.int16)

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
        events = []
        for kind, seat, move, card, number in rows[rows[:, 0] > 0].astype(int).tolist():
            action, cards = move - 1 if move else None, (self._cards[card - 1],) if card else ()
            events.append(Event(self.events[kind - MOVE], seat, action, cards, number))
        return [self._as_dict(event) for event in events]

    def _as_dict(self, event: Event) -> dict[str, Any]:
        told: dict[str, Any] = {"event": event.kind, "seat": event.seat}
        if event.move is not None:
            told["move"] = self._moves[event.move]
        if name := self._numbers[event.kind]:
            told[name] = event.number
        if event.cards:
            told["cards"] = list(event.cards)
        return told


class RecentEvents(NamedTuple):
    """The last events of many games, kept for each seat as that seat saw them.

    A seat's rows are a window that slides along room for twice as many, and then moves back.
    """

    rows: Int16s
    """Games by seats by the numbers of that room."""
    start: Int32s
    """Games by seats: where the window starts."""
    final: Int16s
    """For a game that has just ended: the window of the seat on turn."""

    @classmethod
    def empty(cls, games: int, seats: int, length: int) -> "RecentEvents":
        rows, final = (games, seats, 2 * length * WIDTH), (games, length, WIDTH)
        return cls(
            np.zeros(rows, np.int16), np.zeros(rows[:2], np.int32), np.zeros(final, np.int16)
        )

    @property
    def length(self) -> int:
        return self.final.shape[1]

    def read(self, games: Rows, seats: Rows, out: Int16s) -> Int16s:
        """Fill `out[k]` with the last rows of `seats[k]` in `games[k]`. Both are trusted."""
        if out.shape[1] > self.length:
            raise OptionError(f"these games keep a history of {self.length}, not {out.shape[1]}")
        _read(self.rows, self.start, games, seats, out)
        return out

    def of_seat(self, seat: int, length: int) -> Int16s:
        """Where there is a single game: the last rows of a trusted seat, in a fresh array."""
        return self.read(FIRST_ROW, np.array([seat]), np.empty((1, length, WIDTH), np.int16))[0]

    def replace(self, histories: Int16s | None) -> None:
        """Forget all, and take up any `histories`: games by seats by rows by columns."""
        self.rows.fill(0)
        self.start.fill(0)
        if histories is not None and histories.size:
            end, numbers = self.length * WIDTH, histories.reshape(*histories.shape[:2], -1)
            self.rows[..., end - numbers.shape[-1] : end] = numbers


@inlined
def remember(recent: RecentEvents, game: int, players: int, log: Log) -> None:
    """Add a move's events to the history of each seat that saw them."""
    size, seats = recent.rows.shape[2] // 2, np.int64(players)
    for k in range(log.size):
        entry = log.entries[offset(k)]
        kind, seat, audience = entry.kind, np.int64(entry.seat), entry.audience
        move, number = (entry.number + 1) * (kind == MOVE), entry.number * (kind != MOVE)
        has_card = entry.stop - entry.first == 1
        card = (log.cards[offset(entry.first * has_card)] + 1) * has_card
        for observer in range(seat, seat + 1) if audience == PRIVATE else range(seats):
            room = recent.rows[offset(game), offset(observer)]
            at = recent.start[offset(game), offset(observer)] + size
            if at == 2 * size:
                copy_items(room, 0, room, size, size)
                at = size
            room[offset(at)] = kind
            room[offset(at + 1)] = seat - observer + seats * (seat < observer)
            room[offset(at + 2)] = move
            room[offset(at + 3)] = card * ((seat == observer) | (audience == PUBLIC))
            room[offset(at + 4)] = number
            recent.start[offset(game), offset(observer)] = at + WIDTH - size


@inlined
def keep_final(recent: RecentEvents, game: int, seat: int) -> None:
    size = recent.rows.shape[2] // 2
    copy_items(recent.final[game], 0, recent.rows[game, seat], recent.start[game, seat], size)


@inlined
def clear(recent: RecentEvents, game: int) -> None:
    for seat in range(recent.rows.shape[1]):
        room, recent.start[game, seat] = recent.rows[game, seat], 0
        for at in range(len(room) // 2):
            room[offset(at)] = 0


@kernel()
def remember_move(recent: RecentEvents, logs: Structs) -> None:
    """`remember`, for a single game."""
    remember(recent, 0, recent.rows.shape[1], logs[0])


@kernel()
def _read(rows: Int16s, start: Int32s, games: Rows, seats: Rows, out: Int16s) -> None:
    size, wanted = rows.shape[2] // 2, out.shape[1] * WIDTH
    for k in range(len(games)):
        game, seat = offset(games[k]), offset(seats[k])
        copy_items(out[k], 0, rows[game, seat], start[game, seat] + size - wanted, wanted)
