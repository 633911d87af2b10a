"""Playing a match: one agent against copies of another, on every deal once from each seat."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vandtia_env.agents.base import Agent
from vandtia_env.envs.many import ManyGames
from vandtia_env.games.chance import Purpose, derive, seeds
from vandtia_env.games.kernels import SKIP_FORCED
from vandtia_env.games.options import Options

DEALS_A_ROUND = 250
"""A round has its own deals and dice, so results do not depend on how rounds are shared out."""


class Outcomes(NamedTuple):
    """Arrays of deals by seats: how the game went in which the agent had that seat."""

    wins: NDArray[np.float64]
    """1 for a win, and 1/k for a win shared by k."""
    rewards: NDArray[np.float64]
    truncated: NDArray[np.bool_]
    lengths: NDArray[np.int32]


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Match:
    agent: Agent
    against: Agent
    options: Options
    seed: int
    purpose: Purpose = Purpose.EVALUATION

    def play(
        self, deals: int, workers: int, on_progress: Callable[[int], object] | None = None
    ) -> Outcomes:
        """Play `deals` deals, and tell `on_progress` how many more games have ended."""
        rounds = []
        for outcomes in self.rounds(deals, workers):
            rounds.append(outcomes)
            if on_progress:
                on_progress(outcomes.wins.size)
        return Outcomes(*map(np.concatenate, zip(*rounds, strict=True)))

    def rounds(self, deals: int, workers: int) -> Iterator[Outcomes]:
        """The outcomes of each round, in order."""
        sizes = [min(DEALS_A_ROUND, deals - done) for done in range(0, deals, DEALS_A_ROUND)]
        if workers == 1 or not (self.agent.thread_safe and self.against.thread_safe):
            yield from map(self._round, range(len(sizes)), sizes)
            return
        with ThreadPoolExecutor(workers) as pool:
            yield from pool.map(self._round, range(len(sizes)), sizes)

    def _round(self, number: int, deals: int) -> Outcomes:
        players = self.options.players
        deal_seeds = seeds(self.seed, deals, self.purpose, number)
        games = ManyGames(self.agent.game, [self.options], deal_seeds.repeat(players))
        arrays, seats = games.arrays, games.rows % players
        sides = [
            agent.reseeded(derive(self.seed, self.purpose, number, side))
            for side, agent in enumerate((self.agent, self.against))
        ]

        seating = (np.arange(players) != seats[:, None]).astype(np.int64)
        games.deal(games.rows)
        games.let_agents_play(sides, seating, games.rows, SKIP_FORCED)

        winners = np.unpackbits(arrays.winners[:, None], axis=1, bitorder="little")
        wins = winners[games.rows, seats] / np.maximum(winners.sum(axis=1), 1)
        rewards = arrays.rewards[games.rows, seats].astype(np.float64)
        columns = (wins, rewards, arrays.truncated, arrays.length)
        return Outcomes(*(column.reshape(deals, players) for column in columns))  # type: ignore[arg-type]
