"""The processes that train one network together, over `torch.distributed`.

Every member calls the same methods in the same order. A group of one talks to nobody.
"""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from datetime import timedelta
from typing import Any, TypeVar

import torch
import torch.distributed as dist
from torch import Tensor

from vandtia_env.errors import RunError

T = TypeVar("T")

PATIENCE = timedelta(days=14)
"""For messages. Workers wait for as long as the leader evaluates, and notice at once if it dies."""
SECONDS_BETWEEN_LOOKS = 0.1


class WorkerLostError(RunError):
    def __str__(self) -> str:
        return "lost contact with another worker; go on from the last save with --resume"


class ProcessGroup:
    def __init__(
        self,
        rank: int = 0,
        size: int = 1,
        local_rank: int = 0,
        local_size: int = 1,
        has_lost_one: Callable[[], bool] = lambda: False,
    ) -> None:
        self.rank = rank
        self.size = size
        self.local_rank = local_rank
        self.local_size = local_size
        """How many of the members share this machine."""
        self._has_lost_one = has_lost_one
        self._for_tensors: Any = None
        self._last_call: Future[Any] | None = None

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def connect(self, store: Any) -> None:
        """Without a `store`, at the address that `torchrun` gives."""
        self._call(
            dist.init_process_group,
            "gloo",
            store=store,
            world_size=self.size,
            rank=self.rank,
            timeout=PATIENCE,
        )

    def close(self) -> None:
        if self._last_call:
            wait([self._last_call], timeout=2)
        if dist.is_initialized() and self._last_call and self._last_call.done():
            dist.destroy_process_group()

    def gather(self, value: T) -> list[T]:
        """Each member's value, by rank."""
        values = [value] * self.size
        if self.size > 1:
            self._call(dist.all_gather_object, values, value)
        return values

    def total(self, count: int) -> int:
        return sum(self.gather(count))

    def broadcast(self, value: T) -> T:
        """The leader's value."""
        box = [value]
        if self.size > 1:
            self._call(dist.broadcast_object_list, box)
        return box[0]

    def average_gradients(self, weights: Sequence[Tensor]) -> None:
        if self.size > 1:
            for weight in weights:  # A member's minibatch may have left some unused.
                weight.grad = torch.zeros_like(weight) if weight.grad is None else weight.grad
            self.average([weight.grad for weight in weights if weight.grad is not None])

    def average(self, tensors: Sequence[Tensor]) -> None:
        """Set each to its mean over the members."""
        if self.size == 1 or not tensors:
            return
        flat = torch.cat([tensor.flatten() for tensor in tensors]).div_(self.size)
        if self._for_tensors is None:
            backend = backend_for(self.gather(_gpu_of(flat)))
            self._for_tensors = self._call(dist.new_group, backend=backend)
        if dist.get_backend(self._for_tensors) == "gloo":
            flat = flat.cpu()
        self._call(dist.all_reduce, flat, group=self._for_tensors)
        for tensor, part in zip(tensors, flat.split([t.numel() for t in tensors]), strict=True):
            tensor.copy_(part.view_as(tensor))

    def _call(self, function: Callable[..., T], *arguments: Any, **options: Any) -> T:
        """On a thread of its own, since a call that waits for the others hears no signal."""
        outcome = self._last_call = Future[T]()

        def call() -> None:
            try:
                outcome.set_result(function(*arguments, **options))
            except Exception as fault:
                outcome.set_exception(fault)

        threading.Thread(target=call, daemon=True).start()
        while not wait([outcome], SECONDS_BETWEEN_LOOKS).done:
            if self._has_lost_one():
                raise WorkerLostError
        try:
            return outcome.result()
        except RuntimeError as fault:
            raise WorkerLostError from fault


def backend_for(gpus: Sequence[str | None]) -> str:
    """NCCL needs a GPU of its own for each member, and does not exist on Windows."""
    has_own_gpus = None not in gpus and len(set(gpus)) == len(gpus)
    return "nccl" if has_own_gpus and dist.is_nccl_available() else "gloo"


def _gpu_of(tensor: Tensor) -> str | None:
    return str(torch.cuda.get_device_properties(tensor.device).uuid) if tensor.is_cuda else None
