"""Decisions from real games as data. docs/formats.md describes the file that `collect` writes."""

import json
import os
import shutil
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from vandtia_env.agents.base import Agent, ScriptedAgent, Turns
from vandtia_env.agents.loading import AgentSpec
from vandtia_env.agents.network import softmax
from vandtia_env.agents.search import SearchAgent
from vandtia_env.agents.user import assessor
from vandtia_env.arena.matches import MAX_GAMES, OnProgress, play_out
from vandtia_env.engine.game import Game
from vandtia_env.engine.history import history_length
from vandtia_env.engine.kernels import REDEAL, SKIP_FORCED
from vandtia_env.engine.rng import LARGEST_SEED, Purpose, derive, seeds
from vandtia_env.engine.state import Options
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

_GAMES_A_ROUND = 64
_GAMES_A_SLOW_ROUND = 4
_SAMPLED_MOVES, _SAMPLE_EVERY = 160, 10
_RANDOM_SHARE = 0.3

Decisions = dict[str, NDArray[Any]]


def collect(
    agent: AgentSpec,
    against: Opponents | None = None,
    *,
    game: str | Game,
    games: int = 1_000,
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

    For an agent with `assess`, a row also has its `policy` and `value`.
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

    def rounds() -> Iterator[Decisions]:
        """Evaluation uses none of these deals, so what learns from them is measured fairly."""
        size = _GAMES_A_SLOW_ROUND if any(side.is_slow for side in sides) else _GAMES_A_ROUND
        for first in range(0, games, size):
            seats = np.arange(first, min(first + size, games)) % table.players
            words = seeds(seed, len(seats), Purpose.SAMPLING, first, 1)
            noted_seats = None if against is None else seats
            players = reseeded(sides, derive(seed, Purpose.SAMPLING, first))
            noted = _NotedGames(game, table, words, players[0], noted_seats, history, forced)
            play_out(noted, players, seats, 0 if forced else SKIP_FORCED)
            yield noted.decisions(first)
            if on_progress:
                call_user_code("on_progress", on_progress, len(seats))

    return _spooled(rounds(), {METADATA: np.array(json.dumps(about))}, path)


def sample_turns(game: Game, tables: Sequence[Options], games: int, history: int = 0) -> Turns:
    """Sixteen from each game, to try a network on. Most moves are greedy, so that games end."""
    playing = ManyGames(game, tables, seeds(0, games, Purpose.TRAINING), history=history)
    random, greedy = (ScriptedAgent(game, name, 0) for name in ("random", game.yardstick))
    rng, rows, arrays, samples = np.random.default_rng(0), playing.rows, playing.arrays, []
    playing.deal(rows)
    for move in range(_SAMPLED_MOVES):
        if move % _SAMPLE_EVERY == 0:
            events = [playing.history(rows, arrays.player, history)] if history else []
            samples.append([arrays.observation.copy(), arrays.action_mask.copy(), *events])
        strays = rng.random(games) < _RANDOM_SHARE
        actions = np.where(strays, playing.ask(random, rows), playing.ask(greedy, rows))
        playing.step(rows, actions, REDEAL)
    columns: list[Any] = [np.concatenate(parts) for parts in zip(*samples, strict=True)]
    return Turns(*columns)


class _NotedGames(ManyGames):
    """Games that keep what `agent` saw, thought and chose in `seats`: one for each game, or all."""

    def __init__(
        self,
        game: Game,
        table: Options,
        words: NDArray[np.uint64],
        agent: Agent,
        seats: Rows | None,
        history: int,
        forced: bool,
    ) -> None:
        super().__init__(game, [table], words, history=history)
        self._noted_seats, self._noted_events, self._fewest_moves = seats, history, 2 - forced
        self._noted: defaultdict[str, list[NDArray[Any]]] = defaultdict(list)
        self._agent, self._assessor = agent, assessor(agent, game)
        self._policy = np.zeros(self.arrays.action_mask.shape, np.float32)
        self._value = np.zeros(len(words), np.float32)

    def ask(self, agent: Agent, rows: Rows) -> Rows:
        if agent is not self._agent or not self._assessor:
            return super().ask(agent, rows)
        turns = self.turns(agent, rows)
        if isinstance(agent, SearchAgent):
            actions, self._policy[rows], self._value[rows] = agent.deliberate(*turns[:2])
            return actions
        logits, self._value[rows] = self._assessor.outputs(turns)
        self._policy[rows] = softmax(logits)
        return agent.decide(turns)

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
        if self._assessor:
            columns |= {"policy": self._policy[noted], "value": self._value[noted]}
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


def _spooled(rounds: Iterable[Decisions], about: Decisions, path: Path | None) -> Decisions:
    """The rounds joined and saved. Each array grows in a temporary file, if possible by `path`."""
    if path and (path.is_file() or not path.exists()):
        folder = os.path.dirname(os.path.realpath(path))
    else:
        folder = tempfile.gettempdir()
    with ExitStack() as stack:
        files: dict[str, IO[bytes]] = {}
        for decisions in rounds:
            try:
                for name, column in decisions.items():
                    if name not in files:
                        files[name] = stack.enter_context(tempfile.TemporaryFile(dir=folder))
                    files[name].write(column.tobytes())
                    files[name].flush()
            except OSError as fault:
                cause = cause_of(fault)
                raise InputError(f"{folder}: the data cannot be kept here: {cause}") from None
        arrays = decisions | about
        for name, like in decisions.items():
            if files[name].tell():  # An empty file cannot be mapped.
                mapped = np.memmap(files[name], like.dtype, "c")
                arrays[name] = np.asarray(mapped).reshape(-1, *like.shape[1:])
        if path:
            _save(arrays, files, path)
        return arrays


def _save(arrays: Decisions, files: dict[str, IO[bytes]], path: Path) -> None:
    """What `np.savez_compressed` would write, with none of the `files` read into memory."""
    with (
        saving(path) as out,
        zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                if name in files:
                    npy.write_array_header_1_0(member, npy.header_data_from_array_1_0(array))
                    files[name].seek(0)
                    shutil.copyfileobj(files[name], member)
                else:
                    np.save(member, array)
