"""What a person may choose in the browser, and the games that are open there or stored.

Several servers may share the folder. A game is only written over by one that has read it last.
"""

import glob
import json
import os
import re
import secrets
import sys
import time
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import filelock
import platformdirs
from pydantic import Field

from vandtia_env.agents.base import Agent
from vandtia_env.agents.loading import builtin_names
from vandtia_env.engine.game import Game, find_game
from vandtia_env.engine.state import MAX_PLAYERS, Options
from vandtia_env.envs.records import MAX_BYTES, MAX_MOVES
from vandtia_env.errors import InputError, RecordError
from vandtia_env.play.refusals import Refusal, refusing
from vandtia_env.play.roster import Roster, changed_rules, name_of, newest_of, rules_of
from vandtia_env.play.sitting import Sitting
from vandtia_env.support.files import cause_of, read_json, readable_json, write_atomically
from vandtia_env.support.schema import Schema, Whole, refuse_newer

FORMAT_VERSION = 1
MAX_STORED_GAMES = 100
"""Unless more than that are unfinished."""
MAX_OPEN_GAMES = 32
"""In memory. Any other is read from the store again, so one that is not saved never makes way."""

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

    def table(self) -> tuple[Game, Options]:
        game = find_game(self.game)
        return game, game.parse_options(self.rules | {"players": len(self.opponents) + 1})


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


class Order(Schema):
    """A new game, as the page asks for it."""

    game: str
    opponents: list[str] = Field(min_length=1, max_length=MAX_PLAYERS - 1)
    rules: dict[str, Any] = {}
    seat: Whole | None = None


@dataclass
class OpenGame:
    sitting: Sitting
    stored: StoredGame | None = None
    """What the store held when it was last read or written."""
    unsaved: dict[str, str] = field(default_factory=dict)
    """The folders that could not be written: that of the `game`, and that of its `record`."""
    owes_record: bool = False
    """Whether it has ended, and its record is yet to be saved."""
    played: float = field(default_factory=time.time)

    def as_stored(self) -> StoredGame:
        sitting = self.sitting
        return StoredGame(
            game=sitting.game.short_id,
            rules=rules_of(sitting.options),
            opponents=[opponent.name for opponent in sitting.opponents],
            seat=sitting.seat,
            seed=sitting.seed,
            is_over=sitting.is_over and not self.owes_record,
            moves=sitting.moves,
            picked=sitting.picked,
        )


