"""One game in progress. The AEC and Gymnasium environments are thin shells around this."""

import copy
import operator
from array import array
from itertools import chain
from typing import Any, Self

import numpy as np

from vandtia_env.agents.base import Agent, Episodes, Turns
from vandtia_env.engine.events import LOG, Event, read_log
from vandtia_env.engine.game import Game
from vandtia_env.engine.history import RecentEvents, remember_move
from vandtia_env.engine.kernels import DEAL, FORFEIT, PLAY, RESUME, seen_by
from vandtia_env.engine.positions import Position
from vandtia_env.engine.rng import Purpose, seeds
from vandtia_env.engine.state import FORFEITED, NOT_IN_POSITION, RUNNING, Options
from vandtia_env.errors import IllegalMoveError, NotResetError, UnknownMoveError, brief
from vandtia_env.runner.arguments import IllegalPolicy
from vandtia_env.support.arrays import Int8s, Int16s, Structs
from vandtia_env.support.schema import whole_number

_ATTACHED = (
    *("_bytes", "_slot", "_drive", "_drive_unheard", "_blank", "_logs", "_rewards", "_turns"),
    *("states", "observation", "mask"),
)


class SingleGame:
    """Holds the compiled state, and checks everything that goes into it.

    Events cost nothing until they are asked for. The game is then replayed to find those so far,
    and listened to from there on.
    """

    def __init__(self, game: Game, options: Options, illegal: str = "raise") -> None:
        self.game = game
        self.options = options
        self.illegal = IllegalPolicy(illegal)
        self.is_started = False
        self.turn = 0
        self.status = RUNNING
        self.opening = b""
        """The slot as the game began. Records and events are worked out from it and `actions`."""
        self.actions = array("H")
        """The moves made since then."""
        self._events: list[list[Event]] | None = None
        self._recent: RecentEvents | None = None
        self._episodes = Episodes()
        self._attach(bytes(game.kernels.slot.itemsize))

    def _attach(self, content: bytes) -> None:
        kernels = self.game.kernels
        self._bytes = bytearray(content)
        """The slot's memory. NumPy would copy a state field by field."""
        self._slot = slot = np.frombuffer(self._bytes, kernels.slot)
        self._drive, self._drive_unheard = kernels.drive_slot, kernels.drive_slot_unheard
        self._blank = self.game.blank_states(self.options).tobytes()
        self._logs = np.zeros(1, LOG) if self._events is not None or self._recent else None
        self._rewards = slot["rewards"][0, : self.options.players]
        self.states: Structs = slot["game"]
        """An array of the one state."""
        self.observation: Int8s = slot["observation"][0]
        """What the seat on turn sees. Each move overwrites it, and `mask`."""
        self.mask: Int8s = slot["mask"][0]
        rows = self.observation[None], self.mask[None]
        self._turns = Turns(*rows, position=lambda _: self.position())

    def __getstate__(self) -> dict[str, Any]:
        kept = {name: value for name, value in vars(self).items() if name not in _ATTACHED}
        return kept | {"slot": bytes(self._bytes)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        slot = state.pop("slot")
        self.__dict__.update(state)
        self._attach(slot)

    def start(self, seed: int | None = None, position: object = None) -> None:
        """Deal, or take up `position`. With no seed, go on with the deals of the last one."""
        goes_on = seed is None and self.is_started
        word = self.states["seed"][0] if goes_on else seeds(seed, 1, Purpose.DEALS)[0]
        self.start_from(word, position)

    def start_from(self, word: int, position: object = None) -> None:
        """`start`, as `ManyGames` does from this one of its seeds."""
        states = np.frombuffer(content := bytearray(self._blank), self.game.state)
        states["seed"] = word
        if position is not None:
            self.game.read_position(position, self.options, states)
        self.abandon()
        self._bytes[: len(content)] = content
        self._rewards.fill(0)
        self.is_started = True
        self._events = self._recent = self._logs = None
        self._order(DEAL if position is None else RESUME)
        self.opening, self.actions = bytes(self._bytes), array("H")

    def _order(self, order: int) -> None:
        self.turn, self.status, _ = self._drive(self._slot, order, 0, self._logs)
        if self.status != RUNNING:
            self.abandon()

    def rewound(self) -> Self:
        """A copy of this game as it began. The same moves bring the same shuffles."""
        self._require_start()
        twin = copy.copy(self)
        twin._events = twin._recent = None
        twin._episodes = Episodes()
        twin._attach(self.opening)
        twin.turn, twin.status = int(twin.states["turn"][0]), int(twin.states["status"][0])
        twin.actions = array("H")
        return twin

    def rearrange(self, position: Position) -> None:
        """Go on from `position`, with the move count, the rewards and the events as they are."""
        self.events()
        states = self.game.blank_states(self.options)
        self.game.read_position(position, self.options, states)
        for name in (*NOT_IN_POSITION, "status"):
            states[name] = self.states[name]
        self.states[:] = states
        self._order(RESUME)

    def play(self, action: Any) -> bool:
        """Make a move for the seat on turn. True if there are rewards to collect."""
        try:
            move = operator.index(action)
        except TypeError:
            raise UnknownMoveError(f"an action is an integer, not {brief(action)}") from None
        logs = self._logs
        drive = self._drive_unheard if logs is None else self._drive
        turn, status, paid = drive(self._slot, PLAY, move if 0 <= move < 2**16 else -1, logs)
        if turn < 0:
            self._require_running()
            self.illegal.object_to(self.game.illegal_move(move, self.mask, f"player_{self.turn}"))
            self.forfeit()
            return True
        self.turn, self.status = turn, status
        self.actions.append(move)
        if logs is not None:
            if self._events is not None:
                self._events.append(read_log(logs[0], self.game.history.kinds, self.game.cards))
            if self._recent:
                remember_move(self._recent, logs)
        if status != RUNNING:
            self.abandon()
        return paid

    def ask(self, agent: Agent) -> int:
        """The agent's move for the seat on turn, with the history and the episode that it wants."""
        self._require_running()
        if not (agent.history or agent.remembers):
            return agent.decide(self._turns).item()
        history = self.history_array(self.turn, agent.history)[None] if agent.history else None
        episodes = self._episodes.numbers(agent, [0], [self.turn]) if agent.remembers else None
        return agent.decide(self._turns._replace(history=history, episodes=episodes)).item()

    def abandon(self) -> None:
        """Let the agents that remember this game forget it."""
        if self._episodes:
            self._episodes.close()

    def forfeit(self) -> None:
        """End the game as lost by the seat on turn."""
        self._order(FORFEIT)

    def events(self) -> list[list[Event]]:
        """What each move so far brought about, hidden cards included. Later moves add to it."""
        if self._events is None:
            events: list[list[Event]] = []
            self._catch_up(events)
            self._events = events
        return self._events

    def history(self, seat: int) -> list[dict[str, Any]]:
        """All that a seat has seen happen, oldest first."""
        return self.game.history.as_dicts(chain(*self.events()), self.checked_seat(seat))

    def history_array(self, seat: int, length: int) -> Int16s:
        """The last `length` events that a seat saw, in a fresh array."""
        if not self._recent or self._recent.length < length:
            recent = RecentEvents.empty(1, self.options.players, max(length, 1))
            self._catch_up(recent=recent)
            self._recent = recent
        return self._recent.of_seat(self.checked_seat(seat), length)

    def _catch_up(
        self, events: list[list[Event]] | None = None, recent: RecentEvents | None = None
    ) -> None:
        """Tell a new listener of the moves so far, and keep a log of those to come."""
        again = self.rewound()
        again._events, again._recent, again._logs = events, recent, np.zeros(1, LOG)
        for action in self.actions:
            again.play(action)
        self._logs = again._logs

    def collect_rewards(self) -> list[float]:
        """What each seat has earned since the last call."""
        rewards: list[float] = self._rewards.tolist()
        self._rewards.fill(0)
        return rewards

    @property
    def winners(self) -> list[int]:
        bits = int(self.states["winners"][0])
        return [seat for seat in range(self.options.players) if bits >> seat & 1]

    def observe(self, seat: int) -> tuple[Int8s, Int8s]:
        """A fresh observation and mask for any seat."""
        self._require_start()
        if seat == self.turn:
            return self.observation.copy(), self.mask.copy()
        seen = seen_by(self.game.observation, self.states, self.checked_seat(seat))
        return seen, np.zeros_like(self.mask)

    def info(self, seat: int) -> dict[str, Any]:
        """The numbers that a seat is told beside its observation. The keys never change."""
        info: dict[str, Any] = {
            name: int(self.states["seats"][name][0, seat]) for name in self.game.info_fields
        }
        info["illegal"] = self.status == FORFEITED and seat == self.turn
        return info

    def position(self) -> Position:
        self._require_start()
        return self.game.positions_of(self.states)[0]

    def view(self, seat: int) -> Position:
        return self.game.notation.hide(self.position(), self.checked_seat(seat))

    def checked_seat(self, seat: int) -> int:
        return whole_number("seat", seat, 0, self.options.players - 1)

    def _require_start(self) -> None:
        if not self.is_started:
            raise NotResetError

    def _require_running(self) -> None:
        self._require_start()
        if self.status != RUNNING:
            raise IllegalMoveError("the game is over; call reset")
