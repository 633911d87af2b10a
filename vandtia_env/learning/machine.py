"""What a run may use of the machine: its device, its precision, its memory and its threads."""

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import pairwise
from typing import TypeVar

import psutil
import torch

from vandtia_env.arena.matches import usable_cores
from vandtia_env.engine.game import find_game
from vandtia_env.errors import ConfigError, RunError
from vandtia_env.learning.config import Config
from vandtia_env.support.user_code import is_from_user_code

_FILLS_AMX = _NARROW = 256
_GAINS_BY_BF16 = 128
_MAX_USEFUL_THREADS = 8
_FLOAT = 4
_COPIES_OF_WEIGHTS = 8
"""The weights, their gradients and moments, the best agent, and all of these as they are saved."""
_BYTES_A_DECISION = 100
"""Beside its inputs."""
_ALLOCATION_FAULTS = ("can't allocate memory", "not enough memory", "bad_alloc", "out of memory")

First = TypeVar("First")
Second = TypeVar("Second")


def find_device(name: str, local_rank: int = 0) -> torch.device:
    """`auto` is a CUDA GPU if one works, else the CPU. Workers share out a machine's GPUs."""
    gpus = torch.cuda.device_count()
    if name == "cpu" or (name == "auto" and not gpus):
        return torch.device("cpu")
    kind, _, number = name.replace("auto", "cuda").partition(":")
    index = int(number) if number else local_rank % max(gpus, 1)
    if not (index < gpus if kind == "cuda" else torch.backends.mps.is_available()):
        raise ConfigError(f'device: torch finds no {name} device here; use "auto" or "cpu"')
    device = torch.device(f"cuda:{index}" if kind == "cuda" else kind)
    if not (fault := _fault_of(device)):
        return device
    if name != "auto":
        raise ConfigError(f'device: torch cannot use {device} ({fault}); use "auto" or "cpu"')
    logging.getLogger(__name__).warning(f"Training on the CPU: torch cannot use {device} ({fault})")
    return torch.device("cpu")


def _fault_of(device: torch.device) -> str | None:
    """torch also counts a GPU whose driver is too old, or for which it has no kernels."""
    try:
        matrix = torch.ones(2, 2, device=device)
        (matrix @ matrix).sum().item()
    except (RuntimeError, AssertionError, torch.cuda.DeferredCudaCallError) as fault:
        return str(fault).strip().partition("\n")[0][:120] or type(fault).__name__
    return None


def fast_dtype(device: torch.device, width: int = 0) -> torch.dtype:
    """For layers of this width: bfloat16 on a GPU that has it, and on a CPU with matrix units (AMX)
    if the layers are wide enough to fill them. Emulated, it is far slower than float32."""
    has_bf16 = False
    if device.type == "cpu" and width >= _FILLS_AMX:
        # Linux lets a process use the units only once it has asked, and may say no.
        has_bf16 = torch.cpu._is_amx_tile_supported() and torch.cpu._init_amx()
    elif device.type == "cuda":
        with torch.cuda.device(device):
            has_bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if has_bf16 else torch.float32


def muon_dtype(matrix: torch.Tensor) -> torch.dtype:
    """Muon has no zeros to skip, so with a large matrix it gains by AVX-512's bfloat16 too."""
    is_large = min(matrix.shape) >= _GAINS_BY_BF16
    if matrix.is_cpu and is_large and torch.cpu._is_avx512_bf16_supported():
        return torch.bfloat16
    return fast_dtype(matrix.device)


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Fix torch's random numbers, such as a dropout's, and give the caller's back afterwards."""
    gpus = [device] if device.type == "cuda" else []
    with torch.random.fork_rng(gpus, device_type="cuda"):
        torch.default_generator.manual_seed(seed)
        for gpu in gpus:
            torch.cuda.default_generators[gpu.index].manual_seed(seed)
        yield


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
        or_fewer = ", or use fewer workers" if workers_here > 1 else ""
        raise ConfigError(
            f"this run needs {needed / 2**30:,.0f} GiB of memory or more, and the machine has "
            f"{there_is / 2**30:,.0f}; lower {max(needs, key=needs.__getitem__)}{or_fewer}"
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
    """torch has a type for CUDA's allocator alone. Its others tell the cause only in words."""
    if isinstance(fault, MemoryError | torch.OutOfMemoryError):
        return True
    return isinstance(fault, RuntimeError) and any(it in str(fault) for it in _ALLOCATION_FAULTS)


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
    is_narrow = network.activation == "relu" and max(network.hidden, default=0) <= _NARROW
    useful = 1 if is_compiled and is_narrow else usable_cores() // workers_here
    return max(1, (config.threads or min(useful, _MAX_USEFUL_THREADS)) - overlaps(config, workers))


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
