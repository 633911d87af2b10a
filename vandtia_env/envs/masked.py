"""A wrapper for libraries that hand a policy nothing but the observation."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.utils import RecordConstructorArgs
from numpy.typing import NDArray

Masked = dict[str, NDArray[Any]]


class MaskInObservation(gymnasium.ObservationWrapper[Masked, Any, Any], RecordConstructorArgs):
    """Makes the Gymnasium environment's observations dicts of `observation` and `action_mask`.

    Observations that are dicts already, as with `history`, gain the key `action_mask`.
    """

    def __init__(self, env: gymnasium.Env[Any, Any]) -> None:
        RecordConstructorArgs.__init__(self)
        gymnasium.ObservationWrapper.__init__(self, env)
        mask = spaces.Box(0, 1, (spaces.flatdim(env.action_space),), np.int8)
        self.observation_space: Any = spaces.Dict(**_parts(env.observation_space), action_mask=mask)

    def observation(self, observation: Any) -> Masked:
        mask = self.get_wrapper_attr("action_masks")()
        return _parts(observation) | {"action_mask": np.array(mask, np.int8)}


def _parts(whole: Any) -> dict[str, Any]:
    return dict(whole) if isinstance(whole, Mapping) else {"observation": whole}
