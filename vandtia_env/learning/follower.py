"""A worker that does not lead: it learns as the leader says, and writes nothing."""

import sys
from contextlib import suppress
from typing import NamedTuple

from vandtia_env.learning.algorithms import start_learner
from vandtia_env.learning.config import Config
from vandtia_env.learning.interrupts import Interrupts
from vandtia_env.learning.learner import Snapshot
from vandtia_env.learning.team import Team, TeamLostError, assemble


class Briefing(NamedTuple):
    config: Config
    snapshot: Snapshot | None


IMPROVE, SNAPSHOT, STOP = "improve", "snapshot", "stop"
"""After its briefing, the leader broadcasts pairs of an order and the progress."""


def follow(team: Team) -> None:
    with Interrupts() as interrupts:
        config, snapshot = team.broadcast(Briefing(Config(), None))
        learner = start_learner(config, team)
        if snapshot:
            learner.restore(snapshot)
        while True:
            order, progress = team.broadcast((STOP, 0.0))
            if order == STOP:
                return
            if order == SNAPSHOT:
                learner.snapshot()
            else:
                learner.improve(progress)
                team.gather(interrupts.signal)


if __name__ == "__main__":
    with suppress(TeamLostError, KeyboardInterrupt), assemble() as members:
        follow(members)
        sys.exit(0)
    sys.exit(1)  # The leader says why, if it is still there.
