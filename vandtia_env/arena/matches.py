"""Playing a match: one agent against others, on every deal once from each seat."""

import logging
import os
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vandtia_env.agents.base import Agent, compatible_versions
from vandtia_env.engine.game import Game
from vandtia_env.engine.kernels import SKIP_FORCED
from vandtia_env.engine.rng import Purpose, derive, seeds
from vandtia_env.engine.state import Options
from vandtia_env.envs.records import record_deal
from vandtia_env.errors import RecordError
from vandtia_env.runner.many import ManyGames
from vandtia_env.support.arrays import Rows
from vandtia_env.support.files import check_writable, save_new_file
from vandtia_env.support.schema import whole_number
from vandtia_env.support.user_code import call_user_code

MAX_GAMES = 10**8

_MAX_WORKERS = 1_024
_MAX_RECORDS = 100_000
_DEALS_A_ROUND = 250
"""A round has its own deals and rngs, so results do not depend on how rounds are shared out."""
_DEALS_A_SLOW_ROUND = 2
"""It divides `_DEALS_A_ROUND`, so that slow agents get the same deals as others."""

OnProgress = Callable[[int], object]
"""Is told how many more games have ended."""


class Outcomes(NamedTuple):
    """Arrays of deals by games. In a deal's game k, the agent has seat k."""

    truncated: NDArray[np.bool_]
    lengths: NDArray[np.int32]
    has_won: NDArray[np.bool_]
    seat_rewards: NDArray[np.float32]
    """These two have a last axis for the seats."""

    @property
    def seat_wins(self) -> NDArray[np.float64]:
        """1 for a win, and 1/k for a win shared by k."""
        return self.has_won / np.maximum(self.has_won.sum(axis=2, keepdims=True), 1)

    @property
    def wins(self) -> NDArray[np.float64]:
        return _of_the_agent(self.seat_wins)

    @property
    def rewards(self) -> NDArray[np.float64]:
        return _of_the_agent(self.seat_rewards)


class CutShort(Exception):
    """A match was told to stop in the middle. The games that had ended are no fair sample."""


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def worker_count(workers: int | None) -> int:
    """A user's number of workers. None is all cores."""
    return usable_cores() if workers is None else whole_number("workers", workers, 1, _MAX_WORKERS)


def deal_count(games: int, players: int) -> int:
    """A user's number of games, rounded up to whole deals."""
    return -(-whole_number("games", games, 1, MAX_GAMES) // players)


class _Round(ManyGames):
    """Games of a match. Of the first `logged`, each opening move and each choice is kept."""

    def __init__(self, match: "Match", seeds: NDArray[np.uint64], logged: int) -> None:
        super().__init__(match.game, [match.options], seeds)
        self.seeds, self._must_stop = seeds, match.must_stop
        self.log: list[list[int]] = [[] for _ in range(min(logged, len(seeds)))]

    def step(self, rows: Rows, actions: Rows, mode: int = 0) -> None:
        if self._must_stop and self._must_stop():
            raise CutShort
        if self.log:
            for k in np.flatnonzero(rows < len(self.log)):
                log = self.log[rows[k]]
                if not log or np.count_nonzero(self.arrays.action_mask[rows[k]]) > 1:
                    log.append(int(actions[k]))
        super().step(rows, actions, mode)

    def outcomes(self) -> Outcomes:
        arrays, players = self.arrays, self.tables[0].players
        won = np.unpackbits(arrays.winners[:, None], axis=1, count=players, bitorder="little")
        by_game = arrays.truncated, arrays.length, won.view(np.bool_), arrays.rewards
        return Outcomes._make(part.reshape(-1, players, *part.shape[1:]) for part in by_game)


class Archive:
    """A folder for the records of a match's first `games` games. It overwrites none.

    Of two matches that start in one folder, the second stops at its first record.
    """

    def __init__(self, folder: str | os.PathLike[str], games: int) -> None:
        self.folder = Path(os.path.expanduser(folder))
        self.games = whole_number("the number of records", games, 1, _MAX_RECORDS)
        self._kept = 0
        if os.path.exists(self.folder) and not os.path.isdir(self.folder):
            raise RecordError(f"{self.folder}: is a file, not a folder for records")
        if os.path.isdir(self.folder) and any(self.folder.glob("deal-*-seat-*.json")):
            raise RecordError(f"{self.folder}: holds the records of a match; choose another folder")
        check_writable(self._path(0, 0), RecordError)

    def keep(self, games: _Round, sides: Sequence[Agent]) -> None:
        """Save the logged games of the next round. The `sides` move one seat on for each game.

        A record that cannot be saved is told of, and does not cost the match its result.
        """
        table = games.tables[0]
        for seed, actions in zip(games.seeds, games.log, strict=False):
            deal, seat = divmod(self._kept, table.players)
            names = [sides[side].name for side in _seating(seat, table.players, len(sides))]
            path = self._path(deal, seat)
            try:
                made = record_deal(games.game, table, names, int(seed), actions)
                save_new_file([path], made.to_bytes(), RecordError)
            except RecordError as fault:
                if os.path.lexists(path):
                    raise
                logging.getLogger(__name__).warning(f"{path.name} is left out: {fault}")
            self._kept += 1

    def _path(self, deal: int, seat: int) -> Path:
        return self.folder / f"deal-{deal:05}-seat-{seat}.json"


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

    def play(
        self,
        deals: int,
        workers: int,
        on_progress: OnProgress | None = None,
        is_enough: Callable[[Outcomes], bool] | None = None,
    ) -> Outcomes:
        """Play `deals` deals, or up to the first round that `is_enough` answers True to."""
        played = []
        with closing(self._rounds(deals, workers)) as rounds:
            for games in rounds:
                played.append(games.outcomes())
                if self.archive:
                    self.archive.keep(games, self.sides)
                if on_progress:
                    call_user_code("on_progress", on_progress, len(games.rows))
                if is_enough and is_enough(played[-1]):
                    break
        return Outcomes._make(map(np.concatenate, zip(*played, strict=True)))

    def _rounds(self, deals: int, workers: int) -> Generator[_Round, None, None]:
        """In order. The first is played alone, as it loads or compiles what the others need."""
        sides = self.sides
        size = _DEALS_A_SLOW_ROUND if any(side.is_slow for side in sides) else _DEALS_A_ROUND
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
        number, skipped = divmod(span.start, _DEALS_A_ROUND)
        deal_seeds = seeds(self.seed, skipped + len(span), self.purpose, number)[skipped:]
        logged = self.archive.games - span.start * players if self.archive else 0
        games = _Round(self, deal_seeds.repeat(players), logged)
        sides = [
            agent.reseeded(derive(self.seed, self.purpose, span.start, side))
            for side, agent in enumerate(self.sides)
        ]
        play_out(games, sides, games.rows % players, SKIP_FORCED)
        return games


def play_out(games: ManyGames, sides: Sequence[Agent], seats: Rows, mode: int) -> None:
    """Deal and play whole games, with the first side in `seats`."""
    seating = _seating(seats[:, None], games.tables[0].players, len(sides))
    games.seat_agents(sides)
    games.deal(games.rows)
    try:
        games.let_agents_play(sides, seating, games.rows, mode)
    finally:
        games.abandon()


def _seating(first_seat: int | Rows, players: int, sides: int) -> Rows:
    """Each seat's side. They follow the first in playing order, and the last fills what is left."""
    return np.minimum((np.arange(players) - first_seat) % players, sides - 1)


def _of_the_agent(by_seat: NDArray[Any]) -> NDArray[np.float64]:
    return by_seat.diagonal(axis1=1, axis2=2).astype(np.float64, order="C")
