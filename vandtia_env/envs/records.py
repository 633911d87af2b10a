"""The record of a game, as docs/formats.md states it, and making one.

A record gives the deal and every later shuffle as cards, so it does not depend on any random
generator. `replaying` plays records again.
"""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field

from vandtia_env.engine.events import Event
from vandtia_env.engine.game import Game
from vandtia_env.engine.positions import Position, Shuffle
from vandtia_env.engine.state import FORFEITED, MAX_PLAYERS, Options
from vandtia_env.errors import RecordError, brief
from vandtia_env.runner.single import SingleGame
from vandtia_env.support.files import read_json, readable_json, save_file
from vandtia_env.support.schema import AnyCase, Real, Schema, Whole, refuse_newer

FORMAT_VERSION = 1
MAX_MOVES = 1_000_000
MAX_BYTES = 64 * 2**20
"""A stalled game with many shuffles takes 30 to 64 bytes a move."""
MAX_NAME_LETTERS = 1_000

Ending = Literal["unfinished", "finished", "truncated", "forfeited"]
ENDINGS: tuple[Ending, ...] = ("unfinished", "finished", "truncated", "forfeited")
"""By a game's `status`."""
Step = tuple[SingleGame, list[Event]]
"""A game, which the next step changes, and the events of the move that it has just made."""

_FOR_EACH_SEAT = Field(max_length=MAX_PLAYERS, fail_fast=True)
_FOR_EACH_MOVE = Field(max_length=MAX_MOVES, fail_fast=True)


class Result(Schema):
    ending: AnyCase[Ending]
    winners: Annotated[list[Whole] | None, Field(max_length=MAX_PLAYERS)] = None
    rewards: Annotated[list[Real] | None, Field(max_length=MAX_PLAYERS)] = None


class Record(Schema):
    format_version: Whole = Field(default=FORMAT_VERSION, ge=1)
    game: str
    players: Whole
    rules: dict[str, Any] = {}
    agents: Annotated[list[Annotated[str, Field(max_length=MAX_NAME_LETTERS)]], _FOR_EACH_SEAT] = []
    result: Result | None = None
    start: Position
    moves: Annotated[list[str], _FOR_EACH_MOVE]
    shuffles: Annotated[list[Shuffle], _FOR_EACH_MOVE] = []

    @classmethod
    def from_data(cls, data: object, source: object) -> Self:
        """Check the form of parsed JSON. Only a replay checks the cards and the moves."""
        refuse_newer(data, FORMAT_VERSION, RecordError, source)
        if isinstance(data, dict) and "seats" in data:
            raise RecordError(f"{source}: this is a position, not a record")
        return cls.parse(data, RecordError, source)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        return cls.from_data(read_json(Path(path), RecordError, MAX_BYTES), path)

    def to_json(self) -> str:
        """The text of the file: a line for each key."""
        data = self.model_dump(exclude_none=True)
        for shuffle in data["shuffles"]:
            shuffle["pile"], shuffle["stock"] = map(" ".join, (shuffle["pile"], shuffle["stock"]))
            shuffle["hands"] = [" ".join(hand) for hand in shuffle["hands"]]
        lines = [f'  "{key}": {json.dumps(part, ensure_ascii=False)}' for key, part in data.items()]
        return "{\n" + ",\n".join(lines) + "\n}\n"

    def to_bytes(self) -> bytes:
        """The content of the file. One that is past the limits of `load` is refused."""
        return readable_json(self.to_json, RecordError, "this record cannot be saved", MAX_BYTES)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the file, and any folders that it needs."""
        save_file(Path(path), self.to_bytes(), RecordError)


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
    start, shuffles = playing.rewound(), []
    if not game.shuffles and playing.states["random"] != start.states["random"]:
        raise RecordError(f"{game.title} shuffles in play, but has no `shuffles` to state that")
    for number, (again, events) in enumerate(retrace(playing)):
        if game.shuffles and game.shuffles.find(events) is not None:
            shuffles.append(game.shuffles.state(again.position()) | {"after": number})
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
        "start": start.position(),
        "moves": [game.moves[action] for action in playing.actions],
        "shuffles": shuffles,
    }
    return Record.parse(data, RecordError, "record")


def record_deal(
    game: Game, options: Options, agents: Sequence[str], seed: int, actions: Iterable[int]
) -> Record:
    """The record of the first game that `ManyGames` deals from `seed`, one of its seed words.

    `actions` lacks the moves that the engine made under `SKIP_FORCED`.
    """
    playing = SingleGame(game, options)
    playing.start_from(seed)
    for action in actions:
        playing.play(action)
        while np.count_nonzero(playing.mask) == 1:
            playing.play(playing.mask.argmax())
    return record_of(playing, agents)


def result_of(playing: SingleGame) -> Result:
    """How a game stands, if none of its rewards have been collected. This collects them."""
    rewards = [round(reward, 6) + 0.0 for reward in playing.collect_rewards()]
    return Result(ending=ENDINGS[playing.status], winners=playing.winners, rewards=rewards)
