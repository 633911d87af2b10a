"""The Gymnasium environment: one seat, with agents in all the others."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from vandtia_env.agents.base import Agent
from vandtia_env.engine.game import Game
from vandtia_env.engine.positions import Position
from vandtia_env.engine.state import RUNNING, TRUNCATED
from vandtia_env.envs import rendering
from vandtia_env.envs.records import Record, record_of
from vandtia_env.errors import InputError, NotResetError, OptionError, PositionError
from vandtia_env.runner import arguments
from vandtia_env.runner.many import MAX_REDEALS
from vandtia_env.runner.opponents import Opponents, load_opponents, reseeded
from vandtia_env.runner.seats import INTERRUPTED, were_settled
from vandtia_env.runner.single import SingleGame
from vandtia_env.runner.view import LearnerView


class SeatEnv(gymnasium.Env[Any, Any]):
    """A step is the learner's move, then the opponents' until it is the learner's turn again.

    `opponents` is one agent for all the other seats, or a list in playing order from the seat
    after the learner's. By default it is `greedy`, or `random` in a game that has no such player.
    With `seat=None`, each reset draws a seat. `render_view` is `"all"`, a seat's number, or `"own"`
    for the learner's. With `features`, observations are the game's features, and actions and masks
    are in their order of moves. With `history=N`, an observation also holds the last N events.
    """

    metadata = rendering.METADATA.copy()

    def __init__(
        self,
        game: str | Game,
        *,
        opponents: Opponents | None = None,
        seat: int | None = None,
        render_mode: str | None = None,
        render_view: int | str = "all",
        illegal: str = "forfeit",
        features: bool = False,
        history: int | None = None,
        **options: Any,
    ) -> None:
        self.game, self.options = arguments.game_and_table(game, options)
        self.metadata = SeatEnv.metadata | self.metadata
        self.render_mode = rendering.checked_mode(render_mode, self.metadata)
        self._view = LearnerView(self.game, features, history)
        self.observation_space, self.action_space = self._view.spaces()
        self.opponents = opponents
        self._draws_seat = seat is None
        self._playing = SingleGame(self.game, self.options, illegal)
        self.seat = 0 if seat is None else self._playing.checked_seat(seat)
        self._renderer = rendering.Renderer(self._playing, render_view)
        self._shown = self._view.show(self._playing.observation, self._playing.mask)
        self._is_under_way = False

    @property
    def opponents(self) -> list[Agent]:
        """In playing order. It can be set to whatever the argument `opponents` takes."""
        return self._opponents

    @opponents.setter
    def opponents(self, opponents: Opponents | None) -> None:
        self._opponents = load_opponents(opponents, self.game, self.options)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Deal, or start from `options["position"]`, and play on to the learner's first turn.

        A deal that ends before that turn is dealt again.
        """
        playing, position = self._playing, arguments.reset_options(options).get("position")
        playing.checked_seat(self.seat)
        games_seed = arguments.seed_from_np_random(self) if seed is None else seed
        was_under_way, self._is_under_way = self._is_under_way, True
        try:
            playing.start(games_seed, position)
        except InputError:  # The game is as it was.
            self._is_under_way = was_under_way
            raise
        if seed is not None:
            super().reset(seed=int(seed))
        if games_seed is not None:
            self._opponents = reseeded(self._opponents, games_seed)
        if self._draws_seat:
            self.seat = int(self.np_random.integers(self.options.players))
        for _ in range(MAX_REDEALS):
            self._let_opponents_play()
            if playing.status == RUNNING:
                return self._arrive()
            if position is not None:
                raise PositionError(f"this game ends before seat {self.seat} has a turn")
            playing.start()
        raise OptionError(f"every game ends before seat {self.seat} has a turn; raise max_moves")

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        playing = self._playing
        self._require_turn()
        if self._shown.moves is not None and playing.is_started and playing.status == RUNNING:
            (action,) = self._view.to_moves(self._shown.moves[None], [action], playing.illegal)
        self._is_under_way = True
        try:
            playing.play(action)
        except InputError:  # The game is as it was.
            self._is_under_way = False
            raise
        self._let_opponents_play()
        reward, truncated = playing.collect_rewards()[self.seat], playing.status == TRUNCATED
        terminated = playing.status != RUNNING
        if truncated:
            terminated = bool(were_settled(self.game, playing.states)[0])
        observation, info = self._arrive()
        return observation, reward, terminated, truncated, info

    def _require_turn(self) -> None:
        playing = self._playing
        if self._is_under_way:
            raise NotResetError(INTERRUPTED)
        if playing.turn != self.seat and playing.is_started and playing.status == RUNNING:
            raise NotResetError("the seat was changed during a game; call reset")

    def _let_opponents_play(self) -> None:
        playing = self._playing
        while playing.status == RUNNING and playing.turn != self.seat:
            opponent = self._opponents[(playing.turn - self.seat - 1) % self.options.players]
            playing.play(playing.ask(opponent))

    def _arrive(self) -> tuple[Any, dict[str, Any]]:
        """What the learner sees, now that it is its turn or the game is over."""
        if self.render_mode == "human":
            self.render()
        shown = self._shown = self._view.show(*self._playing.observe(self.seat))
        length = self._view.history
        history = self._playing.history_array(self.seat, length) if length else None
        self._is_under_way = False
        mask = np.array(self.action_masks(), np.int8)
        info = self._playing.info(self.seat) | {"action_mask": mask, "seat": self.seat}
        return self._view.observation(shown.numbers, history), info

    def action_masks(self) -> NDArray[np.bool_]:
        """Which actions are legal now."""
        self._require_turn()
        return self._shown.mask.astype(np.bool_)

    def position(self) -> Position:
        """The whole position, as plain JSON data that `reset` takes."""
        return self._playing.position()

    def view(self) -> Position:
        """The position, with `?` for every card that the learner has not seen."""
        return self._playing.view(self.seat)

    def history(self) -> list[dict[str, Any]]:
        """All that the learner has seen happen since the reset, oldest first."""
        return self._playing.history(self.seat)

    def record(self, name: str = "learner") -> Record:
        """The game so far, to save and replay. `name` is what it calls the learner."""
        return record_of(self._playing, self._names(name))

    def _names(self, learner: str = "learner") -> list[str]:
        from_learner = [learner, *(opponent.name for opponent in self.opponents)]
        return [from_learner[seat - self.seat] for seat in range(self.options.players)]

    def render(self) -> Any:
        pace = self.metadata["render_fps"]
        return self._renderer.render(self.render_mode, self._names(), self.seat, pace)

    def close(self) -> None:
        self._playing.abandon()
        self._renderer.close()
