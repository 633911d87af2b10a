"""A record as scenes."""

from collections.abc import Iterator

from vandtia_env.display.spectator import Spectator
from vandtia_env.envs.replaying import Replay
from vandtia_env.play.sitting import PERSON


def watch(replay: Replay) -> Iterator[Spectator]:
    """One spectator, at the start and then after each move."""
    names, positions = replay.agents, replay.positions()
    person = names.index(PERSON) if names.count(PERSON) == 1 else None
    spectator = Spectator(replay.game, replay.options, next(positions), names, person)
    for move, position in zip(replay.moves, positions, strict=True):
        yield spectator
        spectator.follow(move, position)
    spectator.end(replay.result.ending, replay.result.winners or [])
    spectator.break_off()
    yield spectator
