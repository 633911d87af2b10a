"""How often the intervals of `compare` hold the true difference, and what pairing the deals gains.

python training/calibrate_compare.py --game vandatta
"""

import math
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import typer

from vandtia_env import compare, load_agent, load_config, train


class Slipping:
    """`heuristic` with random numbers of its own, which in a share of choices moves otherwise."""

    batched = True

    def __init__(self, game: str, share: float, seed: int) -> None:
        self.agent, self.share = load_agent("heuristic", game=game, seed=seed), share
        self.rng = np.random.default_rng(seed)

    def act(self, observation: Any) -> Any:
        moves, others = self.agent.act(observation), observation["action_mask"]
        others[np.arange(len(moves)), moves] = 0
        slips = (self.rng.random(len(moves)) < self.share) & others.any(axis=1)
        moves[slips] = (others[slips] * self.rng.random(others[slips].shape)).argmax(axis=1)
        return moves


def report(what: str, results: list[Any], truth: float = 0.0) -> None:
    held = fmean(result.ci95[0] <= truth <= result.ci95[1] for result in results)
    verdicts = fmean(result.verdict != "unclear" for result in results)
    print(f"{what}: {held:.1%} hold {truth:+.4f}, {verdicts:.1%} give a verdict", flush=True)


def margin(interval: tuple[float, float]) -> float:
    return (interval[1] - interval[0]) / 2


def main(
    game: str = "vandtia",
    trials: int = 1_000,
    games: int = 1_000,
    runs: int = 30,
    steps: int = 500_000,
) -> None:
    """Each trial has new deals. Its two groups are six of `runs` runs, picked at random."""
    table: dict[str, Any] = {"game": game, "players": 2, "max_moves": 1_000}
    seeds = range(1, trials + 1)

    steady, twin, slipping = (Slipping(game, share, n) for n, share in enumerate([0, 0, 1 / 20]))
    results = [compare(steady, twin, seed=seed, games=games, **table) for seed in seeds]
    report("Equal agents", results)

    truth = compare(steady, slipping, games=games * trials, **table).difference
    results = [compare(steady, slipping, seed=seed, games=games, **table) for seed in seeds]
    report("One choice in twenty", results, truth)
    margins = ([margin(side.reward_ci95) for side in it.a_results + it.b_results] for it in results)
    separate = fmean(math.hypot(*both) for both in margins)
    paired = fmean(margin(result.ci95) for result in results)
    print(f"Paired ±{paired:.4f}, separate ±{separate:.4f}: {1 - paired / separate:.1%} narrower")

    checks = {"times": 1, "games": 2, "final_games": 2}
    config = load_config(game).replace(players=2, steps=steps, threads=1, evaluation=checks)
    with TemporaryDirectory() as folder:
        for seed in range(runs):
            train(config.replace(seed=seed), Path(folder, str(seed)))
        agents = [load_agent(run, game=game) for run in sorted(Path(folder).iterdir())]
    results = []
    for seed in seeds:
        six = [agents[run] for run in np.random.default_rng(seed).permutation(runs)[:6]]
        results.append(compare(six[:3], six[3:], seed=seed, games=games, **table))
    report("Groups of three runs", results)


if __name__ == "__main__":
    typer.run(main)
