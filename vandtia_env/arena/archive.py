"""Saving the first games of a match as records."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vandtia_env.arrays import Rows
from vandtia_env.engine.game import Game
from vandtia_env.engine.options import Options
from vandtia_env.envs.core.many import ManyGames
from vandtia_env.envs.recording import record_deal
from vandtia_env.errors import RecordError
from vandtia_env.files import check_writable, save_new_file
from vandtia_env.schema import whole_number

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
