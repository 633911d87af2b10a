"""The batch environment: many games stepped in one compiled call."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vandtia_env.engine.game import Game
from vandtia_env.engine.kernels import REDEAL
from vandtia_env.engine.rng import Purpose, derive, seeds
from vandtia_env.envs.core.illegal import IllegalPolicy
from vandtia_env.envs.core.many import MAX_GAMES, ManyGames
from vandtia_env.errors import NotResetError
from vandtia_env.schema import whole_number

MAX_THREADS = 256
_KEY_STEP = 0xD1B54A32D192ED03  # Any large odd number.


@dataclass(frozen=True, eq=False)
class BatchResult:
    """A row for each game. The next `step` or `reset` overwrites the arrays: copy any you keep."""

    observation: NDArray[np.int8]
    """For the player on turn. A game that has just ended is dealt again, and shows its new deal."""
    action_mask: NDArray[np.int8]
    player: NDArray[np.int64]
    rewards: NDArray[np.float32]
    """Games by seats: what this step earned."""
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    illegal: NDArray[np.bool_]
    """Where the action forfeited the game."""
    final_observation: NDArray[np.int8]
    """Where a game has just ended: what `final_player` saw last. Other rows mean nothing."""
    final_player: NDArray[np.int64]


class Batch:
    """`size` games at the same table. The results do not depend on `threads`."""

    def __init__(
        self,
        game: Game,
        size: int,
        *,
        seed: int | None = None,
        threads: int = 1,
        illegal: str = "raise",
        **options: Any,
    ) -> None:
        self.game = game
        self.options = game.parse_options(options)
        self.size = whole_number("size", size, 1, MAX_GAMES)
        self.threads = min(whole_number("threads", threads, 1, MAX_THREADS), self.size)
        self._policy = IllegalPolicy(illegal)
        self._games = ManyGames(game, [self.options], np.zeros(self.size, np.uint64))
        self._seed(seed)
        self._is_started = False
        bounds = [self.size * part // self.threads for part in range(self.threads + 1)]
        self._parts = [slice(*pair) for pair in pairwise(bounds)]
        shared = self._games.arrays._asdict()
        arrays = {name: shared[name] for name in BatchResult.__annotations__ if name in shared}
        self._result = BatchResult(illegal=np.zeros(self.size, np.bool_), **arrays)

    def _seed(self, seed: int | None) -> None:
        self._games.arrays.states["seed"] = seeds(seed, self.size, Purpose.DEALS)
        self._sampling_key = derive(seed, Purpose.SAMPLING)

    def reset(self, seed: int | None = None) -> BatchResult:
        """Deal every game anew: from `seed`, or else the next deals of the last one."""
        if seed is not None:
            self._seed(seed)
        games = self._games
        games.clear_results()
        self._result.illegal.fill(False)
        self._in_parts(lambda part: games.deal(games.rows[part]))
        self._is_started = True
        return self._result

    def step(self, actions: Any) -> BatchResult:
        """Make one move in every game. If an action raises, no game has moved."""
        if not self._is_started:
            raise NotResetError
        games = self._games
        moves, all_legal = games.check(games.rows, actions, self._policy)
        self._result.illegal[:] = False if all_legal else games.illegal(games.rows, moves)
        games.clear_results()
        self._in_parts(lambda part: games.step(games.rows[part], moves[part], REDEAL))
        return self._result

    def sample(self) -> NDArray[np.int64]:
        """A uniformly random legal action for each game, in a fresh array."""
        if not self._is_started:
            raise NotResetError
        games, sample = self._games, self.game.kernels.sample
        self._sampling_key = (self._sampling_key + _KEY_STEP) % 2**64
        key, actions = np.uint64(self._sampling_key), np.empty(self.size, np.int64)
        self._in_parts(
            lambda part: sample(games.arrays.legal, games.rows[part], key, actions[part])
        )
        return actions

    def _in_parts(self, work: Callable[[slice], None]) -> None:
        first, *others = self._parts
        running = [_helpers(os.getpid(), len(others)).submit(work, part) for part in others]
        work(first)
        for future in running:
            future.result()


@cache
def _helpers(process: int, count: int) -> ThreadPoolExecutor:
    """Threads for all batches to share. A forked process has lost them, and gets new ones."""
    return ThreadPoolExecutor(count)
