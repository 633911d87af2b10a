"""What it costs to start, to move positions and to hold a game."""

import json
import os
import subprocess
import sys
import tempfile
import tracemalloc
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from time import perf_counter

from vandtia_env.engine.game import Game
from vandtia_env.envs.batch import Batch
from vandtia_env.errors import OptionError

# These programs keep to the public names, so that an older version can run them too.
_FIRST_STEP = """
import time
began_at = time.perf_counter()
from vandtia_env import {module}
env = {module}.env()
env.reset()
env.step(env.last()[0]["action_mask"].argmax())
print(time.perf_counter() - began_at)
"""
_POSITIONS = """
from timeit import timeit
from vandtia_env import {module}
games = {module}.batch(1_024, seed=0, players=4)
games.reset()
for _ in range(40):
    games.step(games.sample())
games.reset(positions=(positions := games.positions()))
calls = games.positions, lambda: games.reset(positions=positions)
print([timeit(call, number=3) / 3 / games.size * 1e6 for call in calls])
"""


def times(game: Game, rounds: int, versions: Sequence[Path | None]) -> list[dict[str, float]]:
    """For each version of the package: None for this one, or else a folder that holds one.

    They take turns in new processes, which know only the built-in games.
    """
    table = [[_times_once(game, folder) for folder in versions] for _ in range(rounds)]
    return [
        {name: median(found[name] for found in column) for name in column[0]}
        for column in zip(*table, strict=True)
    ]


def _times_once(game: Game, folder: Path | None) -> dict[str, float]:
    """A start is from the import to the end of the first step. A command is its whole process."""

    def run(*arguments: str) -> bytes:
        settings = os.environ | {"NUMBA_CACHE_DIR": cache}
        settings |= {"PYTHONPATH": str(folder)} if folder else {}
        done = subprocess.run(
            [sys.executable, *arguments], capture_output=True, cwd=folder, env=settings
        )
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise OptionError(f"{folder or 'this version'} cannot be measured: {cause}")
        return done.stdout

    def seconds_of(*command: str) -> float:
        began_at = perf_counter()
        run("-m", "vandtia_env", *command)
        return perf_counter() - began_at

    with tempfile.TemporaryDirectory() as cache:
        cold, warm = (float(run("-c", _FIRST_STEP.format(module=game.id))) for _ in range(2))
    with tempfile.TemporaryDirectory() as cache:
        cold_eval = seconds_of("eval", "champion", "--game", game.id, "--games", "2")
        written, read = json.loads(run("-c", _POSITIONS.format(module=game.id)))
        return {
            "cold_eval_champion_seconds": cold_eval,
            "cold_start_seconds": cold,
            "warm_start_seconds": warm,
            "help_seconds": seconds_of("--help"),
            "position_out_microseconds": written,
            "position_in_microseconds": read,
        }


def bytes_a_game(game: Game, size: int) -> float:
    """The peak of all that NumPy and Python allocate for a batch and a step of it."""

    def play() -> None:
        games = Batch(game, size)
        games.reset()
        games.step(games.sample())

    play()
    tracemalloc.start()
    try:
        play()
        return tracemalloc.get_traced_memory()[1] / size
    finally:
        tracemalloc.stop()
