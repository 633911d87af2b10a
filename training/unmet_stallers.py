"""Two-player Vändåtta against stallers that no champion was trained against or chosen by.

python training/unmet_stallers.py champion

Each goes by a rule that none of the styles of configs/stallers.py has.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import typer

from vandtia_env import evaluate, vandatta_v0

MOVES = np.array(vandatta_v0.MOVES)
IS_DRAW, IS_PLAY = MOVES == "draw", np.char.startswith(MOVES, "play")
IS_ACE, IS_EIGHT = (np.char.startswith(MOVES, f"play {rank}") for rank in "A8")
STALLS, PLAYS = 4 * IS_DRAW - 2 * IS_PLAY, 2 * IS_PLAY

Liking = Callable[[dict[str, Any]], Any]
"""From decoded observations to a whole number for each move."""


def stalls_while(condition: Liking) -> Liking:
    return lambda seen: np.where(condition(seen)[:, None], STALLS, PLAYS)


def suit_held(seen: dict[str, Any]) -> Any:
    """For each move that plays an ordinary card or an ace: how many of its suit are in the hand."""
    suits = np.tile(seen["hand"].reshape(-1, 13, 4).sum(axis=1), 12)
    return np.pad(suits, [(0, 0), (0, len(MOVES) - 48)])


def draws_while(condition: Liking) -> Liking:
    return lambda seen: PLAYS + 4 * IS_DRAW * condition(seen)[:, None]


STALLERS: dict[str, Liking] = {
    "Stalls, and gives up eights first": lambda _: STALLS + IS_EIGHT,
    "Stalls, and gives up aces last": lambda _: STALLS - IS_ACE,
    "Draws all it may, then plays from its longest suit": lambda seen: (
        40 * IS_DRAW + 10 * IS_PLAY + suit_held(seen)
    ),
    "Draws until it has ten cards more than the other": draws_while(
        lambda seen: seen["hand"].sum(axis=1) < seen["seats"][1]["hand_size"] + 10
    ),
    "Stalls while there is a stock": stalls_while(lambda seen: seen["stock_size"] > 0),
    "Stalls until the other has five cards": stalls_while(
        lambda seen: seen["seats"][1]["hand_size"] > 5
    ),
}


@dataclass
class Staller:
    """Makes one of the legal moves that it likes best."""

    name: str
    liking: Liking
    rng: np.random.Generator
    batched = True

    def act(self, seen: dict[str, Any]) -> Any:
        masks = seen["action_mask"]
        liking = self.liking(vandatta_v0.LAYOUT.decode(seen["observation"]))
        return np.where(masks, liking + self.rng.random(masks.shape), -np.inf).argmax(axis=1)


def main(agent: str, games: int = 2_000, seed: int = 2026) -> None:
    table: dict[str, Any] = {"game": "vandatta", "players": 2, "max_moves": 1_000}
    for name, liking in STALLERS.items():
        staller = Staller(name, liking, np.random.default_rng(seed))
        result = evaluate(agent, staller, games=games, seed=seed, workers=1, **table)
        wins = "{:.1%} ({:.1%} to {:.1%})".format(result.win_rate, *result.ci95)
        print(f"{name}: {wins} of {result.games:,}, with {result.truncated:,} truncated")


if __name__ == "__main__":
    typer.run(main)
