"""An agent's decisions as data. docs/formats.md describes the file."""

import json
import os
import shutil
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from vandtia_env.agents.base import Agent
from vandtia_env.agents.loading import AgentSpec
from vandtia_env.arena.matches import MAX_GAMES, OnProgress, play_out
from vandtia_env.engine.game import Game
from vandtia_env.engine.history import history_length
from vandtia_env.engine.kernels import SKIP_FORCED
from vandtia_env.engine.options import Options
from vandtia_env.engine.rng import LARGEST_SEED, Purpose, derive, seeds
from vandtia_env.errors import InputError
from vandtia_env.runner.arguments import flag
from vandtia_env.runner.many import ManyGames
from vandtia_env.runner.opponents import Opponents, reseeded, seat_sides
from vandtia_env.support import __version__
from vandtia_env.support.arrays import Rows
from vandtia_env.support.files import cause_of, check_writable, make_folder, saving
from vandtia_env.support.schema import whole_number
from vandtia_env.support.user_code import call_user_code

FORMAT_VERSION = 1
METADATA = "metadata"
"""The name of the array that holds a file's description, as JSON."""
GAMES = 1_000

_GAMES_A_ROUND = 64
_GAMES_A_SLOW_ROUND = 4

Decisions = dict[str, NDArray[Any]]


def collect(
    agent: AgentSpec,
    against: Opponents | None = None,
    *,
    game: str | Game,
    games: int = GAMES,
    out: str | os.PathLike[str] | None = None,
    history: int = 0,
    forced: bool = False,
    seed: int = 0,
    on_progress: OnProgress | None = None,
    **options: Any,
) -> Decisions:
    """The decisions of `agent` in `games` games, as arrays with a row each, and saved in `out`.

    It plays every seat, or with `against`, one that moves on with each game. `history` adds that
    many events to each row, and `forced` keeps the turns that have a single legal move. The arrays
    are mapped from temporary files, so they take memory only as they are read.
    """
    game, table, sides = seat_sides(agent, against, game, options)
    games = whole_number("games", games, 1, MAX_GAMES)
    seed = whole_number("seed", seed, 0, LARGEST_SEED)
    history, forced = history_length(history), flag("forced", forced)
    path = None if out is None else Path(os.path.expanduser(out))
    if path:
        check_writable(path)
        make_folder(path.parent)
    about = {
        "format_version": FORMAT_VERSION,
        "package_version": __version__,
        "game": game.short_id,
        "layout": game.layout.digest,
        "players": table.players,
        "rules": table.model_dump(exclude={"players"}, exclude_defaults=True),
        "agent": sides[0].name,
        "against": [side.name for side in sides[1:]],
        "seed": seed,
        "games": games,
    }
    metadata = np.array(json.dumps(about))
    with _Spool(path) as spool:
        for played, decisions in _rounds(game, table, sides, games, seed, history, forced):
            spool.add(decisions)
            if on_progress:
                call_user_code("on_progress", on_progress, played)
        if path:
            with saving(path) as file:
                spool.write_archive(file, metadata)
        return spool.arrays() | {METADATA: metadata}


def _rounds(
    game: Game,
    table: Options,
    sides: Sequence[Agent],
    games: int,
    seed: int,
    history: int,
    forced: bool,
) -> Iterator[tuple[int, Decisions]]:
    """The deals are none that evaluation uses, so what learns from them is measured fairly."""
    size = _GAMES_A_SLOW_ROUND if any(side.is_slow for side in sides) else _GAMES_A_ROUND
    for first in range(0, games, size):
        numbers = np.arange(first, min(first + size, games))
        players = reseeded(sides, derive(seed, Purpose.SAMPLING, first))
        words = seeds(seed, len(numbers), Purpose.SAMPLING, first, 1)
        seats = numbers % table.players
        noted = _NotedGames(game, table, words, seats if len(sides) > 1 else None, history, forced)
        play_out(noted, players, seats, 0 if forced else SKIP_FORCED)
        yield len(numbers), noted.decisions(first)


