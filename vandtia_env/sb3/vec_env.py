"""The Stable-Baselines3 vector environment."""

import operator
from collections.abc import Sequence
from functools import partial
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices

from vandtia_env.agents.loading import AgentSpec
from vandtia_env.engine.game import Game
from vandtia_env.errors import OptionError, brief
from vandtia_env.runner.arguments import reset_options
from vandtia_env.runner.opponents import Opponents, seated
from vandtia_env.runner.seats import ManySeats, OneSeat, Results
from vandtia_env.support.arrays import Flags, Floats, Rows

Infos = list[dict[str, Any]]

_USE_DUMMY = "use a DummyVecEnv of the Gymnasium environment"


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
        if method_name == "action_masks":  # MaskablePPO asks at every step.
            masks = self.action_masks()
            return rows_of(masks) if indices is None else list(masks[self._rows(indices)])
        return [method(*arguments, **keywords) for method in self.get_attr(method_name, indices)]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """What each game has: its `seat`, `position` and so on, or else what all of them share."""
        if attr_name == "action_masks":
            return [partial(self._mask_of, row) for row in self._rows(indices)]
        shared = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        games = (OneSeat(self.seats, row, shared, _USE_DUMMY) for row in self._rows(indices))
        return [getattr(game, attr_name) for game in games]

    def _mask_of(self, row: int) -> Flags:
        return self.action_masks()[row]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> NoReturn:
        way_round = "call play_against" if attr_name == "opponents" else _USE_DUMMY
        raise AttributeError(
            f"the games share one engine, so {brief(attr_name)} cannot be set on each; {way_round}"
        )

    def get_images(self) -> NoReturn:
        raise OptionError(f"this vector environment does not render; {_USE_DUMMY}")

    def _rows(self, indices: VecEnvIndices) -> list[int]:
        rows = range(self.num_envs)
        return [rows[row] for row in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False] * len(self._rows(indices))

    def close(self) -> None:
        self.seats.close()


class CardVecEnv(SeatsVecEnv):
    """`num_envs` of the Gymnasium environment, with the learner's and opponents' moves batched.

    The opponents are by default `greedy`, or `random` in a game that has none. With `skip_forced`,
    a move that is the only legal one is made without asking. Every array that it returns is fresh.
    An info is empty unless its game has just ended.
    """

    def __init__(
        self,
        game: str | Game,
        num_envs: int,
        *,
        opponents: Opponents | None = None,
        seat: int | None = None,
        seed: int | None = None,
        illegal: str = "raise",
        skip_forced: bool = False,
        features: bool = False,
        history: int | None = None,
        render_mode: None = None,
        **options: Any,
    ) -> None:
        if render_mode is not None:
            self.get_images()
        seats = ManySeats.at_one_table(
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
        super().__init__(seats, *seats.view.spaces())
        self.game, self.options = seats.game, seats.games.tables[0]
        self._returns = np.zeros(self.num_envs)
        if seed is not None:
            seats.seed(seed)

    def play_against(self, pool: Sequence[AgentSpec]) -> None:
        """Share out the games among `pool`: from now on, one member has a game's other seats."""
        if not isinstance(pool, list | tuple) or not pool:
            raise OptionError(f"play_against takes a list of agents, not {brief(pool)}")
        agents = [seated(member, self.game, self.options) for member in pool]
        self.seats.seat_opponents(agents, self.seats.rows[:, None] % len(agents))

    def reset(self) -> Any:
        """The seed and the options that were set hold for this reset alone."""
        seed, given = self._seeds[0], self._options
        self._reset_options()
        if any(reset_options(options).get("position") is not None for options in given):
            raise OptionError(f"CardVecEnv takes no position; {_USE_DUMMY}")
        self._reset_seeds()
        if seed is not None:
            self.seats.seed(seed)
        self._deal(self.seats.rows)
        return self.seats.observations()

    def step_wait(self) -> tuple[Any, Floats, Flags, Infos]:
        seats = self.seats
        results = seats.play(seats.rows, self._actions)
        self._returns += results.rewards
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
        episodes = zip(self._returns[rows].tolist(), seats.steps[rows].tolist(), strict=True)
        columns = {name: values.tolist() for name, values in seats.facts(rows).items()} | {
            "terminal_observation": seats.last_seen(rows)[0],
            "TimeLimit.truncated": (results.truncated & ~results.terminated)[rows].tolist(),
            "is_success": seats.has_won(rows).tolist(),
            "episode": [{"r": reward, "l": length} for reward, length in episodes],
        }
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def _deal(self, rows: Rows) -> None:
        self._returns[rows] = 0
        self.seats.deal(rows)


def rows_of(matrix: NDArray[Any]) -> list[NDArray[Any]]:
    """A list that `np.stack` makes whole again in one copy.

    SB3 asks a vector environment for a list with each game's mask, and MaskablePPO stacks that at
    every step. Row by row, the stacking takes longer than all the games' moves.
    """
    first = matrix[0].view(_FirstRow)
    first.matrix, first.others = matrix, list(matrix[1:])
    return [first, *first.others]


class _FirstRow(np.ndarray[Any, Any]):
    """NumPy lets any one array of a sequence take over a function. Else it is a plain array."""

    matrix: NDArray[Any] | None = None
    others: list[NDArray[Any]]

    def __array_function__(self, function: Any, types: Any, arguments: Any, keywords: Any) -> Any:
        is_plain_stack = function is np.stack and len(arguments) == 1 and not keywords
        if is_plain_stack and self.matrix is not None:
            given, own = arguments[0], [self, *self.others]
            if len(given) == len(own) and all(map(operator.is_, given, own)):
                return self.matrix.copy()
        return super().__array_function__(function, types, arguments, keywords)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else np.asarray(array)

    def __repr__(self) -> str:
        return repr(np.asarray(self))
