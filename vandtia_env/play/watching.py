"""A record as scenes."""

from collections.abc import Iterator

from vandtia_env.display.spectator import Spectator
from vandtia_env.envs.replaying import Replay
from vandtia_env.play.sitting import PERSON


def person_in(replay: Replay) -> int | None:
    """The seat of the one person who played, if there is one."""
    return replay.agents.index(PERSON) if replay.agents.count(PERSON) == 1 else None


def watch(replay: Replay) -> Iterator[Spectator]:
    """One spectator, at the start and then after each move."""
    steps = replay.steps()
    start = next(steps)[0].position()
    spectator = Spectator(replay.game, replay.options, start, replay.agents, person_in(replay))
    for playing, events in steps:
        yield spectator
        spectator.follow(events, playing.position())
    spectator.end(replay.result.ending, replay.result.winners or [])
    spectator.break_off()
    yield spectator
