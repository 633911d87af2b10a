"""What each player remembers, built from the engine's events."""

import hashlib
from dataclasses import dataclass
from typing import Self

import numpy as np

from vandtia_env.arrays import Int16s
from vandtia_env.engine.events import read_log
from vandtia_env.engine.history import WIDTH, RecentEvents, remember_move
from vandtia_env.openspiel.tree import FIRST_ROW, Node


@dataclass(frozen=True)
class Recall:
    digests: tuple[str, ...]
    """For each seat, of all that it has seen and done, in order."""
    recent: RecentEvents
    """Each seat's last events. They are never written to once they are here."""

    @classmethod
    def empty(cls, players: int, history: int) -> Self:
        return cls(("",) * players, RecentEvents.empty(1, players, history))

    def after(self, before: Node, action: int, node: Node) -> Self:
        """When `action` has led from `before` to `node`. A move's events wait for its shuffles."""
        digests, recent, game = list(self.digests), self.recent, node.game
        if not before.choices:
            seen = before.observe(before.turn).tobytes()
            digests[before.turn] = _digest(digests[before.turn], f"{action} ".encode() + seen)
        if node.is_dealt and not before.is_dealt:
            digests = [_digest("", node.observe(seat).tobytes()) for seat in range(len(digests))]
        if node.logs is not None:
            events = read_log(node.logs[0], game.history.kinds, game.cards)
            for seat, digest in enumerate(digests):
                if told := [it for event in events if (it := event.as_seen_by(seat))]:
                    digests[seat] = _digest(digest, repr([tuple(it) for it in told]).encode())
            if recent.length:
                recent = RecentEvents(recent.rows.copy(), recent.start.copy(), recent.final)
                remember_move(recent, node.logs)
        return type(self)(tuple(digests), recent)

    def of_one_seat(self, seat: int) -> Self:
        """With the others' forgotten."""
        kept = self.empty(len(self.digests), self.recent.length)
        kept.recent.rows[0, seat] = self.recent.rows[0, seat]
        kept.recent.start[0, seat] = self.recent.start[0, seat]
        digests = tuple(digest * (at == seat) for at, digest in enumerate(self.digests))
        return type(self)(digests, kept.recent)

    def history(self, seat: int) -> Int16s:
        """As the environments give it."""
        out = np.empty((1, self.recent.length, WIDTH), np.int16)
        return self.recent.read(FIRST_ROW, np.array([seat]), out)[0]

    def __deepcopy__(self, _: object) -> Self:
        return self


def _digest(earlier: str, news: bytes) -> str:
    return hashlib.blake2b(earlier.encode() + news, digest_size=16).hexdigest()
