"""Rates agents with two players, measures their regret, and plots strength against time.

python training/rate_agents.py --game vandatta --games 400 --out strength.png greedy champion
"""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from matplotlib.figure import Figure

import vandtia_env
from vandtia_env import load_agent, regret, tournament
from vandtia_env.arena.standings import Rating

AGENTS = ["random", "greedy", "heuristic", "champion:1", "champion:2", "champion:3"]
AGENTS += ["search:60", "search:600", "search", "staller"]
TABLE: dict[str, Any] = {"players": 2, "max_moves": 1_000}


def seconds_a_move(name: str, game: str, moves: int) -> float:
    """The mean for `act` on one observation with a choice, in games against itself."""
    env = getattr(vandtia_env, f"{game}_v0").env(**TABLE)
    agent, times = load_agent(name, game=game, seed=0), list[float]()
    while len(times) <= moves:
        env.reset(seed=len(times))
        while not any((last := env.last())[2:4]):
            began_at, action = time.perf_counter(), agent.act(last[0])
            if last[0]["action_mask"].sum() > 1:
                times.append(time.perf_counter() - began_at)
            env.step(action)
    return sum(times[1:]) / len(times[1:])  # The first one compiles.


def plot(ratings: Sequence[Rating], micros: dict[str, float], title: str) -> Figure:
    figure = Figure(figsize=(6, 6), layout="constrained")
    axes = figure.subplots()
    for place, entry in enumerate(ratings):
        point = micros[entry.agent], entry.rating
        axes.errorbar(*point, entry.ci95[1] - entry.rating, fmt="o", color="C0")
        offset, side = (-7, "right") if place % 2 else (7, "left")
        axes.annotate(entry.agent, point, (offset, -3), textcoords="offset points", ha=side)
    axes.set_xscale("log")
    axes.margins(x=0.3)
    axes.set(title=title, xlabel="Microseconds for a move", ylabel="Rating, with its 95% interval")
    return figure


def main(
    agents: Annotated[list[str] | None, typer.Argument()] = None,
    game: str = "vandtia",
    games: int = 1_000,
    seed: int = 2026,
    positions: Path | None = None,
    out: Path = Path("strength.png"),
) -> None:
    agents = agents or AGENTS
    result = tournament({name: name for name in agents}, game=game, games=games, seed=seed, **TABLE)
    print(result)
    micros = {name: 1e6 * seconds_a_move(name, game, moves=5 * games) for name in agents}
    for name, taken in micros.items():
        print(f"{name}: {taken:,.0f} µs a move")
        if game == "vandtia":
            print(regret(name, positions, seed=seed, costliest=0))
    title = f"{load_agent('random', game=game).game.title}, two players"
    plot(result.ratings, micros, title).savefig(out, dpi=90)


if __name__ == "__main__":
    typer.run(main)
