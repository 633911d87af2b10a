"""The processes that train one network together, over `torch.distributed`.

Every member calls the same methods in the same order. A group of one talks to nobody.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TypeVar

import torch
import torch.distributed as dist
from torch.nn.utils import parameters_to_vector

from vandtia_env.errors import RunError

T = TypeVar("T")
MAX_WORKERS = 256

_MEETING_PLACE = "VANDTIA_MEETING_PLACE"


class WorkerLostError(RunError):
    """Another worker has gone."""


class ProcessGroup:
    def __init__(
        self, rank: int = 0, size: int = 1, local_rank: int = 0, local_size: int = 1
    ) -> None:
        self.rank = rank
        self.size = size
        self.local_rank = local_rank
        self.local_size = local_size
        """How many of the members share this machine."""

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def average_gradients(self, model: torch.nn.Module) -> None:
        if self.size == 1:
            return
        gradients = [p.grad for p in model.parameters() if p.grad is not None]
        flat = parameters_to_vector(gradients).div_(self.size)
        with _contact():
            dist.all_reduce(flat)
        for gradient, part in zip(
            gradients, flat.split([g.numel() for g in gradients]), strict=True
        ):
            gradient.copy_(part.view_as(gradient))

    def total(self, count: int) -> int:
        return sum(self.gather(count))

    def gather(self, value: T) -> list[T]:
        """Each member's value, by rank."""
        values = [value] * self.size
        if self.size > 1:
            with _contact():
                dist.all_gather_object(values, value)
        return values

    def broadcast(self, value: T) -> T:
        """The leader's value."""
        box = [value]
        if self.size > 1:
            with _contact():
                dist.broadcast_object_list(box, device=torch.device("cpu"))
        return box[0]


@contextmanager
def _contact() -> Iterator[None]:
    try:
        yield
    except RuntimeError as fault:
        raise WorkerLostError(
            "lost contact with another worker; go on from the last save with --resume"
        ) from fault


@contextmanager
def assemble(workers: int = 1) -> Iterator[ProcessGroup]:
    """Join the group that `torchrun` started, or start `workers - 1` others and lead them."""
    with ExitStack() as stack:
        settings = dict(os.environ)
        if int(settings.get("WORLD_SIZE", 1)) > 1:
            if workers > 1:
                raise RunError("torchrun has started the workers already; leave out --workers")
        elif workers > 1:
            settings |= stack.enter_context(_other_workers(workers))
        else:
            yield ProcessGroup()
            return
        rank, size = int(settings["RANK"]), int(settings["WORLD_SIZE"])
        backend = "cpu:gloo,cuda:nccl" if torch.cuda.is_available() else "gloo"
        dist.init_process_group(backend, settings.get(_MEETING_PLACE), world_size=size, rank=rank)
        stack.callback(dist.destroy_process_group)
        local = int(settings.get("LOCAL_RANK", 0)), int(settings.get("LOCAL_WORLD_SIZE", 1))
        yield ProcessGroup(rank, size, *local)


@contextmanager
def _other_workers(workers: int) -> Iterator[dict[str, Any]]:
    """Start the other workers on this machine, and give the leader's settings."""
    os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
    with tempfile.TemporaryDirectory() as folder:

        def settings(rank: int) -> dict[str, str]:
            sizes = dict.fromkeys(["WORLD_SIZE", "LOCAL_WORLD_SIZE"], str(workers))
            ranks = dict.fromkeys(["RANK", "LOCAL_RANK"], str(rank))
            return sizes | ranks | {_MEETING_PLACE: f"file://{Path(folder, 'group')}"}

        command = [sys.executable, "-m", "vandtia_env.learning.runtime.worker"]
        others = [
            subprocess.Popen(command, env=os.environ | settings(r)) for r in range(1, workers)
        ]
        try:
            yield settings(0)
        finally:
            for other in others:
                other.kill()
                other.wait()
