"""A hand-written agent, whose few weights are tuned in the arena. The base install is enough.

python training/train_handwritten.py --game vandatta
"""

import re
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
import typer
from numpy.typing import NDArray

from vandtia_env import evaluate

HABITS = {
    "vandtia": {
        "play a low card": "play [3-5]x",
        "play a middling card": "play [6-9]x",
        "play a jack or a queen": "play [JQ]x",
        "play a two or a ten": "play (2|10)x",
        "play several at once": "play .*x[2-8]",
        "take a chance": "chance",
        "stack on an opponent": r"stack .* on \+[1-7]",
    },
    "vandatta": {
        "play a card": "play",
        "play an ace": "play A",
        "play an eight": "play 8",
        "stop short": "done",
    },
}
"""Each habit is a pattern for the names of moves."""
TRIALS, ELITE = 16, 4


class Habits:
    """Makes the legal move whose habits weigh most, with a little noise to break ties."""

    batched = True

    def __init__(self, game: str, weights: NDArray[np.float64]) -> None:
        moves = import_module(f"vandtia_env.{game}_v0").MOVES
        fits = [[bool(re.match(habit, move)) for habit in HABITS[game].values()] for move in moves]
        self.scores = np.array(fits) @ weights
        self.rng = np.random.default_rng(0)

    def act(self, observation: dict[str, Any]) -> Any:
        mask = observation["action_mask"]
        scores = self.scores + 0.1 * self.rng.random(mask.shape)
        return np.where(mask, scores, -np.inf).argmax(axis=1)


def main(game: str = "vandtia", rounds: int = 12, seed: int = 0, games: int = 4_000) -> None:
    rng, weights = np.random.default_rng(seed), np.zeros(len(HABITS[game]))
    print("Before:", evaluate(Habits(game, weights), game=game, games=games))

    # Try weights around the present ones, all on the same new deals, and average the best.
    for _ in range(rounds):
        trials = rng.normal(weights, 1, (TRIALS, len(weights)))
        match = partial(evaluate, game=game, games=500, seed=int(rng.integers(1, 2**63)))
        wins = [match(Habits(game, trial), max_moves=500).win_rate for trial in trials]
        weights = trials[np.argsort(wins)[-ELITE:]].mean(axis=0)

    for habit, weight in zip(HABITS[game], weights, strict=True):
        print(f"{weight:+5.1f}  {habit}")
    print("After:", evaluate(Habits(game, weights), game=game, games=games))


if __name__ == "__main__":
    typer.run(main)
