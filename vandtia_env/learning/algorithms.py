"""The learning algorithms that a config can name."""

import torch

from vandtia_env.arena.matches import usable_cores
from vandtia_env.learning.config import Config
from vandtia_env.learning.learner import Learner
from vandtia_env.learning.selfplay import SelfPlay
from vandtia_env.learning.team import Team

MOST_USEFUL_THREADS = 8


def start_learner(config: Config, team: Team) -> Learner:
    cores = max(1, usable_cores() // team.local_size)
    torch.set_num_threads(config.threads or min(cores, MOST_USEFUL_THREADS))
    return SelfPlay(config, team)
