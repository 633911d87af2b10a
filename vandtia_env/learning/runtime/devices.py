"""Which device to train on, and in which precision."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from vandtia_env.errors import ConfigError

_FILLS_AMX = 256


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
    if device.type == "cpu" and width >= _FILLS_AMX and _may_use_amx():
        return torch.bfloat16
    if device.type != "cuda":
        return torch.float32
    with torch.cuda.device(device):
        has_bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if has_bf16 else torch.float32


def _may_use_amx() -> bool:
    """Linux lets a process use the units only once it has asked, and may say no."""
    return torch.cpu._is_amx_tile_supported() and torch.cpu._init_amx()


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Fix torch's random numbers, such as a dropout's, and give the caller's back afterwards."""
    gpus = [device] if device.type == "cuda" else []
    with torch.random.fork_rng(gpus, device_type="cuda"):
        torch.default_generator.manual_seed(seed)
        for gpu in gpus:
            torch.cuda.default_generators[gpu.index].manual_seed(seed)
        yield
