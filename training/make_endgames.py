"""Makes a suite of solved Vändtia endgames for `vandtia regret`, and times `solve` on the way.

python training/make_endgames.py mine.json --seed 1

The shipped suite, vandtia-endgames-1, is what the default seed gave. It is frozen.
"""

import json
import time
from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import typer

from vandtia_env import load_agent, solve, vandtia_v0
from vandtia_env.errors import PositionError

AGENTS = ["greedy", "heuristic", "champion:1", "champion:2"]
MOST_CARDS, GAMES_AT_ONCE, MAX_MOVES = 12, 250, 400


def late_choices(agent: str, seed: list[int]) -> Iterator[Any]:
    """From each game between copies of the agent that has any: one position, picked at random, with
    a choice, few cards left and both hands known. So no two positions share a game."""
    for number in count():
        rng, found = np.random.default_rng([*seed, number]), defaultdict(list)
        deals, moves = rng.integers(2**63, size=2).tolist()
        batch = vandtia_v0.batch(GAMES_AT_ONCE, seed=deals, autoreset=False, max_moves=MAX_MOVES)
        player, result = load_agent(agent, game="vandtia", seed=moves), batch.reset()
        while result.action_mask.any():
            seen = vandtia_v0.LAYOUT.decode(result.observation)
            is_wanted = (52 - seen["gone"].sum(1) <= MOST_CARDS) & (result.action_mask.sum(1) > 1)
            for seat in seen["seats"]:
                is_wanted &= seat["known"].sum(1) == seat["hand_size"]
            states = batch.get_state()
            for row in np.flatnonzero(is_wanted):
                found[row].append(states[[row]])
            result = batch.step(player.act(result))
        table = vandtia_v0.batch(1, max_moves=MAX_MOVES)
        for _, choices in sorted(found.items()):
            table.set_state(choices[rng.integers(len(choices))])
            yield table.positions()[0]


def main(out: Path, each: int = 600, seed: int = 20_270_102) -> None:
    """Keep `each` endgames from each agent's play in which not all moves are equally good."""
    endgames, seconds = dict[str, Any](), defaultdict(list)
    for number, agent in enumerate(AGENTS):
        positions = late_choices(agent, [seed, number])
        while len(endgames) < each * (number + 1):
            position, began = next(positions), time.process_time()
            size = "Up to 10 cards" if len(position.pop("gone").split()) >= 42 else "11 or 12 cards"
            try:
                values = solve(position)
            except PositionError:
                size, values = "Refused", {}
            seconds[size].append(time.process_time() - began)
            if len(set(values.values())) > 1:
                endgame = {"position": position, "values": values, "source": agent}
                endgames.setdefault(json.dumps(position), json.dumps(endgame))

    about = json.dumps({"format_version": 1, "name": out.stem, "game": "vandtia"})
    lines = ",\n".join(endgames.values())
    with out.open("x", encoding="utf-8") as file:
        file.write(f'{about[:-1]}, "endgames": [\n{lines}\n]}}\n')
    for size, taken in seconds.items():
        median, slow = 1_000 * np.percentile(taken, [50, 99])
        print(f"{size}: {len(taken):,} positions, median {median:.0f} ms, 99% in {slow:.0f} ms")


if __name__ == "__main__":
    typer.run(main)
