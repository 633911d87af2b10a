"""The learning algorithms that a config can name."""

import pkgutil

import torch

from vandtia_env.extras import require
from vandtia_env.learning.config import Config
from vandtia_env.learning.learner import Learner
from vandtia_env.learning.ppo.selfplay import SelfPlay
from vandtia_env.learning.runtime.memory import check_memory
from vandtia_env.learning.runtime.process_group import ProcessGroup
from vandtia_env.learning.runtime.threads import torch_threads
from vandtia_env.learning.saved_agents import SavedAgent


def start_learner(config: Config, group: ProcessGroup, init: SavedAgent | None = None) -> Learner:
    """It talks to no other worker until it iterates."""
    check_memory(config, group.local_size)
    torch.set_num_threads(torch_threads(config, group.size, group.local_size))
    if config.algorithm == "selfplay":
        return SelfPlay(config, group, init)
    require("train", "sb3_contrib")
    learner: Learner = pkgutil.resolve_name("vandtia_env.sb3.learner:SB3Learner")(config, init)
    return learner
