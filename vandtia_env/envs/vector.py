"""The Gymnasium vector environment, which `gymnasium.make_vec` gives."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from vandtia_env.arrays import Flags, Floats
from vandtia_env.engine.game import Game
from vandtia_env.envs.core.opponents import Opponents
from vandtia_env.envs.core.seats import ManySeats
from vandtia_env.envs.seat import seat_spaces
from vandtia_env.errors import IllegalMoveError, OptionError, brief, unknown
from vandtia_env.schema import plain_name

Infos = dict[str, Any]

_MODES = {mode.value.lower(): mode for mode in AutoresetMode}
_ASK_FOR_SYNC = 'give make_vec vectorization_mode="sync"'


class SeatVectorEnv(VectorEnv[Floats, Any, NDArray[Any]]):
    """`num_envs` of the Gymnasium environment, with the learner's and opponents' moves batched.

    With `skip_forced`, a move that is the only legal one is made without asking.
    """

    def __init__(
        self,
        game: str | Game,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        opponents: Opponents = "greedy",
        seat: int | None = None,
        illegal: str = "forfeit",
        skip_forced: bool = False,
        render_mode: None = None,
        **options: Any,
    ) -> None:
        if render_mode is not None:
            raise OptionError(f"this vector environment does not render; {_ASK_FOR_SYNC}")
        self.autoreset_mode = _checked_mode(autoreset_mode)
        self.metadata = {"autoreset_mode": self.autoreset_mode, "render_modes": []}
        self._seats = ManySeats.at_one_table(
            game, num_envs, opponents, options, seat=seat, illegal=illegal, skip_forced=skip_forced
        )
        self.num_envs = self._seats.size
        self.single_observation_space, self.single_action_space = seat_spaces(self._seats.game)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._awaits_deal = np.zeros(self.num_envs, np.bool_)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, Infos]:
        """Deal every game, or those of `options["reset_mask"]`."""
        seats, options = self._seats, options or {}
        if "position" in options:
            raise OptionError(f"this vector environment takes no position; {_ASK_FOR_SYNC}")
        chosen = np.asarray(options.get("reset_mask", np.full(self.num_envs, True)))
        if chosen.dtype != np.bool_ or chosen.shape != seats.rows.shape:
            raise OptionError(f"reset_mask must be {self.num_envs} booleans, not {brief(chosen)}")
        if not chosen.all():
            seats.require_start()
        if seed is not None:
            seats.seed(seed)
            super().reset(seed=int(seed))
        seats.deal(seats.rows[chosen])
        self._awaits_deal &= ~chosen
        return seats.observations(), self._infos()

    def step(self, actions: Any) -> tuple[Floats, Floats, Flags, Flags, Infos]:
        """In next-step mode, the action for a game that has just ended is ignored."""
        seats, playing = self._seats, self._seats.rows
        if self.autoreset_mode == AutoresetMode.DISABLED and self._awaits_deal.any():
            row = self._awaits_deal.argmax()
            raise IllegalMoveError(f"game {row} is over; call reset with a reset_mask")
        if np.shape(actions) == playing.shape:  # If not, `play` says what is wrong.
            playing = playing[~self._awaits_deal]
            actions = np.asarray(actions)[playing]
        rewards, terminated, truncated = seats.play(playing, actions)
        ended, finals = terminated | truncated, {}
        if self.autoreset_mode == AutoresetMode.SAME_STEP:
            to_deal, finals = ended, self._finals(ended)
        else:
            to_deal, self._awaits_deal = self._awaits_deal, ended
        seats.deal(seats.rows[to_deal])
        return seats.observations(), rewards, terminated, truncated, self._infos() | finals

    def action_masks(self) -> Flags:
        """Which actions are legal now, a row for each game."""
        return self._seats.masks().view(np.bool_)

    def _infos(self, valid: Flags | bool = True) -> Infos:
        infos = self._seats.facts(self._seats.rows) | {"action_mask": self._seats.masks()}
        return self._with_validity(infos, valid)

    def _finals(self, ended: Flags) -> Infos:
        if not ended.any():
            return {}
        rows, last_seen = np.flatnonzero(ended), np.full(self.num_envs, None)
        for row, observation in zip(rows, self._seats.observations(rows), strict=True):
            last_seen[row] = observation
        finals = {"final_obs": last_seen, "final_info": self._infos(ended)}
        return self._with_validity(finals, ended)

    def _with_validity(self, infos: Infos, valid: Flags | bool) -> Infos:
        """Gymnasium pairs each key with `_key`, which says for which games it holds a value."""
        return infos | {f"_{key}": np.full(self.num_envs, valid) for key in infos}


def _checked_mode(mode: AutoresetMode | str) -> AutoresetMode:
    name = plain_name(getattr(mode, "value", mode)).replace("_", "")
    if name not in _MODES:
        raise OptionError(unknown("autoreset_mode", mode, (m.value for m in AutoresetMode)))
    return _MODES[name]
