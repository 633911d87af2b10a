"""A user's own MaskablePPO as a checkpoint, and self-play against such snapshots of it."""

from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback

from vandtia_env.agents import sb3_files
from vandtia_env.agents.base import Agent
from vandtia_env.agents.checkpoint import Checkpoint
from vandtia_env.agents.loading import AgentSpec
from vandtia_env.engine.rng import Purpose, derive
from vandtia_env.errors import OptionError
from vandtia_env.runner.opponents import reseeded, seated
from vandtia_env.sb3.vec_env import CardVecEnv
from vandtia_env.support.schema import whole_number

MAX_SNAPSHOTS = 1_000


def checkpoint_of(model: BaseAlgorithm) -> Checkpoint:
    """A copy of a MaskablePPO's MLP policy, which plays and is saved without torch."""
    name, space_type = type(model).__name__, str(type(model.observation_space))
    module = model.policy_class.__module__
    activation = sb3_files.mlp_activation(module, space_type, model.policy_kwargs, name)
    if (normalizer := model.get_vec_normalize_env()) and normalizer.norm_obs:
        raise sb3_files.refusal(name, sb3_files.SCALED)
    weights = {key: value.cpu().numpy() for key, value in model.policy.state_dict().items()}
    last_seen = None if model._last_obs is None else np.asarray(model._last_obs)
    policy = sb3_files.policy_of(weights, activation, model.num_timesteps, last_seen, name)
    return Checkpoint.from_sb3(*policy, name)


class SelfPlayCallback(BaseCallback):
    """Adds a snapshot to a pool before the first rollout, and then once in `every` steps.

    The games of a `CardVecEnv` are shared out evenly among the newest `size` snapshots and the
    agents in `keep`. Snapshots sample their moves, as the model does while it learns.
    """

    def __init__(
        self, every: int = 100_000, size: int = 8, keep: AgentSpec | Sequence[AgentSpec] = ()
    ) -> None:
        super().__init__()
        self._every = whole_number("every", every, 1, 2**63)
        self._pool = deque[Checkpoint](maxlen=whole_number("size", size, 1, MAX_SNAPSHOTS))
        self._keep: list[Any] = list(keep) if isinstance(keep, list | tuple) else [keep]

    @property
    def pool(self) -> list[Agent]:
        """The snapshots, the newest first."""
        return [it.agent(f"step {it.steps}", temperature=1.0) for it in self._pool]

    def _on_training_start(self) -> None:
        games = self.training_env.unwrapped
        if not isinstance(games, CardVecEnv):
            raise OptionError(f"SelfPlayCallback needs a CardVecEnv, not a {type(games).__name__}")
        self._games = games
        self._kept = [seated(agent, games.game, games.options) for agent in self._keep]
        self._add_snapshot()

    def _on_rollout_start(self) -> None:
        if self.model.num_timesteps - self._pool[0].steps >= self._every:
            self._add_snapshot()

    def _add_snapshot(self) -> None:
        self._pool.appendleft(checkpoint_of(self.model))
        seed = derive(self.model.seed, Purpose.TRAINING, self.model.num_timesteps)
        self._games.play_against(reseeded([*self.pool, *self._kept], seed))

    def _on_step(self) -> bool:
        return True
