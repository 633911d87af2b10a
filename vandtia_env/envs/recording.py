"""Making records. A game keeps only its opening and its moves; the rest is found by replay."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

import numpy as np

from vandtia_env.engine.events import Event
from vandtia_env.engine.game import Game
from vandtia_env.engine.options import Options
from vandtia_env.engine.positions import Position
from vandtia_env.engine.registry import NAMES
from vandtia_env.engine.state import FORFEITED
from vandtia_env.envs.core.single import SingleGame
from vandtia_env.envs.records import ENDINGS, MAX_MOVES, Record, Result
from vandtia_env.envs.shuffles import find_shuffle
from vandtia_env.errors import IllegalMoveError, RecordError, brief

Step = tuple[SingleGame, list[Event]]
"""A game, which the next step changes, and the events of the move that it has just made."""


def retrace(playing: SingleGame) -> Iterator[Step]:
    """A copy of the game at its start, and then after each move so far."""
    again = playing.rewound()
    events = again.events()
    yield again, []
    for action in playing.actions:
        again.play(action)
        yield again, events.pop()


def record_of(playing: SingleGame, agents: Sequence[str]) -> Record:
    """The record of a game so far. `agents` names its players, by seat."""
    game, options = playing.game, playing.options
    if isinstance(agents, str) or len(agents) != options.players:
        raise RecordError(f"a record needs a list of {options.players} names, not {brief(agents)}")
    if (moves := len(playing.actions)) > MAX_MOVES:
        raise RecordError(f"a record holds {MAX_MOVES:,} moves at most, not {moves:,}")
    start, shuffles = playing.rewound().position(), []
    for number, (again, events) in enumerate(retrace(playing)):
        if find_shuffle(game, events) is not None:
            now = again.position()
            cards = {"pile": now["pile"], "stock": now["stock"]}
            shuffles.append(cards | {"after": number, "hands": [s["hand"] for s in now["seats"]]})
    if game.name not in NAMES:
        _require_no_shuffles(playing, start)
    if playing.status == FORFEITED:
        again.forfeit()

    # Every rule is stated, so that a change of a default cannot change the game.
    limits = {name: options.settings()[name] for name in ("decks", "max_moves")}
    data = {
        "game": game.short_id,
        "players": options.players,
        "rules": options.model_dump(exclude={"players"}) | limits,
        "agents": [str(name).encode(errors="replace").decode() for name in agents],
        "result": result_of(again),
        "start": start,
        "moves": [game.moves[action] for action in playing.actions],
        "shuffles": shuffles,
    }
    return Record.parse(data, RecordError, "record")


def _require_no_shuffles(playing: SingleGame, start: Position) -> None:
    """For a game from outside, a record has only the start and the moves to go by."""
    again = SingleGame(playing.game, playing.options)
    again.start(0, start)
    with suppress(IllegalMoveError):
        for action in playing.actions:
            again.play(action)
    if playing.status == FORFEITED:
        again.forfeit()
    if again.actions != playing.actions or again.position() != playing.position():
        raise RecordError(f"{playing.game.title} shuffles in play, which a record cannot state")


def record_deal(
    game: Game,
    options: Options,
    agents: Sequence[str],
    seed: int,
    actions: Iterable[int],
    *,
    skips_forced: bool = False,
) -> Record:
    """The record of the first game that `ManyGames` deals from `seed`, one of its seed words.

    With `skips_forced`, `actions` lacks the moves that the engine made under `SKIP_FORCED`.
    """
    playing = SingleGame(game, options)
    playing.start_from(seed)
    for action in actions:
        playing.play(action)
        while skips_forced and np.count_nonzero(playing.mask) == 1:
            playing.play(playing.mask.argmax())
    return record_of(playing, agents)


def result_of(playing: SingleGame) -> Result:
    """How a game stands, if none of its rewards have been collected. This collects them."""
    rewards = [round(reward, 6) + 0.0 for reward in playing.collect_rewards()]
    return Result(ending=ENDINGS[playing.status], winners=playing.winners, rewards=rewards)
