"""The Gymnasium environment: one seat, with agents in all the others."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from vandtia_env.arrays import Floats
from vandtia_env.engine.game import Game
from vandtia_env.engine.positions import Position
from vandtia_env.engine.registry import find_game
from vandtia_env.engine.state import RUNNING, TRUNCATED
from vandtia_env.envs.core import rendering
from vandtia_env.envs.core.many import MAX_REDEALS
from vandtia_env.envs.core.opponents import Opponents, load_opponents, reseeded
from vandtia_env.envs.core.single import SingleGame
from vandtia_env.envs.recording import record_of
from vandtia_env.envs.records import Record
from vandtia_env.errors import OptionError, PositionError
from vandtia_env.schema import whole_number


def seat_spaces(game: Game) -> "tuple[spaces.Box[np.float32], spaces.Discrete[np.int64]]":
    """The observation space and the action space of a single seat."""
    high = game.layout.high.astype(np.float32)
    return spaces.Box(np.zeros_like(high), high), spaces.Discrete(len(game.moves))


class SeatEnv(gymnasium.Env[Floats, Any]):
    """A step is the learner's move, then the opponents' until it is the learner's turn again.

    `opponents` is one agent for all the other seats, or a list in playing order from the seat
    after the learner's. With `seat=None`, each reset draws a seat. `render_view` is `"all"`, a
    seat's number, or `"own"` for the learner's.
    """

    metadata = {"render_modes": rendering.MODES, "render_fps": rendering.FRAMES_A_SECOND}

    def __init__(
        self,
        game: str | Game,
        *,
        opponents: Opponents = "greedy",
        seat: int | None = None,
        render_mode: str | None = None,
        render_view: int | str = "all",
        illegal: str = "forfeit",
        **options: Any,
    ) -> None:
        self.game = find_game(game)
        self.options = self.game.parse_options(options)
        self.render_mode = rendering.checked_mode(render_mode)
        self.observation_space, self.action_space = seat_spaces(self.game)
        self.opponents = load_opponents(opponents, self.game, self.options.players)
        self._draws_seat = seat is None
        self.seat = 0 if seat is None else whole_number("seat", seat, 0, self.options.players - 1)
        self._playing = SingleGame(self.game, self.options, illegal)
        self._renderer = rendering.Renderer(self._playing, render_view)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        """Deal, or start from `options["position"]`, and play on to the learner's first turn.

        A deal that ends before that turn is dealt again.
        """
        playing, position = self._playing, (options or {}).get("position")
        playing.start(seed, position)
        if seed is not None:
            super().reset(seed=int(seed))
            self.opponents = reseeded(self.opponents, seed)
        if self._draws_seat:
            self.seat = int(self.np_random.integers(self.options.players))
        for _ in range(MAX_REDEALS):
            self._let_opponents_play()
            if playing.status == RUNNING:
                return self._seen()
            if position is not None:
                raise PositionError(f"this game ends before seat {self.seat} has a turn")
            playing.start()
        raise OptionError(f"every game ends before seat {self.seat} has a turn; raise max_moves")

    def step(self, action: Any) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        playing = self._playing
        playing.play(action)
        self._let_opponents_play()
        observation, info = self._seen()
        reward, truncated = playing.collect_rewards()[self.seat], playing.status == TRUNCATED
        return observation, reward, playing.status != RUNNING and not truncated, truncated, info

    def _let_opponents_play(self) -> None:
        playing = self._playing
        while playing.status == RUNNING and playing.turn != self.seat:
            opponent = self.opponents[(playing.turn - self.seat - 1) % self.options.players]
            playing.play(opponent.choose(playing.observation[None], playing.mask[None])[0])

    def _seen(self) -> tuple[Floats, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        observation, mask = self._playing.observe(self.seat)
        info = self._playing.info(self.seat) | {"action_mask": mask, "seat": self.seat}
        return observation.astype(np.float32), info

    def action_masks(self) -> NDArray[np.bool_]:
        """Which actions are legal now."""
        return self._playing.mask.astype(np.bool_)

    def position(self) -> Position:
        """The whole position, as plain JSON data that `reset` takes."""
        return self._playing.position()

    def view(self) -> Position:
        """The position, with `?` for every card that the learner has not seen."""
        return self._playing.view(self.seat)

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
        self._renderer.close()
