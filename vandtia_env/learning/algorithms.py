"""The learning algorithms that a config can name."""

import torch

from vandtia_env.arena.matches import usable_cores
from vandtia_env.errors import RunError
from vandtia_env.extras import require
from vandtia_env.learning.config import Config
from vandtia_env.learning.learner import Learner
from vandtia_env.learning.selfplay import SelfPlay
from vandtia_env.learning.team import Team, TeamLostError

MOST_USEFUL_THREADS = 8


def start_learner(config: Config, team: Team) -> Learner:
    cores = max(1, usable_cores() // team.local_size)
    torch.set_num_threads(config.threads or min(cores, MOST_USEFUL_THREADS))
    if config.algorithm == "selfplay":
        return SelfPlay(config, team)
    if team.size > 1:
        refusal = RunError if team.leads else TeamLostError  # Followers leave without a word.
        raise refusal(
            'algorithm = "sb3" trains in one process; leave out --workers and torchrun, '
            'or use algorithm = "selfplay"'
        )
    require("train", "sb3_contrib")
    from vandtia_env.learning.sb3_learner import SB3Learner

    return SB3Learner(config)
