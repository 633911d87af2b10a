"""The processes that train one network together, from `torchrun` or started on this machine.

Every member calls the same methods in the same order. A group of one talks to nobody.
"""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from typing import Any, TypeVar

import torch
import torch.distributed as dist
from torch import Tensor
from torch.distributed import FileStore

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


MAX_WORKERS = 256

_LOOPBACK = {"linux": "lo", "darwin": "lo0"}
"""On Windows, gloo finds an interface by itself."""
_INTERFACE = "GLOO_SOCKET_IFNAME"
_READY = "ready"
_WORKER = (
    "import signal; signal.signal(signal.SIGINT, signal.SIG_DFL); "
    "from vandtia_env.learning.workers import main; main()"
)


def torchrun_rank() -> int | None:
    """None unless `torchrun` has started this process and others."""
    is_one_of_many = int(os.environ.get("WORLD_SIZE", 1)) > 1
    return int(os.environ.get("RANK", 0)) if is_one_of_many else None


@contextmanager
def assemble(workers: int = 1) -> Iterator[ProcessGroup]:
    """Join the group that `torchrun` started, or start `workers - 1` others and lead them."""
    with ExitStack() as stack:
        if (rank := torchrun_rank()) is not None:
            if workers > 1:
                raise RunError("torchrun has started the workers already; leave out --workers")
            local = int(os.environ.get("LOCAL_RANK", 0)), int(os.environ.get("LOCAL_WORLD_SIZE", 1))
            group = ProcessGroup(rank, int(os.environ["WORLD_SIZE"]), *local)
            stack.callback(group.close)
            group.connect(store=None)
        else:
            group = _lead(workers, stack) if workers > 1 else ProcessGroup()
        yield group


def _lead(size: int, stack: ExitStack) -> ProcessGroup:
    stack.enter_context(_on_loopback())
    folder = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
    meeting_place = os.path.join(folder, "group")
    others: list[subprocess.Popen[bytes]] = []
    group = ProcessGroup(0, size, 0, size, lambda: any(other.poll() for other in others))
    stack.callback(group.close)
    for rank in range(1, size):
        others.append(stack.enter_context(_start_worker(meeting_place, rank, size)))
        stack.callback(others[-1].kill)
    store = FileStore(meeting_place)
    while store.add(_READY, 0) < len(others):
        if any(other.poll() is not None for other in others):
            raise RunError("a worker stopped before training began")
        time.sleep(SECONDS_BETWEEN_LOOKS)
    group.connect(store)
    return group


def _start_worker(meeting_place: str, rank: int, size: int) -> subprocess.Popen[bytes]:
    """It imports what this process would. A terminal's Ctrl-C goes to the leader alone."""
    return subprocess.Popen(
        [sys.executable, "-P", "-c", _WORKER, meeting_place, str(rank), str(size)],
        stdin=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        start_new_session=True,
    )


@contextmanager
def join_leader() -> Iterator[ProcessGroup]:
    """In a process that `_start_worker` has started."""
    threading.Thread(target=_exit_with_the_leader, daemon=True).start()
    store, rank, size = FileStore(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
    store.add(_READY, 1)
    group = ProcessGroup(rank, size, rank, size)
    try:
        group.connect(store)
        yield group
    finally:
        group.close()


def _exit_with_the_leader() -> None:
    """The leader holds the other end of standard input, and never writes to it."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


@contextmanager
def _on_loopback() -> Iterator[None]:
    is_ours = sys.platform in _LOOPBACK and _INTERFACE not in os.environ
    if is_ours:
        os.environ[_INTERFACE] = _LOOPBACK[sys.platform]
    try:
        yield
    finally:
        if is_ours:
            del os.environ[_INTERFACE]