class _NotedGames(ManyGames):
    """Games that keep what was seen and chosen in `seats`, one for each game, or in all seats."""

    def __init__(
        self,
        game: Game,
        table: Options,
        words: NDArray[np.uint64],
        seats: Rows | None,
        history: int,
        forced: bool,
    ) -> None:
        super().__init__(game, [table], words, history=history)
        self._noted_seats, self._noted_events, self._fewest_moves = seats, history, 2 - forced
        self._noted: defaultdict[str, list[NDArray[Any]]] = defaultdict(list)

    def step(self, rows: Rows, actions: Rows, mode: int = 0) -> None:
        arrays = self.arrays
        is_noted = np.count_nonzero(arrays.action_mask[rows], axis=1) >= self._fewest_moves
        if self._noted_seats is not None:
            is_noted &= arrays.player[rows] == self._noted_seats[rows]
        noted = rows[is_noted]
        columns = {
            "observation": arrays.observation[noted],
            "action_mask": arrays.action_mask[noted],
            "action": actions[is_noted],
            "player": arrays.player[noted],
            "row": noted,
        }
        if self._noted_events:
            columns["history"] = self.history(noted, arrays.player[noted], self._noted_events)
        for name, column in columns.items():
            self._noted[name].append(column)
        super().step(rows, actions, mode)

    def decisions(self, first_game: int) -> Decisions:
        """Once all have ended: episode after episode, each in the order of play."""
        columns = {name: np.concatenate(parts) for name, parts in self._noted.items()}
        rows, seats = columns.pop("row"), columns["player"]
        columns["episode"] = (first_game + rows) * self.tables[0].players + seats
        columns["reward"] = self.arrays.rewards[rows, seats]
        columns["truncated"] = self.arrays.truncated[rows]
        order = np.argsort(columns["episode"], kind="stable")
        return {name: column[order] for name, column in columns.items()}


class _Spool(ExitStack):
    """Arrays that grow on disk, each in a temporary file, if possible beside `destination`."""

    def __init__(self, destination: Path | None) -> None:
        super().__init__()
        is_beside = destination and (destination.is_file() or not destination.exists())
        self._folder = Path(os.path.realpath(destination)).parent if is_beside else None  # type: ignore[arg-type]
        self._files: dict[str, IO[bytes]] = {}
        self._empty: Decisions = {}
        self._rows = 0

    def add(self, decisions: Mapping[str, NDArray[Any]]) -> None:
        try:
            for name, column in decisions.items():
                if name not in self._files:
                    self._files[name] = self.enter_context(tempfile.TemporaryFile(dir=self._folder))  # noqa: SIM115
                    self._empty[name] = column[:0].copy()
                self._files[name].write(column.tobytes())
                self._files[name].flush()
        except OSError as fault:
            folder = self._folder or tempfile.gettempdir()
            raise InputError(f"{folder}: the data cannot be kept here: {cause_of(fault)}") from None
        self._rows += len(column)

    def _shape(self, name: str) -> tuple[int, ...]:
        return (self._rows, *self._empty[name].shape[1:])

    def write_archive(self, file: IO[bytes], metadata: NDArray[Any]) -> None:
        """What `np.savez_compressed` would write, with no array in memory."""
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            with archive.open(f"{METADATA}.npy", "w") as member:
                np.save(member, metadata)
            for name, data in self._files.items():
                header = np.lib.format.header_data_from_array_1_0(self._empty[name])
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.lib.format.write_array_header_1_0(
                        member, header | {"shape": self._shape(name)}
                    )
                    data.seek(0)
                    shutil.copyfileobj(data, member)

    def arrays(self) -> Decisions:
        if not self._rows:
            return self._empty
        return {
            name: np.asarray(np.memmap(data, self._empty[name].dtype, "c", shape=self._shape(name)))
            for name, data in self._files.items()
        }
