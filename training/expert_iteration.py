"""One round of expert iteration: search teaches the network that guides it. Needs `train`.

python training/expert_iteration.py --guide champion:1 --out runs/taught

For a further round, give that folder as `--guide`.
"""

from pathlib import Path
from typing import Any

import typer

from vandtia_env import collect, evaluate, imitate


def main(
    game: str = "vandtia",
    guide: str = "champion:1",
    budget: int = 200,
    lessons: int = 2_000,
    epochs: int = 4,
    games: int = 10_000,
    seed: int = 0,
    out: Path = Path("runs/taught"),
) -> None:
    table: dict[str, Any] = {"game": game, "players": 2, "max_moves": 1_000, "seed": seed}
    decisions = collect(f"search:{budget}:{guide}", games=lessons, **table)
    print(imitate(decisions, out, init=guide, epochs=epochs, seed=seed))
    print(evaluate(out, guide, games=games, **table))


if __name__ == "__main__":
    typer.run(main)
