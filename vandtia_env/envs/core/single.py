"""One game in progress. The AEC and Gymnasium environments are thin shells around this."""

import copy
import operator
from array import array
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from vandtia_env.engine.game import Game
from vandtia_env.engine.kernels import DEAL, FORFEIT, PLAY, RESUME
from vandtia_env.engine.options import Options
from vandtia_env.engine.positions import Position
from vandtia_env.engine.rng import Purpose, seeds
from vandtia_env.engine.state import FORFEITED, RUNNING
from vandtia_env.envs.core.illegal import IllegalPolicy
from vandtia_env.errors import IllegalMoveError, NotResetError, UnknownMoveError, brief
from vandtia_env.schema import whole_number

_FIRST_ROW = np.zeros(1, np.int64)
_NOT_IN_POSITION = ("seed", "random", "moves", "status")


class SingleGame:
    """Holds the compiled state, and checks everything that goes into it."""

    def __init__(self, game: Game, options: Options, illegal: str = "raise") -> None:
        self.game = game
        self.options = options
        self.illegal = IllegalPolicy(illegal)
        self.is_started = False
        self.turn = 0
        self.status = RUNNING
        self.opening = b""
        """The slot as the game began. Records and pictures are worked out from it and `actions`."""
        self.actions = array("H")
        """The moves made since then."""
        self._attach(np.zeros(1, game.kernels.slot))

    def _attach(self, slot: NDArray[np.void]) -> None:
        self._slot = slot
        self._drive = self.game.kernels.drive_slot
        self._states = slot["game"]
        self._rewards = slot["rewards"][0, : self.options.players]
        self.observation: NDArray[np.int8] = slot["observation"][0]
        """What the seat on turn sees. Each move overwrites it, and `mask`."""
        self.mask: NDArray[np.int8] = slot["mask"][0]

    def __getstate__(self) -> dict[str, Any]:
        kept = ("game", "options", "illegal", "is_started", "turn", "status", "opening", "actions")
        return {name: getattr(self, name) for name in kept} | {"slot": self._slot.tobytes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        slot = bytearray(state.pop("slot"))
        self.__dict__.update(state)
        self._attach(np.frombuffer(slot, self.game.kernels.slot))

    def start(self, seed: int | None = None, position: object = None) -> None:
        """Deal, or take up `position`. With no seed, go on with the deals of the last one."""
        states = self.game.blank_states(self.options)
        if seed is None and self.is_started:
            states["seed"] = self._states["seed"]
        else:
            states["seed"] = seeds(seed, 1, Purpose.DEALS)
        if position is not None:
            self.game.read_position(position, self.options, states)
        self._begin(states, DEAL if position is None else RESUME)

    def deal_from(self, word: int) -> None:
        """Deal the game that `ManyGames` first deals from this one of its seeds."""
        states = self.game.blank_states(self.options)
        states["seed"] = word
        self._begin(states, DEAL)

    def _begin(self, states: NDArray[np.void], order: int) -> None:
        self._states[:] = states
        self._rewards[:] = 0
        self.is_started = True
        self.turn, self.status, _ = self._drive(self._slot, order, 0)
        self.opening, self.actions = self._slot.tobytes(), array("H")

    def rewound(self) -> Self:
        """A copy of this game as it began. The same moves bring the same shuffles."""
        self._require_start()
        twin = copy.copy(self)
        twin._attach(np.frombuffer(bytearray(self.opening), self.game.kernels.slot))
        twin.turn, twin.status = int(twin._states["turn"][0]), int(twin._states["status"][0])
        twin.actions = array("H")
        return twin

    def rearrange(self, position: Position) -> None:
        """Go on from `position`, with the move count and the rewards as they are."""
        states = self.game.blank_states(self.options)
        self.game.read_position(position, self.options, states)
        for name in _NOT_IN_POSITION:
            states[name] = self._states[name]
        self._states[:] = states
        self.turn, self.status, _ = self._drive(self._slot, RESUME, 0)

    def play(self, action: Any) -> bool:
        """Make a move for the seat on turn. True if there are rewards to collect."""
        try:
            move = operator.index(action)
        except TypeError:
            raise UnknownMoveError(f"an action is an integer, not {brief(action)}") from None
        turn, status, paid = self._drive(self._slot, PLAY, move if 0 <= move < 2**31 else -1)
        if turn < 0:
            self._object_to(move)
            self.forfeit()
            return True
        self.turn, self.status = turn, status
        self.actions.append(move)
        return paid

    def forfeit(self) -> None:
        """End the game as lost by the seat on turn."""
        self.turn, self.status, _ = self._drive(self._slot, FORFEIT, 0)

    def _object_to(self, move: int) -> None:
        self._require_start()
        if self.status != RUNNING:
            raise IllegalMoveError("the game is over; call reset")
        self.illegal.object_to(self.game.illegal_move(move, self.mask, f"player_{self.turn}"))

    def collect_rewards(self) -> list[float]:
        """What each seat has earned since the last call."""
        rewards: list[float] = self._rewards.tolist()
        self._rewards[:] = 0
        return rewards

    @property
    def winners(self) -> list[int]:
        bits = int(self._states["winners"][0])
        return [seat for seat in range(self.options.players) if bits >> seat & 1]

    @property
    def rng(self) -> int:
        """The state of the game's random numbers, which changes only when cards are shuffled."""
        return int(self._states["random"][0])

    def observe(self, seat: int) -> tuple[NDArray[np.int8], NDArray[np.int8]]:
        """A fresh observation and mask for any seat."""
        self._require_start()
        if seat == self.turn:
            return self.observation.copy(), self.mask.copy()
        out = np.empty((1, len(self.observation)), np.int8)
        self.game.kernels.observe(self._states, _FIRST_ROW, np.array([self._checked(seat)]), out)
        return out[0], np.zeros_like(self.mask)

    def info(self, seat: int) -> dict[str, Any]:
        """The numbers that a seat is told beside its observation. The keys never change."""
        seats = self._states["seats"]
        info: dict[str, Any] = {name: int(seats[name][0, seat]) for name in self.game.info_fields}
        info["illegal"] = self.status == FORFEITED and seat == self.turn
        return info

    def position(self) -> Position:
        self._require_start()
        position: Position = self.game.notation.write(self._states.view(np.recarray)[0])
        return position

    def view(self, seat: int) -> Position:
        view: Position = self.game.notation.hide(self.position(), self._checked(seat))
        return view

    def _checked(self, seat: int) -> int:
        return whole_number("seat", seat, 0, self.options.players - 1)

    def _require_start(self) -> None:
        if not self.is_started:
            raise NotResetError
