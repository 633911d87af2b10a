"""A worker that does not lead: it learns as the leader says, and writes nothing."""

import sys
from contextlib import suppress
from typing import NamedTuple

from vandtia_env.learning.algorithms import start_learner
from vandtia_env.learning.config import Config
from vandtia_env.learning.learner import Snapshot
from vandtia_env.learning.runtime.interrupts import Interrupts
from vandtia_env.learning.runtime.process_group import ProcessGroup, WorkerLostError, assemble


class StartMessage(NamedTuple):
    config: Config
    snapshot: Snapshot | None


ITERATE, SNAPSHOT, STOP = "iterate", "snapshot", "stop"
"""After its briefing, the leader broadcasts pairs of an order and the progress."""


def serve(group: ProcessGroup) -> None:
    with Interrupts() as interrupts:
        config, snapshot = group.broadcast(StartMessage(Config(), None))
        learner = start_learner(config, group)
        if snapshot:
            learner.restore(snapshot)
        while True:
            order, progress = group.broadcast((STOP, 0.0))
            if order == STOP:
                return
            if order == SNAPSHOT:
                learner.snapshot()
            else:
                learner.iterate(progress)
                group.gather(interrupts.signal)


if __name__ == "__main__":
    with suppress(WorkerLostError, KeyboardInterrupt), assemble() as members:
        serve(members)
        sys.exit(0)
    sys.exit(1)  # The leader says why, if it is still there.
