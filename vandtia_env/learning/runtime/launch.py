"""Getting a process group together: from `torchrun`, or by starting workers on this machine."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from torch.distributed import FileStore

from vandtia_env.errors import RunError
from vandtia_env.learning.runtime.process_group import SECONDS_BETWEEN_LOOKS, ProcessGroup

MAX_WORKERS = 256

_LOOPBACK = {"linux": "lo", "darwin": "lo0"}
"""On Windows, gloo finds an interface by itself."""
_INTERFACE = "GLOO_SOCKET_IFNAME"
_READY = "ready"
_WORKER = (
    "import signal; signal.signal(signal.SIGINT, signal.SIG_DFL); "
    "from vandtia_env.learning.runtime.worker import main; main()"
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
