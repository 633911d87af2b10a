"""The games of the browser table on disk, a file each, so that they outlive the server.

Several servers may share the folder. A game is only written over by one that has read it last.
"""

import glob
import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import filelock
import platformdirs
from pydantic import Field

from vandtia_env.engine.state import MAX_PLAYERS
from vandtia_env.envs.records import MAX_BYTES, MAX_MOVES
from vandtia_env.errors import InputError, RecordError
from vandtia_env.play.refusals import Refusal, refusing
from vandtia_env.support.files import cause_of, read_json, readable_json, write_atomically
from vandtia_env.support.schema import Schema, Whole, refuse_newer

FORMAT_VERSION = 1
MAX_STORED_GAMES = 100
"""Unless more than that are unfinished."""

_KEY = re.compile(r"[\w-]{1,64}", re.ASCII)
_SECONDS_FOR_LOCK = 5


class StoredGame(Schema):
    """All that it takes to deal a game again and play it up to where it was."""

    format_version: Whole = Field(default=FORMAT_VERSION, ge=1)
    game: str
    rules: dict[str, Any]
    opponents: list[str] = Field(min_length=1, max_length=MAX_PLAYERS - 1)
    """Only ever compared with the names of the agents that a server offers."""
    seat: Whole
    seed: Whole
    is_over: bool
    """Whether it has ended, and any record of it is saved. Only then may it be dropped."""
    moves: Annotated[list[str], Field(max_length=MAX_MOVES, fail_fast=True)]
    picked: dict[int, list[str]] = {}
    """By a move's index, the very cards that the person took for it."""


class Listed(NamedTuple):
    played: float
    """The time of its last move."""
    key: str
    game: StoredGame


def usual_folder() -> Path:
    if root := os.environ.get("VANDTIA_STATE_DIR"):
        return Path(root, "games")
    try:  # Without a home folder, platformdirs raises, or in older versions leaves the ~.
        return platformdirs.user_state_path("vandtia_env", False).expanduser() / "games"
    except RuntimeError:
        return Path(".vandtia_env", "games").absolute()


class GameStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def read(self, key: str) -> StoredGame | None:
        if not _KEY.fullmatch(key) or not os.path.exists(path := self._path(key)):
            return None
        with refusing("damagedGame"):
            data = read_json(path, RecordError, MAX_BYTES)
            with refusing("newerGame"):
                refuse_newer(data, FORMAT_VERSION, RecordError, path)
            return StoredGame.parse(data, RecordError, path)

    def write(self, key: str, game: StoredGame, replacing: StoredGame | None) -> None:
        """Refused if another server has written since `replacing` was read."""
        path = self._path(key)
        content = readable_json(lambda: json.dumps(game.model_dump()), RecordError, path, MAX_BYTES)
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with filelock.FileLock(self.folder / ".lock", _SECONDS_FOR_LOCK):
                if self.read(key) not in (None, replacing):
                    raise Refusal("movedOn", "the game has moved on since then", 409)
                write_atomically(path, content)
        except OSError as fault:
            raise RecordError(f"{self.folder}: cannot be written: {cause_of(fault)}") from None

    def remove(self, key: str) -> None:
        if self.read(key):
            self._path(key).unlink(missing_ok=True)

    def listing(self) -> list[Listed]:
        """Each game that can be read, the latest first."""
        found = []
        for name in glob.glob("*.json", root_dir=self.folder):  # It passes over a closed folder.
            with suppress(InputError, OSError):
                if game := self.read(key := name.removesuffix(".json")):
                    found.append(Listed(self._path(key).stat().st_mtime, key, game))
        return sorted(found, reverse=True)

    def make_room(self) -> None:
        """For one more, by dropping the oldest finished games. No other is ever dropped."""
        by_worth = sorted(self.listing(), key=lambda listed: listed.game.is_over)
        for _, key, game in by_worth[MAX_STORED_GAMES - 1 :]:
            if game.is_over:
                with suppress(OSError):
                    self.remove(key)

    def _path(self, key: str) -> Path:
        return self.folder / f"{key}.json"
