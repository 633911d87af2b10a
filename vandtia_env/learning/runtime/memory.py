"""Refusing a run that does not fit in memory, before the system kills it without a word."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise

import psutil
import torch

from vandtia_env.engine.registry import find_game
from vandtia_env.errors import ConfigError, RunError
from vandtia_env.learning.config import Config
from vandtia_env.user_code import is_from_user_code

_FLOAT = 4
_COPIES_OF_WEIGHTS = 8
"""The weights, their gradients and moments, the best agent, and all of these as they are saved."""
_BYTES_A_DECISION = 100
"""Beside its inputs."""
_ALLOCATION_FAULTS = ("can't allocate memory", "not enough memory", "bad_alloc", "out of memory")


def check_memory(config: Config, workers_here: int) -> None:
    """By an estimate on the low side. A user's own network is not counted."""
    game, ppo = find_game(config.game), config.ppo
    inputs = len(game.columns(config.network.features))
    widths = [inputs, *(config.network.hidden if config.network.module is None else [])]
    weights, decisions = sum(a * b for a, b in pairwise(widths)), ppo.games * ppo.rollout
    minibatch = decisions // max(1, decisions // ppo.minibatch)
    pool = config.pool.size if config.opponents.get("pool") else 0
    needs = {
        "network.hidden or pool.size": weights * _FLOAT * (_COPIES_OF_WEIGHTS + pool),
        "ppo.games or ppo.rollout": decisions * (inputs + _BYTES_A_DECISION),
        "ppo.minibatch or network.hidden": max(minibatch, ppo.games) * 2 * _FLOAT * sum(widths),
    }
    needed, there_is = workers_here * sum(needs.values()), psutil.virtual_memory().total
    if needed > there_is:
        raise ConfigError(
            f"this run needs {needed / 2**30:,.0f} GiB of memory or more, and the machine has "
            f"{there_is / 2**30:,.0f}; lower {max(needs, key=needs.__getitem__)}"
            + ", or use fewer workers"
            * (workers_here > 1)
        )


@contextmanager
def reporting_memory_faults() -> Iterator[None]:
    try:
        yield
    except (MemoryError, RuntimeError) as fault:
        if is_from_user_code(fault) or not is_memory_fault(fault):
            raise
        raise RunError(
            "there is not enough memory for this run; choose a smaller network, "
            "or lower ppo.minibatch, ppo.games or ppo.rollout"
        ) from None


def is_memory_fault(fault: BaseException) -> bool:
    """On a CPU, torch raises a plain `RuntimeError`."""
    is_named = isinstance(fault, MemoryError | torch.OutOfMemoryError)
    return is_named or any(words in str(fault) for words in _ALLOCATION_FAULTS)
