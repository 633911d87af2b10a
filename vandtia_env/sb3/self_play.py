"""Self-play for a user's own MaskablePPO: snapshots of the model become its opponents."""

import io
from collections import deque
from collections.abc import Sequence
from typing import Any

from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback

from vandtia_env.agents.base import Agent
from vandtia_env.agents.checkpoint import Checkpoint
from vandtia_env.agents.loading import AgentSpec, load_agent
from vandtia_env.engine.rng import Purpose, derive
from vandtia_env.envs.core.opponents import reseeded
from vandtia_env.errors import OptionError
from vandtia_env.sb3.vec_env import CardVecEnv
from vandtia_env.schema import whole_number

MAX_SNAPSHOTS = 1_000


def checkpoint_of(model: BaseAlgorithm) -> Checkpoint:
    """A copy of a MaskablePPO's MLP policy, which plays and is saved without torch."""
    saved = io.BytesIO()
    model.save(saved)
    return Checkpoint.from_bytes(saved.getvalue(), type(model).__name__, game=None)


class SelfPlayCallback(BaseCallback):
    """Adds a snapshot to a pool before the first rollout, and then once in `every` steps.

    The games of a `CardVecEnv` are shared out evenly among the newest `size` snapshots and the
    agents in `keep`. Snapshots sample their moves, as the model does while it learns.
    """

    def __init__(
        self, every: int = 100_000, size: int = 8, keep: AgentSpec | Sequence[AgentSpec] = ()
    ) -> None:
        super().__init__()
        self.every = whole_number("every", every, 1, 2**63)
        self.pool: deque[Agent] = deque(maxlen=whole_number("size", size, 1, MAX_SNAPSHOTS))
        self._keep: list[Any] = list(keep) if isinstance(keep, list | tuple) else [keep]
        self._last_added = 0

    def _on_training_start(self) -> None:
        games = self.training_env.unwrapped
        if not isinstance(games, CardVecEnv):
            raise OptionError(f"SelfPlayCallback needs a CardVecEnv, not a {type(games).__name__}")
        self._games = games
        self._kept = [load_agent(agent, game=games.game) for agent in self._keep]
        self._add_snapshot()

    def _on_rollout_start(self) -> None:
        if self.model.num_timesteps - self._last_added >= self.every:
            self._add_snapshot()

    def _add_snapshot(self) -> None:
        self._last_added = steps = self.model.num_timesteps
        self.pool.appendleft(checkpoint_of(self.model).agent(f"step {steps}", temperature=1.0))
        seed = derive(self.model.seed, Purpose.TRAINING, steps)
        self._games.play_against(reseeded([*self.pool, *self._kept], seed))

    def _on_step(self) -> bool:
        return True
