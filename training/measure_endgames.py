"""What agents give away a move in exact endgames, and how long `solve` takes.

python training/measure_endgames.py champion search:600 search
"""

import time
from collections import defaultdict
from typing import Any

import numpy as np
import typer

from vandtia_env import load_agent, solve, vandtia_v0
from vandtia_env.errors import PositionError

MOST_CARDS = 12


def late_choices(games: int, seed: int) -> list[Any]:
    """From each of the champion's games that has any: the state at one choice, picked at random,
    with few cards left and both hands known."""
    batch = vandtia_v0.batch(games, seed=seed, autoreset=False, max_moves=400)
    champion, result = load_agent("champion", game="vandtia", seed=seed), batch.reset()
    found, rng = defaultdict(list), np.random.default_rng(seed)
    while result.action_mask.any():
        seen = vandtia_v0.LAYOUT.decode(result.observation)
        is_wanted = (52 - seen["gone"].sum(1) <= MOST_CARDS) & (result.action_mask.sum(1) > 1)
        for seat in seen["seats"]:
            is_wanted &= seat["known"].sum(1) == seat["hand_size"]
        states = batch.get_state()
        for row in np.flatnonzero(is_wanted):
            found[row].append(states[[row]])
        result = batch.step(champion.act(result))
    return [states[rng.integers(len(states))] for states in found.values()]


def main(agents: list[str], games: int = 20_000, seed: int = 2026) -> None:
    table, rows, seconds = vandtia_v0.batch(1, max_moves=400), [], defaultdict(list)
    for state in late_choices(games, seed):
        result, (position,) = table.set_state(state), table.positions()
        began = time.perf_counter()
        try:
            values = solve(position)
        except PositionError:
            seconds["Refused"].append(time.perf_counter() - began)
            continue
        size = "Up to 10 cards" if len(position["gone"].split()) >= 42 else "11 or 12 cards"
        seconds[size].append(time.perf_counter() - began)
        if len(set(values.values())) > 1:
            costs = [max(values.values()) - values.get(move, 0) for move in vandtia_v0.MOVES]
            rows.append((result.observation[0].copy(), result.action_mask[0].copy(), costs))
    for size, taken in seconds.items():
        median, slow = 1_000 * np.percentile(taken, [50, 99])
        print(f"{size}: {len(taken):,} positions, median {median:.0f} ms, 99% in {slow:.0f} ms")

    observations, masks, all_costs = map(np.array, zip(*rows, strict=True))
    for name in agents:
        agent = load_agent(name, game="vandtia", seed=seed)
        moves = agent.act({"observation": observations, "action_mask": masks})
        lost = all_costs[np.arange(len(moves)), moves]
        print(
            f"{name} gives away {lost.mean():.4f} ± {1.96 * lost.std() / len(lost) ** 0.5:.4f}, "
            f"and makes a best move in {np.mean(lost == 0):.1%} of {len(lost):,} positions"
        )


if __name__ == "__main__":
    typer.run(main)
