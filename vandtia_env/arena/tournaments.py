"""Everyone against everyone, on the same deals."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, permutations
from typing import Any

import numpy as np

from vandtia_env.agents.base import Agent
from vandtia_env.agents.loading import AgentSpec, load_agent
from vandtia_env.arena import reports
from vandtia_env.arena.evaluation import GAMES, Evaluation
from vandtia_env.arena.matches import Match, OnProgress, Outcomes, deal_count, worker_count
from vandtia_env.arena.ratings import fit_ratings
from vandtia_env.arena.statistics import share_interval
from vandtia_env.engine.game import Game
from vandtia_env.engine.registry import find_game
from vandtia_env.engine.rng import LARGEST_SEED
from vandtia_env.errors import OptionError, brief
from vandtia_env.schema import whole_number

MAX_AGENTS = 40


@dataclass(frozen=True)
class Rating:
    agent: str
    rating: float
    ci95: tuple[float, float]


@dataclass(frozen=True)
class SeatResult:
    seat: int
    win_rate: float
    ci95: tuple[float, float]


@dataclass(frozen=True)
class Tournament:
    game: str
    players: int
    rules: dict[str, Any]
    seed: int
    games: int
    deals: int
    truncated: int
    ratings: tuple[Rating, ...]
    """The highest first."""
    pairs: tuple[Evaluation, ...]
    """Each agent against copies of each other one, in the order of `ratings`."""
    seats: tuple[SeatResult, ...]

    def result(self, agent: str, against: str) -> Evaluation:
        for pair in self.pairs:
            if (pair.agent, pair.against) == (agent, against):
                return pair
        raise OptionError(f"{brief(agent)} did not play {brief(against)} in this tournament")

    def to_csv(self) -> str:
        return reports.as_csv(self)

    def heat_map(self, image_format: str = "png") -> bytes:
        """A picture of the pairs' results, as png, svg or pdf. It needs matplotlib."""
        return reports.heat_map(self, image_format)

    def __str__(self) -> str:
        return reports.as_text(self)


def tournament(
    agents: Sequence[AgentSpec],
    *,
    game: str | Game,
    games: int = GAMES,
    seed: int = 0,
    workers: int | None = None,
    on_progress: OnProgress | None = None,
    **options: Any,
) -> Tournament:
    """Play a match of `games` games, as `evaluate` does, for every pairing of `agents`."""
    game = find_game(game)
    table = game.parse_options(options)
    deals = deal_count(games, table.players)
    seed, workers = whole_number("seed", seed, 0, LARGEST_SEED), worker_count(workers)
    entrants = _entrants(agents, game)

    pairs = pairings(len(entrants), table.players)
    results, shares = {}, np.empty((len(pairs), deals))
    seat_wins, truncated = np.zeros((deals, table.players)), 0
    for index, (first, second) in enumerate(pairs):
        match = Match(entrants[first], entrants[second], table, seed)
        outcomes = match.play(deals, workers, on_progress)
        results[first, second] = Evaluation.of(match, outcomes)
        if table.players == 2:
            mirror = Match(match.against, match.agent, table, seed)
            results[second, first] = Evaluation.of(mirror, _from_the_other_side(outcomes))
        shares[index] = outcomes.shares
        seat_wins += outcomes.seat_wins / len(pairs)
        truncated += results[first, second].truncated

    points, margins = (part.tolist() for part in fit_ratings(pairs, shares, table.players))
    order = sorted(range(len(entrants)), key=lambda index: -points[index])
    return Tournament(
        game=game.name,
        players=table.players,
        rules=results[0, 1].rules,
        seed=seed,
        games=len(pairs) * deals * table.players,
        deals=deals,
        truncated=truncated,
        ratings=tuple(
            Rating(entrants[i].name, points[i], (points[i] - margins[i], points[i] + margins[i]))
            for i in order
        ),
        pairs=tuple(results[pair] for pair in permutations(order, 2)),
        seats=tuple(
            SeatResult(seat, float(wins.mean()), share_interval(wins))
            for seat, wins in enumerate(seat_wins.T)
        ),
    )


def pairings(agents: int, players: int) -> list[tuple[int, int]]:
    """The matches to play. With two players, A against B is also B against A."""
    return list((combinations if players == 2 else permutations)(range(agents), 2))


def _entrants(agents: Sequence[AgentSpec], game: Game) -> list[Agent]:
    """Copies of the agents, each with a name of its own."""
    if not isinstance(agents, list | tuple) or not 2 <= len(agents) <= MAX_AGENTS:
        raise OptionError(f"a tournament takes 2 to {MAX_AGENTS} agents, not {brief(agents)}")
    entrants: list[Agent] = []
    for spec in agents:
        entrant = load_agent(spec, game=game, seed=0)
        name, copies = entrant.name, 1
        while any(entrant.name == other.name for other in entrants):
            copies += 1
            entrant.name = f"{name} #{copies}"
        entrants.append(entrant)
    return entrants


def _from_the_other_side(outcomes: Outcomes) -> Outcomes:
    """With two players: the opponent had seat 0 in the game in which the agent had seat 1."""
    return outcomes._replace(
        wins=2 * outcomes.seat_wins - outcomes.wins,
        rewards=0.0 - outcomes.rewards[:, ::-1],
        truncated=outcomes.truncated[:, ::-1],
        lengths=outcomes.lengths[:, ::-1],
    )
