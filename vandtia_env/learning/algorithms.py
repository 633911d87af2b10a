"""The learning algorithms that a config can name."""

import pkgutil

import torch

from vandtia_env.arena.matches import usable_cores
from vandtia_env.extras import require
from vandtia_env.learning.config import Config
from vandtia_env.learning.learner import Learner
from vandtia_env.learning.ppo.selfplay import SelfPlay
from vandtia_env.learning.runtime.memory import check_memory
from vandtia_env.learning.runtime.process_group import ProcessGroup
from vandtia_env.learning.saved_agents import SavedAgent

MAX_USEFUL_THREADS = 8
NARROW = 256


def start_learner(config: Config, group: ProcessGroup, init: SavedAgent | None = None) -> Learner:
    """It talks to no other worker until it iterates."""
    check_memory(config, group.local_size)
    torch.set_num_threads(config.threads or _useful_threads(config, group.local_size))
    if config.algorithm == "selfplay":
        return SelfPlay(config, group, init)
    require("train", "sb3_contrib")
    learner: Learner = pkgutil.resolve_name("vandtia_env.sb3.learner:SB3Learner")(config, init)
    return learner


def _useful_threads(config: Config, workers_here: int) -> int:
    """A narrow network of ours leaves torch's threads next to nothing to do, and they hold each
    other up as soon as another program takes a core."""
    network = config.network
    is_compiled = config.algorithm == "selfplay" and network.module is None
    if is_compiled and network.activation == "relu" and max(network.hidden, default=0) <= NARROW:
        return 1
    return min(max(1, usable_cores() // workers_here), MAX_USEFUL_THREADS)
