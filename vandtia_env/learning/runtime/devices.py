"""Which device to train on, and in which precision."""

import torch

from vandtia_env.errors import ConfigError


def find_device(name: str, local_rank: int = 0) -> torch.device:
    """`auto` is a CUDA GPU if there is one, else the CPU. Workers share out a machine's GPUs."""
    gpus = torch.cuda.device_count()
    if name in ("auto", "cuda") and gpus:
        return torch.device("cuda", local_rank % gpus)
    device = torch.device("cpu" if name == "auto" else name)
    if (device.type == "cuda" and (device.index or 0) >= gpus) or (
        device.type == "mps" and not torch.backends.mps.is_available()
    ):
        raise ConfigError(f'device: torch finds no {name} device here; use "auto" or "cpu"')
    return device


def fast_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 on a GPU that has it. Emulated, it is far slower than float32."""
    has_bf16 = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if has_bf16 else torch.float32
