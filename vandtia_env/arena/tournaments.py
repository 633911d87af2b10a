"""Everyone against everyone, on the same deals."""

from collections.abc import Mapping, Sequence
from itertools import combinations, permutations
from typing import Any

import numpy as np

from vandtia_env.agents.base import Agent
from vandtia_env.agents.loading import AgentSpec, load_agent
from vandtia_env.arena.evaluation import GAMES, Evaluation
from vandtia_env.arena.matches import Match, OnProgress, Outcomes, deal_count, worker_count
from vandtia_env.arena.standings import Rating, SeatResult, Tournament
from vandtia_env.arena.statistics import Scale, fit_ratings, reward_interval, share_interval
from vandtia_env.engine.game import Game, find_game
from vandtia_env.engine.rng import LARGEST_SEED
from vandtia_env.engine.state import Options
from vandtia_env.errors import OptionError, brief
from vandtia_env.support.schema import whole_number

_MAX_AGENTS = 40

Entrants = Sequence[AgentSpec] | Mapping[str, AgentSpec]


def tournament(
    agents: Entrants,
    *,
    game: str | Game,
    games: int = GAMES,
    seed: int = 0,
    workers: int | None = None,
    on_progress: OnProgress | None = None,
    **options: Any,
) -> Tournament:
    """Play a match of `games` games, as `evaluate` does, for every pairing of `agents`.

    They are a list, or a dict from the names that the results should use.
    """
    game = find_game(game, options)
    table = game.parse_options(options)
    deals = deal_count(games, table.players)
    seed, workers = whole_number("seed", seed, 0, LARGEST_SEED), worker_count(workers)
    entrants = _entrants(agents, game, table)

    pairs = pairings(len(entrants), table.players)
    results, rewards, spread = {}, np.empty((len(pairs), deals)), 0.0
    seat_wins, finished_wins, seat_rewards = np.zeros((3, deals, table.players))
    for index, (first, second) in enumerate(pairs):
        match = Match(entrants[first], entrants[second], table, seed)
        outcomes = match.play(deals, workers, on_progress)
        results[first, second] = Evaluation.of(match, outcomes)
        if table.players == 2:  # The opponent had seat 0 in the game in which the agent had seat 1.
            mirror = Match(entrants[second], entrants[first], table, seed)
            mirrored = Outcomes._make(part[:, ::-1] for part in outcomes)
            results[second, first] = Evaluation.of(mirror, mirrored)
        rewards[index] = outcomes.rewards.mean(axis=1)
        spread = max(spread, float(np.sqrt(np.mean(outcomes.rewards**2))))
        seat_wins += outcomes.seat_wins.mean(axis=1) / len(pairs)
        finished_wins += (outcomes.seat_wins * ~outcomes.truncated[..., None]).mean(axis=1)
        seat_rewards += outcomes.seat_rewards.mean(axis=1, dtype=np.float64) / len(pairs)

    # Places and points count as wins and losses of their usual size, whatever their unit.
    scale = Scale.of(table, bound=spread or 1.0)
    fitted = fit_ratings(pairs, scale.share(rewards), scale.share(0.0))
    points, margins = (part.tolist() for part in fitted)
    order = sorted(range(len(entrants)), key=lambda index: -points[index])

    def rating(index: int) -> Rating:
        own = [results[pair] for pair in pairs if index in pair]
        interval = points[index] - margins[index], points[index] + margins[index]
        counts = sum(pair.games for pair in own), sum(pair.truncated for pair in own)
        return Rating(entrants[index].name, points[index], interval, *counts)

    played = len(pairs) * deals * table.players
    truncated = sum(results[pair].truncated for pair in pairs)
    finished = (played - truncated) / table.players
    return Tournament(
        game=game.short_id,
        players=table.players,
        rules=results[0, 1].rules,
        seed=seed,
        games=played,
        deals=deals,
        truncated=truncated,
        ratings=tuple(map(rating, order)),
        pairs=tuple(results[pair] for pair in permutations(order, 2)),
        seats=tuple(
            SeatResult(
                seat,
                float(seat_wins[:, seat].mean()),
                share_interval(seat_wins[:, seat]),
                float(finished_wins[:, seat].sum()) / finished if finished else None,
                float(seat_rewards[:, seat].mean()),
                reward_interval(seat_rewards[:, [seat]], table),
            )
            for seat in range(table.players)
        ),
    )


def pairings(agents: int, players: int) -> list[tuple[int, int]]:
    """The matches to play. With two players, A against B is also B against A."""
    return list((combinations if players == 2 else permutations)(range(agents), 2))


def _entrants(agents: Entrants, game: Game, table: Options) -> list[Agent]:
    """Copies of the agents, each with a name of its own."""
    if not isinstance(agents, list | tuple | Mapping) or not 2 <= len(agents) <= _MAX_AGENTS:
        raise OptionError(f"a tournament takes 2 to {_MAX_AGENTS} agents, not {brief(agents)}")
    entrants: list[Agent] = []
    for key, spec in agents.items() if isinstance(agents, Mapping) else enumerate(agents):
        entrant = load_agent(spec, game=game, seed=0)
        name = entrant.name = str(key) if isinstance(agents, Mapping) else entrant.name
        entrant.check_table(table)
        copies = 1
        while any(entrant.name == other.name for other in entrants):
            copies += 1
            entrant.name = f"{name} #{copies}"
        entrants.append(entrant)
    return entrants
