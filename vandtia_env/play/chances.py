"""From an expected reward to what it means at a table: mostly a chance.

Search takes every seat to play as well as the champion, and has errors that go one way.
`training/calibrate_review.py` fits the calibration that corrects both, and checks it.
"""

import tomllib
from collections.abc import Sequence
from functools import cache
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from vandtia_env.display.words import phrase
from vandtia_env.engine.game import Game
from vandtia_env.engine.state import Aim, Options
from vandtia_env.support.files import shipped

CALIBRATION = shipped("checkpoints") / "calibration.toml"
RATED = ("random", "greedy", "heuristic", "champion", "search")
FOR_ANY_OTHER = "heuristic"
"""A table with any other player, such as a person, counts as one with this agent in every seat."""

_LEAST_CHANCE, _ALL_BUT_OVER = 1e-4, 0.003


def stake_of(options: Options) -> Aim | Literal["place"]:
    if options.counts_places:
        return "place" if options.players > 2 else "win"
    return options.aim


def chance_of(reward: float, options: Options) -> float:
    """Of winning, of not coming last, or where places count of beating any one of the others."""
    least, most = options.reward_range
    return min(max((reward - least) / (most - least), 0.0), 1.0)


def outlook(reward: float, options: Options, language: str) -> str:
    """An adviser's expected reward, in the words of the table's aim."""
    chance, players = chance_of(reward, options), options.players
    numbers = {"reward": f"{reward:+.2f}", "place": f"{players - chance * (players - 1):.1f}"}
    parts = {name: text.replace(".", phrase("point", language)) for name, text in numbers.items()}
    key = f"outlook {stake_of(options)}"
    return phrase(key, language, percent=round(100 * chance), players=players, **parts)


def kind_of(game: Game, options: Options) -> str:
    """Tables of one kind share a calibration."""
    size = "two" if options.players == 2 else "match" if options.deal_count > 1 else "many"
    return f"{game.name} {stake_of(options)} {size}"


def rated(agents: Sequence[str]) -> list[str]:
    """`search:60` is `search`, and `champion:2` is `champion`."""
    names = [name.partition(":")[0] for name in agents]
    return names if set(names) <= set(RATED) else [FOR_ANY_OTHER] * len(names)


def terms_of(chance: float, rivals: Sequence[str]) -> NDArray[np.float64]:
    """The search's log-odds, and the same near an even game alone. Then each rated agent's share of
    the `rivals` that are still in, and whether one of those is `random`, which nearly always loses.

    The more decided a game is, the less it matters who they are.
    """
    chance = min(max(chance, _LEAST_CHANCE), 1 - _LEAST_CHANCE)
    log_odds, doubt = np.log(chance / (1 - chance)), np.sqrt(4 * chance * (1 - chance))
    company = np.array([*(rivals.count(name) / len(rivals) for name in RATED), "random" in rivals])
    return np.array([log_odds, log_odds * doubt**4, *doubt * company])


def calibrated(chance: float, kind: str, own: str, rivals: Sequence[str]) -> float:
    """A logistic regression for each kind of table and agent. Other kinds stay as they are,
    and so does a game that ends alike in all the deals that the search has tried."""
    if kind not in _calibration() or min(chance, 1 - chance) < _ALL_BUT_OVER:
        return chance
    return float(1 / (1 + np.exp(-terms_of(chance, rivals) @ _calibration()[kind][own])))


@cache
def _calibration() -> dict[str, Any]:
    return tomllib.loads(CALIBRATION.read_text("utf-8"))
