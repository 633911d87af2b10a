"""A record as scenes."""

from collections.abc import Iterator

from vandtia_env.display.tabletop import Tabletop
from vandtia_env.envs.replaying import Replay
from vandtia_env.play.sitting import PERSON


def tabletops(replay: Replay) -> Iterator[Tabletop]:
    """One tabletop, at the start and then after each move."""
    names, positions = replay.agents, replay.positions()
    person = names.index(PERSON) if names.count(PERSON) == 1 else None
    tabletop = Tabletop(replay.game, replay.options, next(positions), names, person)
    for move, position in zip(replay.moves, positions, strict=True):
        yield tabletop
        tabletop.follow(move, position)
    tabletop.end(replay.result.ending, replay.result.winners or [])
    yield tabletop