@dataclass
class Lobby:
    """The first fields are from the command line, and are what the page suggests."""

    game: Game
    options: Options
    opponents: Sequence[Agent]
    seat: int | None = None
    seed: int | None = None
    """Of the first game. Each later one adds 1."""
    language: str | None = None
    adviser: Agent | str | None = None
    records: Path | None = None
    store: GameStore = field(default_factory=lambda: GameStore(usual_folder()))
    _open: OrderedDict[str, OpenGame] = field(default_factory=OrderedDict)
    _dealt: int = 0

    def roster(self, game: Game) -> Roster:
        """Only a built-in adviser can go along to another game than the command line's."""
        if game.name == self.game.name:
            return Roster(game, self.opponents, self.adviser)
        adviser = name_of(self.adviser)
        return Roster(game, (), adviser if adviser in builtin_names(game) else None)

    def table_for(self, order: Order) -> tuple[Game, Options]:
        """A rule at its default asks for no later version of the game. The command line's version
        is kept, as its agents may read no other."""
        newest, players = newest_of(find_game(order.game)), {"players": len(order.opponents) + 1}
        try:
            changed = changed_rules(newest.parse_options(order.rules | players))
            game = find_game(order.game, changed)
            if game.name == self.game.name and game.version < self.game.version:
                game = self.game
            return game, game.parse_options(changed | players)
        except InputError as mistake:
            rules = [key for key in mistake.cause.get("keys", []) if key in order.rules]
            raise Refusal("clash", str(mistake), rules=rules) from None

    def open(self, order: Order) -> str:
        """Deal a game, and return its key."""
        game, options = self.table_for(order)
        opponents = [self.roster(game).seat(name, options) for name in order.opponents]
        seed = None if self.seed is None else self.seed + self._dealt
        opened = OpenGame(Sitting(game, options, opponents, order.seat, seed))
        self._dealt += 1
        key = secrets.token_urlsafe(12)
        self.store.make_room()
        self._hold(key, opened)
        self._save(key, opened)
        return key

    def find(self, key: str) -> OpenGame:
        """A game as it stands, whichever server has moved it last."""
        opened, stored = self._open.get(key), self.store.read(key)
        if stored and (opened is None or opened.stored != stored):
            opened = OpenGame(self._resume(stored), stored)
            opened.owes_record = opened.sitting.is_over and not stored.is_over
        if opened is None:
            raise Refusal("gone", "this game is no longer open", 404)
        self._hold(key, opened)
        if opened.unsaved or opened.owes_record:
            self._save(key, opened)
        return opened

    def listing(self) -> list[Listed]:
        """The stored games and those that only memory holds, the latest first."""
        found = {listed.key: listed for listed in self.store.listing()}
        for key, opened in self._open.items():
            if "game" in opened.unsaved:
                found[key] = Listed(opened.played, key, opened.as_stored())
        return sorted(found.values(), reverse=True)

    @contextmanager
    def moving(self, key: str) -> Iterator[OpenGame]:
        """A game to make moves in. They are kept even if a later one fails."""
        opened = self.find(key)
        made = len(opened.sitting.moves)
        try:
            yield opened
        finally:
            if len(opened.sitting.moves) > made:
                opened.played = time.time()
                opened.owes_record = opened.sitting.is_over and self.records is not None
                self._save(key, opened)

    def discard(self, key: str) -> None:
        self.store.remove(key)
        self._drop(key)

    def close(self) -> None:
        """What could not be saved gets a last try."""
        for key, opened in list(self._open.items()):
            if opened.unsaved:
                with suppress(Refusal):
                    self._save(key, opened)
            self._drop(key)

    def _hold(self, key: str, opened: OpenGame) -> None:
        if self._open.get(key) is not opened:
            self._drop(key)
        self._open[key] = opened
        self._open.move_to_end(key)
        saved = [other for other, held in self._open.items() if not held.unsaved]
        for other in saved[:-MAX_OPEN_GAMES]:
            self._drop(other)

    def _drop(self, key: str) -> None:
        if opened := self._open.pop(key, None):
            opened.sitting.playing.abandon()

    def _save(self, key: str, opened: OpenGame) -> None:
        """The game is stored first, as that fails if another server has ended it otherwise."""
        self._store(key, opened)
        if self.records and opened.owes_record:
            with _noting_failure(opened, "record", self.records):
                print(f"Saved {opened.sitting.save_in(self.records)}", file=sys.stderr)
                opened.owes_record = False
                self._store(key, opened)

    def _store(self, key: str, opened: OpenGame) -> None:
        if (stored := opened.as_stored()) != opened.stored:
            with _noting_failure(opened, "game", self.store.folder):
                self.store.write(key, stored, replacing=opened.stored)
                opened.stored = stored

    def _resume(self, stored: StoredGame) -> Sitting:
        with refusing("damagedGame"):
            game, options = stored.table()
            opponents = [self.roster(game).seat(name, options) for name in stored.opponents]
            sitting = Sitting(game, options, opponents, stored.seat, stored.seed)
            sitting.catch_up(stored.moves, stored.picked)
        return sitting


@contextmanager
def _noting_failure(opened: OpenGame, what: str, folder: Path) -> Iterator[None]:
    """The game goes on without its file. The terminal is told once, and the page each time."""
    try:
        yield
    except RecordError as fault:
        if what not in opened.unsaved:
            print(f"error: {fault}", file=sys.stderr)
        opened.unsaved[what] = str(folder)
    else:
        opened.unsaved.pop(what, None)
