"""Stable-Baselines3: a native vector environment, self-play, and models as agents."""

from vandtia_env.support.extras import require

require("train", "sb3_contrib")

from vandtia_env.sb3.self_play import SelfPlayCallback, checkpoint_of  # noqa: E402
from vandtia_env.sb3.vec_env import CardVecEnv  # noqa: E402

__all__ = ["CardVecEnv", "SelfPlayCallback", "checkpoint_of"]
