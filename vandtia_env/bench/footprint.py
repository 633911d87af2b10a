"""What it costs to start, and to hold a game in memory."""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from statistics import median

from vandtia_env.envs.batch import Batch
from vandtia_env.games.game import Game


def measure(game: Game, rounds: int) -> dict[str, float]:
    first_step = (
        f"from vandtia_env import {game.id}; env = {game.id}.env(); env.reset(); "
        "env.step(env.last()[0]['action_mask'].argmax())"
    )
    with tempfile.TemporaryDirectory() as cache:

        def seconds(*arguments: str) -> float:
            began_at, settings = time.perf_counter(), os.environ | {"NUMBA_CACHE_DIR": cache}
            subprocess.run(
                [sys.executable, *arguments], env=settings, check=True, capture_output=True
            )
            return time.perf_counter() - began_at

        return {
            "cold_start_seconds": seconds("-c", first_step),
            "warm_start_seconds": median(seconds("-c", first_step) for _ in range(rounds)),
            "help_seconds": median(seconds("-m", "vandtia_env", "--help") for _ in range(rounds)),
            "bytes_a_game_at_1024": _bytes_a_game(game, 1_024),
            "bytes_a_game_at_65536": _bytes_a_game(game, 65_536),
        }


def _bytes_a_game(game: Game, size: int) -> float:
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
