"""What a tournament found, as data."""

from dataclasses import dataclass
from typing import Any

from vandtia_env.arena.evaluation import Evaluation
from vandtia_env.errors import OptionError, brief


@dataclass(frozen=True)
class Rating:
    agent: str
    rating: float
    ci95: tuple[float, float]
    games: int
    """Those that the rating rests on: all of the agent's matches, on either side."""
    truncated: int


@dataclass(frozen=True)
class SeatResult:
    seat: int
    win_rate: float
    ci95: tuple[float, float]
    finished_win_rate: float | None
    """Among the games that were not truncated, if there are any."""
    mean_reward: float
    reward_ci95: tuple[float, float]


@dataclass(frozen=True)
class Standings:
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
