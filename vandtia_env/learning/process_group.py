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
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, TypeVar

import torch
import torch.distributed as dist
from torch import Tensor
from torch.distributed import FileStore

from vandtia_env.errors import RunError

T = TypeVar("T")

MAX_WORKERS = 256

_PATIENCE = timedelta(days=14)
"""For messages. Workers wait for as long as the leader evaluates, and notice at once if it dies."""
_SECONDS_BETWEEN_LOOKS = 0.1
_LOOPBACK = {"linux": "lo", "darwin": "lo0"}
"""On Windows, gloo finds an interface by itself."""
_INTERFACE = "GLOO_SOCKET_IFNAME"
_READY = "ready"
_WORKER = (
    "import signal; signal.signal(signal.SIGINT, signal.SIG_DFL); "
    "from vandtia_env.learning.workers import main; main()"
)


class WorkerLostError(RunError):
    def __str__(self) -> str:
        return "lost contact with another worker; go on from the last save with --resume"


@dataclass(eq=False)
class ProcessGroup:
    rank: int = 0
    size: int = 1
    local_rank: int = 0
    local_size: int = 1
    """How many of the members share this machine."""
    started: list[subprocess.Popen[bytes]] = field(default_factory=list)
    """The members that this one has started."""
    _for_tensors: Any = None
    _last_call: Future[Any] | None = None

    def connect(self, store: Any) -> None:
        """Without a `store`, at the address that `torchrun` gives."""
        place = {"store": store, "world_size": self.size, "rank": self.rank}
        self._call(dist.init_process_group, "gloo", timeout=_PATIENCE, **place)

    def close(self) -> None:
        if self._last_call and wait([self._last_call], timeout=2).done and dist.is_initialized():
            dist.destroy_process_group()

    def gather(self, value: T) -> list[T]:
        """Each member's value, by rank."""
        values = [value] * self.size
        if self.size > 1:
            self._call(dist.all_gather_object, values, value)
        return values

    def broadcast(self, value: Any = None) -> Any:
        """The leader's value. The others give none."""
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
            gpu = str(torch.cuda.get_device_properties(flat.device).uuid) if flat.is_cuda else None
            self._for_tensors = self._call(dist.new_group, backend=backend_for(self.gather(gpu)))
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
        while not wait([outcome], _SECONDS_BETWEEN_LOOKS).done:
            if any(other.poll() for other in self.started):
                raise WorkerLostError
        try:
            return outcome.result()
        except RuntimeError as fault:
            raise WorkerLostError from fault


def backend_for(gpus: Sequence[str | None]) -> str:
    """NCCL needs a GPU of its own for each member, and does not exist on Windows."""
    has_own_gpus = None not in gpus and len(set(gpus)) == len(gpus)
    return "nccl" if has_own_gpus and dist.is_nccl_available() else "gloo"


def torchrun_rank() -> int | None:
    """None unless `torchrun` has started this process and others."""
    is_one_of_many = int(os.environ.get("WORLD_SIZE", 1)) > 1
    return int(os.environ.get("RANK", 0)) if is_one_of_many else None


@contextmanager
def assemble(workers: int = 1) -> Iterator[ProcessGroup]:
    """Join the group that `torchrun` started, or start `workers - 1` others and lead them."""
    if (rank := torchrun_rank()) is None:
        with ExitStack() as stack:
            yield _lead(workers, stack) if workers > 1 else ProcessGroup()
        return
    if workers > 1:
        raise RunError("torchrun has started the workers already; leave out --workers")
    local = int(os.environ.get("LOCAL_RANK", 0)), int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    with closing(ProcessGroup(rank, int(os.environ["WORLD_SIZE"]), *local)) as group:
        group.connect(store=None)
        yield group


@contextmanager
def join_leader() -> Iterator[ProcessGroup]:
    """In a process that `_start_worker` has started."""
    threading.Thread(target=_exit_with_the_leader, daemon=True).start()
    store, rank, size = FileStore(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
    store.add(_READY, 1)
    with closing(ProcessGroup(rank, size, rank, size)) as group:
        group.connect(store)
        yield group


def _lead(size: int, stack: ExitStack) -> ProcessGroup:
    if sys.platform in _LOOPBACK and _INTERFACE not in os.environ:
        os.environ[_INTERFACE] = _LOOPBACK[sys.platform]
        stack.callback(os.environ.pop, _INTERFACE)
    folder = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
    meeting_place = os.path.join(folder, "group")
    group = stack.enter_context(closing(ProcessGroup(0, size, 0, size)))
    for rank in range(1, size):
        group.started.append(stack.enter_context(_start_worker(meeting_place, rank, size)))
        stack.callback(group.started[-1].kill)
    store = FileStore(meeting_place)
    while store.add(_READY, 0) < size - 1:
        if any(other.poll() is not None for other in group.started):
            raise RunError("a worker stopped before training began")
        time.sleep(_SECONDS_BETWEEN_LOOKS)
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


def _exit_with_the_leader() -> None:
    """The leader holds the other end of standard input, and never writes to it."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)
