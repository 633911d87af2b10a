"""Playing a match: one agent against others, on every deal once from each seat."""

import logging
import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from vandtia_env.agents.base import Agent
from vandtia_env.agents.versions import compatible_versions
from vandtia_env.engine.game import Game
from vandtia_env.engine.kernels import SKIP_FORCED
from vandtia_env.engine.options import Options
from vandtia_env.engine.rng import Purpose, derive, seeds
from vandtia_env.envs.records import record_deal
from vandtia_env.errors import RecordError
from vandtia_env.runner.many import ManyGames
from vandtia_env.support.arrays import Rows
from vandtia_env.support.files import check_writable, save_new_file
from vandtia_env.support.schema import whole_number
from vandtia_env.support.user_code import call_user_code

MAX_RECORDS = 100_000


class LoggedGames(ManyGames):
    """Games at one table. Of the first `logged`, each opening move and each choice is kept."""

    def __init__(self, game: Game, table: Options, seeds: NDArray[np.uint64], logged: int) -> None:
        super().__init__(game, [table], seeds)
        self.seeds = seeds
        self.log: list[list[int]] = [[] for _ in range(min(logged, len(seeds)))]

    def step(self, rows: Rows, actions: Rows, mode: int = 0) -> None:
        if self.log:
            for k in np.flatnonzero(rows < len(self.log)):
                log = self.log[rows[k]]
                if not log or np.count_nonzero(self.arrays.action_mask[rows[k]]) > 1:
                    log.append(int(actions[k]))
        super().step(rows, actions, mode)


class Archive:
    """A folder for the records of a match's first `games` games. It overwrites none.

    Of two matches that start in one folder, the second stops at its first record.
    """

    def __init__(self, folder: str | os.PathLike[str], games: int) -> None:
        self.folder = Path(os.path.expanduser(folder))
        self.games = whole_number("the number of records", games, 1, MAX_RECORDS)
        self._kept = 0
        if os.path.exists(self.folder) and not os.path.isdir(self.folder):
            raise RecordError(f"{self.folder}: is a file, not a folder for records")
        if os.path.isdir(self.folder) and any(self.folder.glob("deal-*-seat-*.json")):
            raise RecordError(f"{self.folder}: holds the records of a match; choose another folder")
        check_writable(self._path(0, 0), RecordError)

    def keep(self, games: LoggedGames, names: Sequence[str]) -> None:
        """Save the logged games of the next round. The `names` move one seat on for each game.

        A record that cannot be saved is told of, and does not cost the match its result.
        """
        table = games.tables[0]
        for seed, actions in zip(games.seeds, games.log, strict=False):
            deal, seat = divmod(self._kept, table.players)
            by_seat = [names[other - seat] for other in range(table.players)]
            path = self._path(deal, seat)
            try:
                made = record_deal(
                    games.game, table, by_seat, int(seed), actions, skips_forced=True
                )
                save_new_file([path], made.to_bytes(), RecordError)
            except RecordError as fault:
                if os.path.lexists(path):
                    raise
                logging.getLogger(__name__).warning(f"{path.name} is left out: {fault}")
            self._kept += 1

    def _path(self, deal: int, seat: int) -> Path:
        return self.folder / f"deal-{deal:05}-seat-{seat}.json"


DEALS_A_ROUND = 250
"""A round has its own deals and rngs, so results do not depend on how rounds are shared out."""
DEALS_A_SLOW_ROUND = 2
"""It divides `DEALS_A_ROUND`, so that slow agents get the same deals as others."""
MAX_GAMES = 10**8
MAX_WORKERS = 1_024

OnProgress = Callable[[int], object]
"""Is told how many more games have ended."""


class Outcomes(NamedTuple):
    """Arrays of deals by seats: how the game went in which the agent had that seat."""

    wins: NDArray[np.float64]
    """1 for a win, and 1/k for a win shared by k."""
    rewards: NDArray[np.float64]
    truncated: NDArray[np.bool_]
    lengths: NDArray[np.int32]
    seat_wins: NDArray[np.float64]
    """The share of all the deal's games that this seat won, whoever sat in it."""
    truncated_seat_wins: NDArray[np.float64]
    """The part of that which is from truncated games, where a seat can be out already."""
    seat_rewards: NDArray[np.float64]
    """The mean of what this seat got in the deal's games, whoever sat in it."""

    @classmethod
    def joined(cls, rounds: Iterable[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*rounds, strict=True)))


class CutShort(Exception):
    """A match was told to stop in the middle. The games that had ended are no fair sample."""


class _StoppableGames(LoggedGames):
    must_stop: Callable[[], object] | None = None

    def step(self, rows: Rows, actions: Rows, mode: int = 0) -> None:
        if self.must_stop and self.must_stop():
            raise CutShort
        super().step(rows, actions, mode)


_Round = tuple[Outcomes, LoggedGames]


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def worker_count(workers: int | None) -> int:
    """A user's number of workers. None is all cores."""
    return usable_cores() if workers is None else whole_number("workers", workers, 1, MAX_WORKERS)


