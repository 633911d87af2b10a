"""A game as a tree of immutable nodes, in which every card of a shuffle is a chance event."""

import hashlib
from collections import Counter
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from vandtia_env.engine.events import LOG, read_log
from vandtia_env.engine.game import Game
from vandtia_env.engine.history import RecentEvents, remember_move
from vandtia_env.engine.kernels import DEAL, PLAY, Slot, seen_by
from vandtia_env.engine.rng import MAX_PICKS, SCRIPT
from vandtia_env.engine.state import RUNNING, struct
from vandtia_env.errors import IllegalMoveError, brief
from vandtia_env.support.arrays import Int8s, Structs


@dataclass(frozen=True, eq=False)
class Node:
    game: Game
    slot: bytes
    """The engine's state and outputs. At a chance node, those from before the unfinished move."""
    turn: int = 0
    status: int = RUNNING
    unfinished: tuple[int, int] = (DEAL, 0)
    """The order and the move that wait for a shuffle."""
    picks: bytes = b""
    choices: bytes = b""
    """The cards that the shuffle has yet to place. Only a chance node has any."""
    logs: Structs | None = None
    """The events of the move that this node completes."""

    @classmethod
    def at(cls, game: Game, states: Structs, order: int) -> Self:
        """From an array of one state: a blank one to `DEAL`, or a sound one to `RESUME`."""
        slot = (bytes(SCRIPT.itemsize) + states.tobytes()).ljust(_slot_type(game).itemsize, b"\0")
        return cls(game, slot)._after(order, 0)

    def child(self, action: int) -> Self:
        """After a move, or at a chance node, after the card `action` is laid next in the stock."""
        if self.choices:
            if not (0 <= action < 256 and action in self.choices and len(self.picks) < MAX_PICKS):
                raise IllegalMoveError(f"chance cannot pick the card {brief(action)} here")
            return self._after(*self.unfinished, self.picks + bytes([action]))
        if self.status != RUNNING:
            raise IllegalMoveError("the game is over")
        if not (0 <= action < len(self.mask) and self.mask[action]):
            raise self.game.illegal_move(action, self.mask, f"player_{self.turn}")
        return self._after(PLAY, action)

    def _after(self, order: int, move: int, picks: bytes = b"") -> Self:
        slot = np.frombuffer(bytearray(self.slot), _slot_type(self.game))
        script = slot["game"]["script"][0]
        script["given"], script["used"] = len(picks), 0
        script["picks"][: len(picks)] = list(picks)
        logs = np.zeros(1, LOG)
        turn, status, _ = self.game.kernels.drive_slot(slot, order, move, logs)
        if choices := script["choices"][: script["open"]].tobytes():
            waiting = (order, move), picks, choices
            return type(self)(self.game, self.slot, self.turn, RUNNING, *waiting)
        heard = logs if order == PLAY else None
        return type(self)(self.game, slot.tobytes(), turn, status, logs=heard)

    def chances(self) -> list[tuple[int, float]]:
        """Each card that can come next, with its probability."""
        return [(card, n / len(self.choices)) for card, n in sorted(Counter(self.choices).items())]

    @property
    def is_dealt(self) -> bool:
        return not self.choices or self.unfinished[0] != DEAL

    @property
    def players(self) -> int:
        return int(self._view()["game"]["players"][0])

    @property
    def mask(self) -> Int8s:
        return self._view()["mask"][0]

    @property
    def rewards(self) -> NDArray[np.float64]:
        """What each seat has earned so far."""
        return self._view()["rewards"][0, : self.players]

    def observe(self, seat: int) -> Int8s:
        """What a seat at the table sees: nothing before the first deal."""
        if seat == self.turn or not self.is_dealt:
            return self._view()["observation"][0]
        return seen_by(self.game.observation, self.states(), seat)

    def states(self) -> Structs:
        """An array of one plain state, which would shuffle for itself."""
        return np.frombuffer(bytearray(self.slot), self.game.state, 1, SCRIPT.itemsize)

    def _view(self) -> Slot:
        return np.frombuffer(self.slot, _slot_type(self.game))

    def __deepcopy__(self, _: object) -> Self:
        return self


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

    def __deepcopy__(self, _: object) -> Self:
        return self


@cache
def _slot_type(game: Game) -> np.dtype[np.void]:
    """The engine's slot, which starts with `script` and then a plain state.

    With `script` last, Numba would take this state for a subtype of the plain one.
    """

    def fields(dtype: Any) -> dict[str, Any]:
        return {name: dtype[name] for name in dtype.names}

    state = struct(("script", SCRIPT), *fields(game.state).items())
    return struct(*(fields(game.kernels.slot) | {"game": state}).items())


def _digest(earlier: str, news: bytes) -> str:
    return hashlib.blake2b(earlier.encode() + news, digest_size=16).hexdigest()
