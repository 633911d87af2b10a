"""What it costs to start, and to hold a game in memory."""

import os
import subprocess
import sys
import tempfile
import timeit
import tracemalloc
from statistics import median

from vandtia_env.engine.game import Game
from vandtia_env.envs.batch import Batch

_FIRST_STEP = """
import time
began_at = time.perf_counter()
from vandtia_env import {module}
env = {module}.env()
env.reset()
env.step(env.last()[0]["action_mask"].argmax())
print(time.perf_counter() - began_at)
"""


def measure(game: Game, rounds: int) -> dict[str, float]:
    """A start is from the import to the end of the first step. Help is the whole process."""
    with tempfile.TemporaryDirectory() as cache:

        def run(*arguments: str) -> bytes:
            settings = os.environ | {"NUMBA_CACHE_DIR": cache}
            return subprocess.check_output(
                [sys.executable, *arguments], env=settings, stderr=subprocess.DEVNULL
            )

        starts = [float(run("-c", _FIRST_STEP.format(module=game.id))) for _ in range(1 + rounds)]
        helps = timeit.repeat(lambda: run("-m", "vandtia_env", "--help"), number=1, repeat=rounds)
    with tempfile.TemporaryDirectory() as cache:
        arguments = "-m", "vandtia_env", "eval", "champion", "--game", game.id, "--games", "100"
        cold_eval = timeit.timeit(lambda: run(*arguments), number=1)
    return {
        "cold_eval_champion_seconds": cold_eval,
        "cold_start_seconds": starts[0],
        "warm_start_seconds": median(starts[1:]),
        "help_seconds": median(helps),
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
