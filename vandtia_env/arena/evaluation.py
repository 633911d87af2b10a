"""How one agent does against copies of another."""

import os
from dataclasses import dataclass, replace
from typing import Any, Literal

from vandtia_env.agents.loading import AgentSpec, load_agent
from vandtia_env.arena.archive import Archive
from vandtia_env.arena.matches import Match, OnProgress, Outcomes, deal_count, worker_count
from vandtia_env.arena.sequential import Evidence
from vandtia_env.arena.statistics import share_interval
from vandtia_env.engine.game import Game
from vandtia_env.engine.registry import find_game
from vandtia_env.engine.rng import LARGEST_SEED
from vandtia_env.errors import printable
from vandtia_env.schema import whole_number

GAMES = 10_000
GAMES_UNTIL_CLEAR = 1_000_000

Verdict = Literal["stronger", "weaker", "unclear"]


@dataclass(frozen=True)
class Evaluation:
    agent: str
    against: str
    game: str
    players: int
    rules: dict[str, Any]
    seed: int
    win_rate: float
    """Wins over all games. A joint win counts in part, and a game that nobody won is no win."""
    ci95: tuple[float, float]
    even_share: float
    games: int
    deals: int
    truncated: int
    mean_reward: float
    mean_length: float
    verdict: Verdict | None = None
    """From `until_clear` only, whose `ci95` allows for stopping early."""

    @classmethod
    def of(cls, match: Match, outcomes: Outcomes) -> "Evaluation":
        return cls(
            agent=match.agent.name,
            against=match.against.name,
            game=match.agent.game.name,
            players=match.options.players,
            rules=match.options.model_dump(exclude={"players"}, exclude_defaults=True),
            seed=int(match.seed),
            win_rate=float(outcomes.wins.mean()),
            ci95=share_interval(outcomes.wins.mean(axis=1)),
            even_share=1 / match.options.players,
            games=outcomes.wins.size,
            deals=len(outcomes.wins),
            truncated=int(outcomes.truncated.sum()),
            mean_reward=float(outcomes.rewards.mean()),
            mean_length=float(outcomes.lengths.mean()),
        )

    @property
    def table(self) -> str:
        """The game, the players and the rules, in words."""
        rules = "".join(f", {name}={value}" for name, value in self.rules.items())
        return f"{find_game(self.game).title}, {self.players} players{rules}"

    def __str__(self) -> str:
        low, high = self.ci95
        agent, against = printable(self.agent), printable(self.against)
        lines = [
            f"{agent} wins {self.win_rate:.1%} against {against} "
            f"(95% interval {low:.1%} to {high:.1%}; an even share is {self.even_share:.1%})",
            f"{self.table}: {self.games:,} games on {self.deals:,} deals, "
            f"{self.truncated:,} truncated",
        ]
        if self.verdict == "unclear":
            lines.append("Still unclear: these games do not tell the two apart")
        elif self.verdict:
            lines.append(f"Clear: {agent} is {self.verdict} than {against}")
        return "\n".join(lines)


def evaluate(
    agent: AgentSpec,
    against: AgentSpec = "greedy",
    *,
    game: str | Game,
    games: int | None = None,
    until_clear: bool = False,
    seed: int = 0,
    workers: int | None = None,
    records: str | os.PathLike[str] | None = None,
    record_games: int = 100,
    on_progress: OnProgress | None = None,
    **options: Any,
) -> Evaluation:
    """Play every deal with `agent` in each seat, and copies of `against` in the others.

    `games` is rounded up to whole deals. The same `seed` gives the same result on any number of
    `workers` (all cores by default), and its deals are none that training uses. `until_clear`
    stops once one agent is clearly the stronger, and makes `games` a limit. The first
    `record_games` games are saved in the folder `records`, if one is given.
    """
    game = find_game(game)
    table = game.parse_options(options)
    deals = deal_count(default_games(until_clear) if games is None else games, table.players)
    seed, workers = whole_number("seed", seed, 0, LARGEST_SEED), worker_count(workers)
    sides = load_agent(agent, game=game), load_agent(against, game=game)
    archive = None if records is None else Archive(records, record_games)
    match = Match(*sides, table, seed, archive=archive)
    if until_clear:
        return _until_clear(match, deals, workers, on_progress)
    return Evaluation.of(match, match.play(deals, workers, on_progress))


def default_games(until_clear: bool) -> int:
    return GAMES_UNTIL_CLEAR if until_clear else GAMES


def _until_clear(
    match: Match, deals: int, workers: int, on_progress: OnProgress | None
) -> Evaluation:
    """The verdict rests on shares, so that games that nobody wins count against neither agent."""
    shares, wins, even_share = Evidence(), Evidence(), 1 / match.options.players

    def is_clear(outcomes: Outcomes) -> bool:
        shares.add(outcomes.shares)
        wins.add(outcomes.wins.mean(axis=1))
        return shares.rules_out(even_share)

    result = Evaluation.of(match, match.play(deals, workers, on_progress, is_clear))
    verdict: Verdict = "unclear"
    if shares.rules_out(even_share):
        verdict = "stronger" if shares.mean > even_share else "weaker"
    return replace(result, ci95=wins.interval(), verdict=verdict)
