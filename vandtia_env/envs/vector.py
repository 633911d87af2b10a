"""The Gymnasium vector environment, which `gymnasium.make_vec` gives."""

from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from vandtia_env.engine.game import Game
from vandtia_env.errors import IllegalMoveError, OptionError, brief, unknown
from vandtia_env.runner.arguments import action_array, reset_options, seed_from_np_random
from vandtia_env.runner.opponents import Opponents
from vandtia_env.runner.seats import ManySeats, OneSeat
from vandtia_env.support.arrays import Flags, Floats, Rows
from vandtia_env.support.schema import plain_name, whole_number

Infos = dict[str, Any]

_MODES = {mode.value.lower(): mode for mode in AutoresetMode}
_ASK_FOR_SYNC = 'give make_vec vectorization_mode="sync"'
_NO_LIMIT = 2**63 - 1


class SeatVectorEnv(VectorEnv[Any, Any, NDArray[Any]]):
    """`num_envs` of the Gymnasium environment, with the learner's and opponents' moves batched.

    With `skip_forced`, a move that is the only legal one is made without asking.
    `max_episode_steps` and `disable_env_checker` are those of `gymnasium.make`; it has no checker.
    """

    metadata: dict[str, Any] = {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": []}

    def __init__(
        self,
        game: str | Game,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        opponents: Opponents | None = None,
        seat: int | None = None,
        illegal: str = "forfeit",
        skip_forced: bool = False,
        render_mode: None = None,
        features: bool = False,
        history: int | None = None,
        max_episode_steps: int | None = None,
        disable_env_checker: bool | None = None,
        **options: Any,
    ) -> None:
        if render_mode is not None or "render_view" in options:
            self.render()
        mode = plain_name(getattr(autoreset_mode, "value", autoreset_mode)).replace("_", "")
        if mode not in _MODES:
            known = (known.value for known in AutoresetMode)
            raise OptionError(unknown("autoreset_mode", autoreset_mode, known))
        self.autoreset_mode = _MODES[mode]
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        self._seats = ManySeats.at_one_table(
            game,
            num_envs,
            opponents,
            options,
            seat=seat,
            illegal=illegal,
            skip_forced=skip_forced,
            features=features,
            history=history,
        )
        self.num_envs = self._seats.size
        self.single_observation_space, self.single_action_space = self._seats.view.spaces()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        limit = _NO_LIMIT if max_episode_steps in (None, -1) else max_episode_steps
        self._max_steps = whole_number("max_episode_steps", limit, 1, _NO_LIMIT)
        self._awaits_deal = np.zeros(self.num_envs, np.bool_)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, Infos]:
        """Deal every game, or those of `options["reset_mask"]`. A list has a seed for each game."""
        seats, given = self._seats, reset_options(options)
        if given.get("position") is not None:
            raise OptionError(f"this vector environment takes no position; {_ASK_FOR_SYNC}")
        chosen = np.asarray(given.get("reset_mask", np.full(self.num_envs, True)))
        if chosen.dtype != np.bool_ or chosen.shape != seats.rows.shape:
            raise OptionError(f"reset_mask must be {self.num_envs} booleans, not {brief(chosen)}")
        if not chosen.all():
            seats.require_turn()
        if isinstance(seed, list | tuple | range) or getattr(seed, "ndim", 0) == 1:
            seats.deal_seeded(seats.rows[chosen], seed)
        else:
            self._deal(seats.rows[chosen], seed)
        self._awaits_deal &= ~chosen
        return seats.observations(), self._infos()

    def _deal(self, rows: Rows, seed: Any) -> None:
        games_seed = seed_from_np_random(self) if seed is None else seed
        if games_seed is not None:
            self._seats.seed(games_seed)
        if seed is not None:
            super().reset(seed=int(seed))
        self._seats.deal(rows)

    def step(self, actions: Any) -> tuple[Any, Floats, Flags, Flags, Infos]:
        """In next-step mode, the action for a game that has just ended is ignored."""
        seats = self._seats
        seats.require_turn()
        if self.autoreset_mode == AutoresetMode.DISABLED and self._awaits_deal.any():
            row = self._awaits_deal.argmax()
            raise IllegalMoveError(f"game {row} is over; call reset with a reset_mask")
        playing = seats.rows[~self._awaits_deal]
        moves = action_array(actions, self.num_envs)[playing]
        rewards, terminated, truncated = seats.play(playing, moves)
        truncated[playing] |= seats.steps[playing] >= self._max_steps
        ended, finals = terminated | truncated, {}
        if self.autoreset_mode == AutoresetMode.SAME_STEP:
            to_deal, finals = ended, self._finals(ended)
        else:
            to_deal, self._awaits_deal = self._awaits_deal, ended
        seats.deal(seats.rows[to_deal])
        infos = self._infos() | finals
        return seats.observations(), rewards, terminated, truncated, infos

    def action_masks(self) -> Flags:
        """Which actions are legal now, a row for each game."""
        return self._seats.masks().view(np.bool_)

    def _infos(self) -> Infos:
        masks = np.array(self.action_masks(), np.int8)
        infos = self._seats.facts(self._seats.rows) | {"action_mask": masks}
        return _with_validity(infos, np.full(self.num_envs, True))

    def _finals(self, ended: Flags) -> Infos:
        """The last observations and infos of the games that have ended, and of no other."""
        if not ended.any():
            return {}
        rows, last_seen = np.flatnonzero(ended), np.full(self.num_envs, None)
        observations, masks = self._seats.last_seen(rows)
        for row, observation in zip(rows, observations, strict=True):
            last_seen[row] = observation
        infos = {}
        for key, values in (self._seats.facts(rows) | {"action_mask": masks}).items():
            infos[key] = np.zeros((self.num_envs, *values.shape[1:]), values.dtype)
            infos[key][rows] = values
        finals = {"final_obs": last_seen, "final_info": _with_validity(infos, ended)}
        return _with_validity(finals, ended)

    def call(self, name: str, *arguments: Any, **keywords: Any) -> tuple[Any, ...]:
        """Each game's attribute, or what its method returns, as in Gymnasium's own classes."""
        if name == "action_masks":
            return tuple(self.action_masks(*arguments, **keywords))
        shared = {
            "metadata": self.metadata,
            "observation_space": self.single_observation_space,
            "action_space": self.single_action_space,
        }
        games = (OneSeat(self._seats, row, shared, _ASK_FOR_SYNC) for row in range(self.num_envs))
        found = (getattr(game, name) for game in games)
        return tuple(it(*arguments, **keywords) if callable(it) else it for it in found)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> NoReturn:
        raise AttributeError(
            f"the games share one engine, so {brief(name)} cannot be set on each; {_ASK_FOR_SYNC}"
        )

    def close_extras(self, **_: Any) -> None:
        self._seats.close()

    def render(self) -> NoReturn:
        raise OptionError(f"this vector environment does not render; {_ASK_FOR_SYNC}")


def _with_validity(infos: Infos, valid: Flags) -> Infos:
    """Gymnasium pairs each key with `_key`, which says for which games it holds a value."""
    return infos | {f"_{key}": valid.copy() for key in infos}
