"""How the learning rates and the entropy bonus change over a run."""

from typing import NamedTuple

from vandtia_env.learning.config import Config


class Schedule(NamedTuple):
    """Factors on the config's values."""

    rate: float
    entropy: float


def schedule(config: Config, iteration: int, progress: float) -> Schedule:
    """The rates fall evenly to 0. A network that knows something already is handled more gently,
    most of all at first, while the optimisers have no moments and the critic no estimates."""
    rate = 1 - progress
    entropy = 1 - config.ppo.entropy_fade * progress * (config.algorithm == "selfplay")
    if config.init is None:
        return Schedule(rate, entropy)
    tuning = config.fine_tuning
    warmth = min(1, iteration / tuning.warm_up)
    return Schedule(rate * tuning.rate_share * warmth, entropy * tuning.entropy_share)