def deal_count(games: int, players: int) -> int:
    """A user's number of games, rounded up to whole deals."""
    return -(-whole_number("games", games, 1, MAX_GAMES) // players)


@dataclass(frozen=True)
class Match:
    agent: Agent
    against: Agent | Sequence[Agent]
    """One for all the other seats, or one for each, in playing order from the agent's."""
    options: Options
    seed: int
    purpose: Purpose = Purpose.EVALUATION
    archive: Archive | None = None
    must_stop: Callable[[], object] | None = None
    """Asked between moves, from any thread. If it says so, `play` raises `CutShort`."""

    def __post_init__(self) -> None:
        for side in self.sides:
            side.check_table(self.options)

    @property
    def game(self) -> Game:
        """The version that the table is of, whichever the agents were made for."""
        versions = compatible_versions(self.agent.game)
        return next((v for v in versions if type(self.options) is v.options), self.agent.game)

    @property
    def sides(self) -> list[Agent]:
        others = self.against if isinstance(self.against, Sequence) else [self.against]
        return [self.agent, *others]

    @property
    def names(self) -> list[str]:
        """Of the player in each seat, counted from the agent's."""
        sides = self.sides
        return [sides[min(k, len(sides) - 1)].name for k in range(self.options.players)]

    def play(
        self,
        deals: int,
        workers: int,
        on_progress: OnProgress | None = None,
        is_enough: Callable[[Outcomes], bool] | None = None,
    ) -> Outcomes:
        """Play `deals` deals, or up to the first round that `is_enough` answers True to."""
        played, rounds = [], self._rounds(deals, workers)
        try:
            for outcomes, games in rounds:
                played.append(outcomes)
                if self.archive:
                    self.archive.keep(games, self.names)
                if on_progress:
                    call_user_code("on_progress", on_progress, outcomes.wins.size)
                if is_enough and is_enough(outcomes):
                    break
        finally:
            rounds.close()
        return Outcomes.joined(played)

    def _rounds(self, deals: int, workers: int) -> Generator[_Round, None, None]:
        """In order. The first is played alone, as it loads or compiles what the others need."""
        sides = self.sides
        size = DEALS_A_SLOW_ROUND if any(side.is_slow for side in sides) else DEALS_A_ROUND
        spans = (range(first, min(first + size, deals)) for first in range(0, deals, size))
        is_shared = workers > 1 and all(side.thread_safe for side in sides)
        for span in islice(spans, 1 if is_shared else None):
            yield self._round(span)
        pool = ThreadPoolExecutor(workers)
        begun: deque[Future[_Round]] = deque()
        try:
            for span in spans:
                begun.append(pool.submit(self._round, span))
                if len(begun) > 4 * workers:
                    yield begun.popleft().result()
            yield from (future.result() for future in begun)
        finally:
            pool.shutdown(cancel_futures=True)

    def _round(self, span: range) -> _Round:
        players = self.options.players
        number, skipped = divmod(span.start, DEALS_A_ROUND)
        deal_seeds = seeds(self.seed, skipped + len(span), self.purpose, number)[skipped:]
        logged = self.archive.games - span.start * players if self.archive else 0
        games = _StoppableGames(self.game, self.options, deal_seeds.repeat(players), logged)
        games.must_stop = self.must_stop
        arrays, seats = games.arrays, games.rows % players
        sides = [
            agent.reseeded(derive(self.seed, self.purpose, span.start, side))
            for side, agent in enumerate(self.sides)
        ]

        play_out(games, sides, seats, SKIP_FORCED)

        winners = np.unpackbits(arrays.winners[:, None], axis=1, count=players, bitorder="little")
        wins = winners / np.maximum(winners.sum(axis=1, keepdims=True), 1)
        unfinished = wins * arrays.truncated[:, None]
        rewards = arrays.rewards.astype(np.float64)
        outcomes = Outcomes(
            wins=wins[games.rows, seats].reshape(-1, players),
            rewards=rewards[games.rows, seats].reshape(-1, players),
            truncated=arrays.truncated.reshape(-1, players),
            lengths=arrays.length.reshape(-1, players),
            seat_wins=wins.reshape(-1, players, players).mean(axis=1),
            truncated_seat_wins=unfinished.reshape(-1, players, players).mean(axis=1),
            seat_rewards=rewards.reshape(-1, players, players).mean(axis=1),
        )
        return outcomes, games


def play_out(games: ManyGames, sides: Sequence[Agent], seats: Rows, mode: int) -> None:
    """Deal and play whole games, with the first side in `seats` and the others following it in
    playing order. The last side fills the seats that are left."""
    players = games.tables[0].players
    seating = np.minimum((np.arange(players) - seats[:, None]) % players, len(sides) - 1)
    games.seat_agents(sides)
    games.deal(games.rows)
    try:
        games.let_agents_play(sides, seating, games.rows, mode)
    finally:
        games.abandon()
