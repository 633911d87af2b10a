"""How many threads a learner uses, and running two of its jobs at once."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import torch

from vandtia_env.arena.matches import usable_cores
from vandtia_env.learning.config import Config

MAX_USEFUL_THREADS = 8
NARROW = 256

First = TypeVar("First")
Second = TypeVar("Second")


def overlaps(config: Config, workers: int) -> bool:
    """Whether each rollout is played during the update before it. Several workers have a core
    each, a user's module cannot be counted on to run in two threads, and torch's MPS cannot."""
    is_ours = config.algorithm == "selfplay" and config.network.module is None
    return config.ppo.overlap and is_ours and workers == 1 and config.device != "mps"


def torch_threads(config: Config, workers: int, workers_here: int) -> int:
    """A narrow network of ours leaves torch's threads next to nothing to do, and they hold each
    other up as soon as another program takes a core."""
    network = config.network
    is_compiled = config.algorithm == "selfplay" and network.module is None
    is_narrow = network.activation == "relu" and max(network.hidden, default=0) <= NARROW
    useful = 1 if is_compiled and is_narrow else usable_cores() // workers_here
    return max(1, (config.threads or min(useful, MAX_USEFUL_THREADS)) - overlaps(config, workers))


@contextmanager
def on_one_thread() -> Iterator[None]:
    """For many small calls of torch, each of which would wait for a core that is taken."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def side_by_side(
    here: Callable[[], First], beside: Callable[[], Second], threads: int | None
) -> tuple[First, Second]:
    """The results of two jobs that share nothing. With one thread, they run in turn."""
    if (threads or usable_cores()) == 1:
        return here(), beside()
    setting = (torch.get_num_threads(),)
    with ThreadPoolExecutor(1, initializer=torch.set_num_threads, initargs=setting) as pool:
        other = pool.submit(beside)
        return here(), other.result()
