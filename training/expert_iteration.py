"""One round of expert iteration: search teaches the network that guides it. Needs `train`.

python training/expert_iteration.py --out runs/taught

For a further round, give that folder as `--guide`.
"""

from pathlib import Path
from typing import Any

import typer

from vandtia_env import collect, evaluate, imitate, load_agent

TEMPERATURES = 1, 0.5, 0.2
"""The champion's own, and lower ones. A pupil cannot tell apart all that search can, so it spreads
its probability over more moves than either teacher or guide, and plays best when it is cold."""


def main(
    game: str = "vandtia",
    guide: str = "champion",
    budget: int = 200,
    lessons: int = 2_000,
    epochs: int = 4,
    games: int = 10_000,
    seed: int = 0,
    out: Path = Path("runs/taught"),
) -> None:
    table: dict[str, Any] = {"game": game, "players": 2, "max_moves": 1_000}
    decisions = collect(f"search:{budget}:{guide}", games=lessons, seed=seed, **table)
    print(imitate(decisions, out, init=guide, epochs=epochs, seed=seed))
    for temperature in TEMPERATURES:
        pupil, start = (load_agent(it, game=game, temperature=temperature) for it in (out, guide))
        print(f"\nBoth at temperature {temperature}:")
        print(evaluate(pupil, start, games=games, seed=seed + 1, **table))


if __name__ == "__main__":
    typer.run(main)
