"""The learning algorithms that a config can name."""

import pkgutil

import torch

from vandtia_env.arena.matches import usable_cores
from vandtia_env.errors import RunError
from vandtia_env.extras import require
from vandtia_env.learning.config import Config
from vandtia_env.learning.learner import Learner
from vandtia_env.learning.ppo.selfplay import SelfPlay
from vandtia_env.learning.runtime.process_group import ProcessGroup, WorkerLostError

MAX_USEFUL_THREADS = 8


def start_learner(config: Config, group: ProcessGroup) -> Learner:
    cores = max(1, usable_cores() // group.local_size)
    torch.set_num_threads(config.threads or min(cores, MAX_USEFUL_THREADS))
    if config.algorithm == "selfplay":
        return SelfPlay(config, group)
    if group.size > 1:
        refusal = RunError if group.leads else WorkerLostError  # Workers leave without a word.
        raise refusal(
            'algorithm = "sb3" trains in one process; leave out --workers and torchrun, '
            'or use algorithm = "selfplay"'
        )
    require("train", "sb3_contrib")
    learner: Learner = pkgutil.resolve_name("vandtia_env.sb3.learner:SB3Learner")(config)
    return learner
