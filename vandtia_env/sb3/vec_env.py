"""The Stable-Baselines3 vector environment."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices

from vandtia_env.agents.loading import AgentSpec, load_agent
from vandtia_env.arrays import Flags, Floats, Rows
from vandtia_env.engine.game import Game
from vandtia_env.envs.core.opponents import Opponents
from vandtia_env.envs.core.seats import ManySeats, Results
from vandtia_env.envs.seat import seat_spaces
from vandtia_env.errors import OptionError, brief

Infos = list[dict[str, Any]]


class SeatsVecEnv(VecEnv):
    """The part of SB3's interface that treats a `ManySeats` as so many separate environments."""

    render_mode = None

    def __init__(self, seats: ManySeats, observation_space: Any, action_space: Any) -> None:
        self.seats = seats
        super().__init__(seats.size, observation_space, action_space)

    def step_async(self, actions: Any) -> None:
        self._actions = actions

    def action_masks(self) -> Flags:
        """Which actions are legal now, a row for each game."""
        return self.seats.masks().view(np.bool_)

    def env_method(
        self, method_name: str, *arguments: Any, indices: VecEnvIndices = None, **keywords: Any
    ) -> list[Any]:
        if method_name != "action_masks":
            raise AttributeError(f"the games have no method {method_name!r}, only 'action_masks'")
        masks = self.action_masks()
        return list(masks if indices is None else masks[list(self._get_indices(indices))])

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name)] * len(list(self._get_indices(indices)))

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError(f"the games share one engine, so {attr_name!r} cannot be set on them")

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def close(self) -> None:
        pass


class CardVecEnv(SeatsVecEnv):
    """`num_envs` of the Gymnasium environment, with the learner's and opponents' moves batched.

    With `skip_forced`, a move that is the only legal one is made without asking. Every array that
    it returns is fresh. An info is empty unless its game has just ended.
    """

    def __init__(
        self,
        game: str | Game,
        num_envs: int,
        *,
        opponents: Opponents = "greedy",
        seat: int | None = None,
        seed: int | None = None,
        illegal: str = "raise",
        skip_forced: bool = False,
        **options: Any,
    ) -> None:
        seats = ManySeats.at_one_table(
            game, num_envs, opponents, options, seat=seat, illegal=illegal, skip_forced=skip_forced
        )
        super().__init__(seats, *seat_spaces(seats.game))
        self.game = seats.game
        self._returns = np.zeros(self.num_envs)
        self._lengths = np.zeros(self.num_envs, np.int64)
        if seed is not None:
            seats.seed(seed)

    def play_against(self, pool: Sequence[AgentSpec]) -> None:
        """Share out the games among `pool`: from now on, one member has a game's other seats."""
        if not isinstance(pool, list | tuple) or not pool:
            raise OptionError(f"play_against takes a list of agents, not {brief(pool)}")
        agents = [load_agent(member, game=self.game) for member in pool]
        self.seats.seat_opponents(agents, self.seats.rows[:, None] % len(agents))

    def reset(self) -> Floats:
        if any("position" in options for options in self._options):
            raise OptionError("CardVecEnv takes no position; use the Gymnasium environment")
        if self._seeds[0] is not None:
            self.seats.seed(self._seeds[0])
        self._reset_seeds()
        self._deal(self.seats.rows)
        return self.seats.observations()

    def step_wait(self) -> tuple[Floats, Floats, Flags, Infos]:
        seats = self.seats
        results = seats.play(seats.rows, self._actions)
        self._returns += results.rewards
        self._lengths += 1
        dones = results.terminated | results.truncated
        infos: Infos = [{} for _ in range(self.num_envs)]
        if len(ended := np.flatnonzero(dones)):
            for row, info in zip(ended.tolist(), self._last_infos(ended, results), strict=True):
                infos[row] = info
            self._deal(ended)
        return seats.observations(), results.rewards, dones, infos

    def _last_infos(self, rows: Rows, results: Results) -> Infos:
        """With `episode` and `is_success`, SB3 logs rewards and wins without a monitor."""
        seats = self.seats
        episodes = zip(self._returns[rows].tolist(), self._lengths[rows].tolist(), strict=True)
        columns = {name: values.tolist() for name, values in seats.facts(rows).items()} | {
            "terminal_observation": seats.observations(rows),
            "TimeLimit.truncated": results.truncated[rows].tolist(),
            "is_success": seats.has_won(rows).tolist(),
            "episode": [{"r": reward, "l": length} for reward, length in episodes],
        }
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def _deal(self, rows: Rows) -> None:
        self._returns[rows] = self._lengths[rows] = 0
        self.seats.deal(rows)
