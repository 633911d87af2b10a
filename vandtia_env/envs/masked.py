"""A wrapper for libraries that hand a policy nothing but the observation."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

Masked = dict[str, NDArray[Any]]


class MaskInObservation(gymnasium.ObservationWrapper[Masked, Any, NDArray[np.float32]]):
    """Makes the Gymnasium environment's observations dicts of `observation` and `action_mask`."""

    def __init__(self, env: gymnasium.Env[NDArray[np.float32], Any]) -> None:
        super().__init__(env)
        self._action_masks = env.get_wrapper_attr("action_masks")
        moves = spaces.flatdim(env.action_space)
        self.observation_space: Any = spaces.Dict(
            observation=env.observation_space, action_mask=spaces.Box(0, 1, (moves,), np.int8)
        )

    def observation(self, observation: NDArray[np.float32]) -> Masked:
        return {"observation": observation, "action_mask": self._action_masks().astype(np.int8)}
