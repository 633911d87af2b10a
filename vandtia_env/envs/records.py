"""The record of a game, as docs/records.md states it.

A record gives the deal and every later shuffle as cards, so it does not depend on any random
generator. `recording` makes records, and `replaying` plays them again.
"""

import json
import os
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field

from vandtia_env.engine.positions import Position
from vandtia_env.engine.state import MAX_PLAYERS
from vandtia_env.errors import RecordError
from vandtia_env.files import read_json, readable_json, save_file
from vandtia_env.games.shared.notation import Cards
from vandtia_env.schema import AnyCase, Real, Schema, Whole, refuse_newer

FORMAT_VERSION = 1
MAX_MOVES = 1_000_000
MAX_BYTES = 64 * 2**20
"""Stalling in Vändåtta, with its many shuffles, takes 30 to 64 bytes a move."""
MAX_NAME_LETTERS = 1_000

Ending = Literal["unfinished", "finished", "truncated", "forfeited"]
ENDINGS: tuple[Ending, ...] = ("unfinished", "finished", "truncated", "forfeited")
"""By a game's `status`."""

_FOR_EACH_SEAT = Field(max_length=MAX_PLAYERS, fail_fast=True)
_FOR_EACH_MOVE = Field(max_length=MAX_MOVES, fail_fast=True)


class Shuffle(Schema):
    """Where the cards lie after a move that brought a reshuffle or a new deal."""

    after: Whole = Field(ge=1)
    """The number of that move, counted from 1."""
    pile: Cards
    stock: Cards
    hands: Annotated[list[Cards], _FOR_EACH_SEAT]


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
