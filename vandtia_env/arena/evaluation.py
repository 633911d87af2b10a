"""How one agent does against others."""

import os
from dataclasses import InitVar, dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from vandtia_env.agents.loading import AgentSpec
from vandtia_env.arena import matches
from vandtia_env.arena.statistics import Evidence, Interval, Scale, reward_interval, share_interval
from vandtia_env.engine.game import Game, find_game
from vandtia_env.engine.rng import LARGEST_SEED
from vandtia_env.engine.state import Aim, Options
from vandtia_env.errors import printable
from vandtia_env.runner.opponents import Opponents, seat_sides
from vandtia_env.support.schema import whole_number

GAMES = 10_000
_GAMES_UNTIL_CLEAR = 1_000_000
_NO_REWARDS = np.empty((0, 0))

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
    """By the reward. From `until_clear` only, whose intervals allow for stopping early."""
    finished_win_rate: float | None = None
    """Among the games that were not truncated, if there are any."""
    finished_ci95: tuple[float, float] | None = None
    reward_ci95: tuple[float, float] = (-1.0, 1.0)
    """Of `mean_reward`, which is the figure to judge by."""
    aim: Aim = "win"
    last_rate: float | None = None
    """Where the aim is not to come last. Those who are still in a truncated game share that."""
    last_ci95: tuple[float, float] | None = None
    # Deals by seats: what the agent got in each game. It is an attribute but no field, so that
    # `asdict` gives plain data.
    if TYPE_CHECKING:
        rewards: NDArray[np.float64] = _NO_REWARDS
    else:
        rewards: InitVar[NDArray[np.float64]] = _NO_REWARDS

        def __post_init__(self, rewards: NDArray[np.float64]) -> None:
            object.__setattr__(self, "rewards", rewards)

    @classmethod
    def of(cls, match: matches.Match, outcomes: matches.Outcomes) -> "Evaluation":
        wins, rewards, finished = outcomes.wins, outcomes.rewards, ~outcomes.truncated
        won, counted = (wins * finished).mean(axis=1), finished.mean(axis=1)
        reward = float(rewards.mean())
        return cls(
            agent=match.agent.name,
            against=", ".join(side.name for side in match.sides[1:]),
            game=match.game.short_id,
            players=match.options.players,
            rules=match.options.model_dump(exclude={"players"}, exclude_defaults=True),
            seed=int(match.seed),
            win_rate=float(wins.mean()),
            ci95=share_interval(wins.mean(axis=1)),
            even_share=1 / match.options.players,
            games=wins.size,
            deals=len(wins),
            truncated=int(outcomes.truncated.sum()),
            mean_reward=reward,
            mean_length=float(outcomes.lengths.mean()),
            finished_win_rate=float(wins[finished].mean()) if finished.any() else None,
            finished_ci95=share_interval(won, counted) if finished.any() else None,
            aim=match.options.aim,
            rewards=rewards,
            **_from_reward(match.options, reward, reward_interval(rewards, match.options)),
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

    def _figures(self) -> list[str]:
        """What the table rewards comes first."""
        agent, against = printable(self.agent), printable(self.against)
        interval, even = "95% interval {:.1%} to {:.1%}", f"an even share is {self.even_share:.1%}"
        wins = f"wins {self.win_rate:.1%}", f"({interval.format(*self.ci95)}; {even})"
        reward = (
            f"gets a mean reward of {self.mean_reward:+.3f}",
            "(95% interval {:+.3f} to {:+.3f}; even is 0)".format(*self.reward_ci95),
        )
        figures = [wins] if self.aim == "win" else [reward, wins]
        if self.last_ci95:
            last = f"comes last in {self.last_rate:.1%} of games"
            figures.insert(0, (last, f"({interval.format(*self.last_ci95)}; {even})"))
        (figure, doubt), *others = figures
        return [f"{agent} {figure} against {against} {doubt}", *(f"It {a} {b}" for a, b in others)]

    def __str__(self) -> str:
        agent, against = printable(self.agent), printable(self.against)
        lines = [
            *self._figures(),
            *([self._truncation()] if self.is_moved_by_truncation else []),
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
    against: Opponents | None = None,
    *,
    game: str | Game,
    games: int | None = None,
    until_clear: bool = False,
    seed: int = 0,
    workers: int | None = None,
    records: str | os.PathLike[str] | None = None,
    record_games: int = 100,
    on_progress: matches.OnProgress | None = None,
    **options: Any,
) -> Evaluation:
    """Play every deal with `agent` in each seat, and copies of `against` in the others.

    `against` is `greedy` by default, or `random` in a game without one. It may also be a list, with
    an agent for each other seat in playing order from the agent's. Its length then sets the number
    of players, if that is not given.

    `games` is rounded up to whole deals. The same `seed` gives the same result on any number of
    `workers` (all cores by default), and its deals are none that training uses. `until_clear`
    stops once one agent is clearly the stronger, and makes `games` a limit. The first
    `record_games` games are saved in the folder `records`, if one is given.
    """
    against = find_game(game).yardstick if against is None else against
    _, table, sides = seat_sides(agent, against, game, options)
    games = default_games(until_clear) if games is None else games
    deals = matches.deal_count(games, table.players)
    seed, workers = whole_number("seed", seed, 0, LARGEST_SEED), matches.worker_count(workers)
    archive = None if records is None else matches.Archive(records, record_games)
    match = matches.Match(sides[0], sides[1:], table, seed, archive=archive)
    if until_clear:
        return _until_clear(match, deals, workers, on_progress)
    return Evaluation.of(match, match.play(deals, workers, on_progress))


def default_games(until_clear: bool) -> int:
    return _GAMES_UNTIL_CLEAR if until_clear else GAMES


def _until_clear(
    match: matches.Match, deals: int, workers: int, on_progress: matches.OnProgress | None
) -> Evaluation:
    table = match.options
    rewards, wins = Evidence(Scale.of(table, table.max_reward)), Evidence()

    def is_clear(outcomes: matches.Outcomes) -> bool:
        rewards.add(outcomes.rewards.mean(axis=1))
        wins.add(outcomes.wins.mean(axis=1))
        return rewards.rules_out(0.0)

    result = Evaluation.of(match, match.play(deals, workers, on_progress, is_clear))
    verdict: Verdict = "unclear"
    if rewards.rules_out(0.0):
        verdict = "stronger" if rewards.mean > 0 else "weaker"
    of_reward = _from_reward(table, result.mean_reward, rewards.interval())
    return replace(result, ci95=wins.interval(), verdict=verdict, **of_reward)


def _from_reward(table: Options, reward: float, interval: Interval) -> dict[str, Any]:
    """The fields that follow from the mean reward and its interval."""
    if table.aim != "not_last":
        return {"reward_ci95": interval}
    scale = Scale.of(table, table.max_reward)
    rate, high, low = (min(max(1 - scale.share(r), 0.0), 1.0) for r in (reward, *interval))
    return {"reward_ci95": interval, "last_rate": rate, "last_ci95": (low, high)}
