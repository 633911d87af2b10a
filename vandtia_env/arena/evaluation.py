"""How one agent does against copies of another."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from vandtia_env.agents.loading import AgentSpec, load_agent
from vandtia_env.arena.matches import Match, Outcomes, usable_cores
from vandtia_env.arena.statistics import share_interval
from vandtia_env.games import find_game
from vandtia_env.games.chance import LARGEST_SEED
from vandtia_env.games.game import Game
from vandtia_env.schema import whole_number

MOST_GAMES = 10**8
MOST_WORKERS = 1_024


@dataclass(frozen=True)
class Evaluation:
    agent: str
    against: str
    game: str
    players: int
    rules: dict[str, Any]
    seed: int
    win_rate: float
    """Wins over all games. A joint win counts in part, and a truncated game has no winner."""
    ci95: tuple[float, float]
    even_share: float
    games: int
    deals: int
    truncated: int
    mean_reward: float
    mean_length: float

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

    def __str__(self) -> str:
        low, high = self.ci95
        return (
            f"{self.agent} wins {self.win_rate:.1%} against {self.against} "
            f"(95% interval {low:.1%} to {high:.1%}; an even share is {self.even_share:.1%})\n"
            f"{find_game(self.game).title}, {self.players} players"
            + "".join(f", {name}={value}" for name, value in self.rules.items())
            + f": {self.games:,} games on {self.deals:,} deals, {self.truncated:,} truncated"
        )


def evaluate(
    agent: AgentSpec,
    against: AgentSpec = "greedy",
    *,
    game: str | Game,
    games: int = 10_000,
    seed: int = 0,
    workers: int | None = None,
    on_progress: Callable[[int], object] | None = None,
    **options: Any,
) -> Evaluation:
    """Play every deal with `agent` in each seat, and copies of `against` in the others.

    `games` is rounded up to whole deals. The same `seed` gives the same result on any number of
    `workers` (all cores by default), and its deals are none that training uses.
    """
    game = find_game(game)
    table = game.table(options)
    deals = -(-whole_number("games", games, 1, MOST_GAMES) // table.players)
    seed = whole_number("seed", seed, 0, LARGEST_SEED)
    workers = (
        usable_cores() if workers is None else whole_number("workers", workers, 1, MOST_WORKERS)
    )
    match = Match(load_agent(agent, game=game), load_agent(against, game=game), table, seed)
    return Evaluation.of(match, match.play(deals, workers, on_progress))
