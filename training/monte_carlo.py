"""A Monte Carlo search on the batch: try every legal move in the same imagined games.

python training/monte_carlo.py --game vandatta
"""

from importlib import import_module
from typing import Any

import numpy as np
import typer

from vandtia_env import evaluate, load_agent


class MonteCarlo:
    def __init__(self, game: str = "vandtia", size: int = 256, **table: Any) -> None:
        module = import_module(f"vandtia_env.{game}_v0")
        self.games = module.batch(size, seed=0, autoreset=False, skip_forced=True, **table)
        self.greedy = load_agent("greedy", game=game, seed=0)

    def act(self, observation: dict[str, Any]) -> int:
        games, moves = self.games, np.flatnonzero(observation["action_mask"])
        if len(moves) == 1:
            return int(moves[0])
        world, tried = np.divmod(np.arange(games.size), len(moves))
        me = games.imagine(np.tile(observation["observation"], (games.size, 1))).player[0]
        games.set_state(games.get_state()[world])  # Each move meets the same hidden cards.
        result = games.step(moves[tried])
        rewards = result.rewards[:, me].copy()
        while not (result.terminated | result.truncated).all():
            result = games.step(self.greedy.act(result))
            rewards += result.rewards[:, me]
        return int(moves[np.argmax(np.bincount(tried, rewards) / np.bincount(tried))])


def main(game: str = "vandtia", players: int = 2, games: int = 400, seed: int = 0) -> None:
    agent = MonteCarlo(game, players=players, max_moves=400)
    print(evaluate(agent, "greedy", game=game, games=games, players=players, seed=seed))


if __name__ == "__main__":
    typer.run(main)
