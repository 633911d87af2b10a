"""How one agent does against others."""

import os
from dataclasses import dataclass, replace
from typing import Any, Literal

from vandtia_env.agents.loading import AgentSpec
from vandtia_env.arena.archive import Archive
from vandtia_env.arena.matches import Match, OnProgress, Outcomes, deal_count, worker_count
from vandtia_env.arena.sequential import Evidence
from vandtia_env.arena.statistics import ratio_interval, reward_interval, share_interval
from vandtia_env.engine.game import Game
from vandtia_env.engine.registry import find_game
from vandtia_env.engine.rng import LARGEST_SEED
from vandtia_env.envs.core.opponents import Opponents, seat_sides
from vandtia_env.errors import AgentError, printable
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
    finished_win_rate: float | None = None
    """Among the games that were not truncated, if there are any."""
    finished_ci95: tuple[float, float] | None = None
    reward_ci95: tuple[float, float] | None = None
    """Of `mean_reward`, which is the figure to judge by where places or points count."""

    @classmethod
    def of(cls, match: Match, outcomes: Outcomes) -> "Evaluation":
        finished = ~outcomes.truncated
        wins, counted = (outcomes.wins * finished).mean(axis=1), finished.mean(axis=1)
        bound = max(1.0, float(abs(outcomes.rewards).max()))
        return cls(
            agent=match.agent.name,
            against=", ".join(side.name for side in match.sides[1:]),
            game=match.game.short_id,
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
            finished_win_rate=float(outcomes.wins[finished].mean()) if finished.any() else None,
            finished_ci95=ratio_interval(wins, counted) if finished.any() else None,
            reward_ci95=reward_interval(outcomes.rewards.mean(axis=1), bound),
        )

    @property
    def table(self) -> str:
        """The game, the players and the rules, in words."""
        rules = "".join(f", {name}={value}" for name, value in self.rules.items())
        return f"{find_game(self.game).title}, {self.players} players{rules}"

    @property
    def is_moved_by_truncation(self) -> bool:
        """Whether truncated games change the win rate as it is printed."""
        rate = self.finished_win_rate
        return bool(self.truncated) and (rate is None or f"{rate:.1%}" != f"{self.win_rate:.1%}")

    def _truncation(self) -> str:
        if self.finished_win_rate is None or self.finished_ci95 is None:
            return "Every game was truncated, so the figure says little; raise max_moves"
        low, high = self.finished_ci95
        return (
            f"Truncated games move that figure: of the {self.games - self.truncated:,} finished "
            f"games it wins {self.finished_win_rate:.1%} (95% interval {low:.1%} to {high:.1%})"
        )

    def _reward(self) -> str:
        interval = (
            "; 95% interval {:+.3f} to {:+.3f}".format(*self.reward_ci95)
            if self.reward_ci95
            else ""
        )
        return f"Its mean reward is {self.mean_reward:+.3f} (even is 0{interval})"

    def __str__(self) -> str:
        low, high = self.ci95
        agent, against = printable(self.agent), printable(self.against)
        lines = [
            f"{agent} wins {self.win_rate:.1%} against {against} "
            f"(95% interval {low:.1%} to {high:.1%}; an even share is {self.even_share:.1%})",
            *([self._truncation()] if self.is_moved_by_truncation else []),
            *([self._reward()] if self.rules.keys() & {"play_to_last", "reward"} else []),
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
    against: Opponents = "greedy",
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

    `against` may also be a list, with an agent for each other seat in playing order from the
    agent's. Its length then sets the number of players, if that is not given.

    `games` is rounded up to whole deals. The same `seed` gives the same result on any number of
    `workers` (all cores by default), and its deals are none that training uses. `until_clear`
    stops once one agent is clearly the stronger, and makes `games` a limit. The first
    `record_games` games are saved in the folder `records`, if one is given.
    """
    if against is None:
        raise AgentError("against is an agent or a list of agents, not None")
    _, table, sides = seat_sides(agent, against, game, options)
    deals = deal_count(default_games(until_clear) if games is None else games, table.players)
    seed, workers = whole_number("seed", seed, 0, LARGEST_SEED), worker_count(workers)
    archive = None if records is None else Archive(records, record_games)
    match = Match(sides[0], sides[1:], table, seed, archive=archive)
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
