"""Tunes columns of a `heuristic`'s weights by an evolution strategy, and prints the table's rows.

Every game is played with weights of its own, a little off the present ones. The weights then move
towards those that earned more. The opponents are `greedy` in half the games, and else `heuristic`.

python training/tune_heuristic.py --column 4 --column 5 --players 4 --rule preset=shithead
"""

from typing import Annotated, Any

import numpy as np
import typer

from vandtia_env import Batch, load_agent
from vandtia_env.cli.flags import game_and_options
from vandtia_env.engine.jit import kernel
from vandtia_env.engine.rng import Purpose, new_rng

GAMES, SPREAD, RATE = 8_192, 1.0, 12.0


def main(
    column: Annotated[list[int], typer.Option()],
    players: Annotated[list[int], typer.Option()],
    game: str = "vandtia",
    rule: list[str] | None = None,
    rounds: int = 60,
    seed: int = 0,
) -> None:
    tables = [game_and_options(game, number, rule) for number in players]
    bot: Any = tables[0][0].scripted["heuristic"]

    @kernel(bot)
    def choose(weights: Any, rows: Any, seen: Any, masks: Any, rng: Any, actions: Any) -> None:
        for row in rows:
            actions[row] = bot.choose_by(weights[row], seen[row], masks[row], rng[0])

    weights = bot.WEIGHTS.view(np.float64).reshape(len(bot.WEIGHTS), -1).copy()
    rng, noise_rng = new_rng(seed, Purpose.TRAINING), np.random.default_rng(seed)
    for number in range(rounds):
        version, options = tables[number % len(tables)]
        name = ("greedy", "heuristic")[number // len(tables) % 2]
        opponent = load_agent(name, game=version, seed=number)
        noise = np.zeros((GAMES, *weights.shape))
        noise[:, column] = noise_rng.normal(size=noise[:, column].shape)
        tried = (weights + SPREAD * noise).view(bot.WEIGHTS.dtype)[..., 0]

        games = Batch(version, GAMES, seed=seed + number, autoreset=False, max_moves=400, **options)
        result, rows, earned = games.reset(), np.arange(GAMES), np.zeros(GAMES)
        seats, actions = rows % games.options.players, np.zeros(GAMES, np.int64)
        while (running := ~(result.terminated | result.truncated)).any():
            seen, masks, is_own = result.observation, result.action_mask, result.player == seats
            others = running & ~is_own
            actions[others] = opponent.choose(seen[others], masks[others])
            choose(tried, rows[running & is_own], seen, masks, rng, actions)
            result = games.step(actions)
            earned += result.rewards[rows, seats]
        gradient = np.tensordot(earned - earned.mean(), noise, 1) / GAMES / earned.std()
        weights += RATE * (1 - number / rounds) * gradient
        print(f"round {number}: {earned.mean():+.3f} against {name}", flush=True)
    for name, row in zip(bot.WEIGHTS.dtype.names, weights.T, strict=True):
        print(f"{name}=({', '.join(f'{round(weight, 1) + 0:g}' for weight in row)}),")


if __name__ == "__main__":
    typer.run(main)
