"""The comparisons that `vandtia bench` makes, and their results."""

import os
import platform
import re
import subprocess
import sys
import tempfile
import timeit
import tracemalloc
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module, metadata
from importlib.util import find_spec
from operator import truediv
from pathlib import Path
from statistics import median
from typing import Any

from vandtia_env.arena.matches import usable_cores
from vandtia_env.bench import environments
from vandtia_env.bench.environments import Contender, race
from vandtia_env.engine.game import Game
from vandtia_env.engine.registry import versions_of
from vandtia_env.envs.batch import Batch
from vandtia_env.errors import OptionError, unknown
from vandtia_env.support.extras import require
from vandtia_env.support.schema import plain_name, whole_number

PARTS = (
    *("batch", "threads", "extras", "limit", "aec", "vecenv", "act"),
    *("ppo", "module", "workers", "footprint"),
)
LONG_PARTS = ("target",)
"""Measured only when they are named."""
_PACKAGES = ("numba", "numpy", "torch", "sb3-contrib", "pettingzoo", "open-spiel", "rlcard")


@dataclass(frozen=True)
class Comparison:
    game: str
    part: str
    ours: str
    peer: str
    rate: float | None = None
    """A second: the median over the rounds."""
    peer_rate: float | None = None
    ratio: float | None = None
    """The median of the rounds' ratios, which `ratio_range` holds all of."""
    ratio_range: tuple[float, float] | None = None
    missing: tuple[str, ...] = ()
    """The modules that would have to be installed for what is None."""


@dataclass
class Report:
    machine: dict[str, Any]
    rounds: int
    comparisons: list[Comparison] = field(default_factory=list)
    footprints: dict[str, dict[str, float]] = field(default_factory=dict)
    seconds_to_target: dict[str, dict[str, float | None]] = field(default_factory=dict)
    """By game and learner. None is past the limit."""


def times(ratio: float) -> str:
    return f"{ratio:,.{0 if ratio >= 20 else 1 if ratio >= 3 else 2}f}×"


def benchmark(
    games: Sequence[Game],
    parts: Sequence[str] = PARTS,
    rounds: int = 5,
    seconds: float = 0.3,
    on_progress: Callable[[float, str], object] = lambda share, remark: None,
) -> Report:
    """Each contender works for at least `seconds` in each round."""
    report = Report(_machine(), whole_number("rounds", rounds, 1, 1_000))
    for part in parts:
        if plain_name(part) not in PARTS + LONG_PARTS:
            raise OptionError(unknown("part", part, PARTS + LONG_PARTS))
    if not 0 <= seconds <= 600:
        raise OptionError(f"seconds must be from 0 to 600, not {seconds}")
    jobs = [(game, part) for part in dict.fromkeys(map(plain_name, parts)) for game in games]
    for done, (game, part) in enumerate(jobs):
        on_progress(done / len(jobs), f"{game.title}: {part}")
        if part == "footprint":
            report.footprints[game.name] = measure(game, rounds)
            continue
        if part == "target":
            require("bench", "torch", "sb3_contrib")
            learning_time = import_module("vandtia_env.bench.learners")
            report.seconds_to_target[game.name] = learning_time.measure(game)
            continue
        with ExitStack() as stack:
            for ours, peer in _pairs(game, part, stack):
                report.comparisons.append(_compare(game, part, ours, peer, rounds, seconds))
    return report


def _pairs(game: Game, part: str, stack: ExitStack) -> Iterator[tuple[Contender, Contender]]:
    def batch(size: int, threads: int = 1) -> Contender:
        name = f"batch of {size:,}" + f", {threads} threads" * (threads > 1)
        return Contender(name, partial(environments.batch, game, size, threads))

    def with_torch(name: str, function: str, *arguments: object) -> Contender:
        def prepare() -> Any:
            return getattr(import_module("vandtia_env.bench.learners"), function)(game, *arguments)

        return Contender(name, prepare, ("torch", "sb3_contrib"))

    if part == "batch":
        yield (
            batch(1_024),
            Contender("OpenSpiel Crazy Eights", environments.crazy_eights, ("pyspiel",)),
        )
        yield batch(1_024), Contender("RLCard UNO", environments.uno, ("rlcard",))
        yield batch(65_536), batch(1_024)
    elif part == "threads":
        for size in (16_384, 65_536):
            yield batch(size, threads=2), batch(size)
    elif part == "extras":
        newest = versions_of(game.name)[-1]
        for name, work in {
            f"_v{newest.version} batch of 1,024": partial(environments.batch, newest, 1_024),
            "batch of 1,024, history=16": partial(environments.batch, game, 1_024, history=16),
            "roll-outs of 30 from imagine": partial(environments.rollouts, game, 1_024),
        }.items():
            yield Contender(name, work), batch(1_024)
    elif part == "limit":
        for size in (1_024, 65_536):
            writing = partial(environments.writing, game, size)
            yield batch(size), Contender("only writing its arrays", writing)
    elif part == "module":
        ours = with_torch("self-play PPO, own module", "own_module")
        yield ours, with_torch("MaskablePPO", "maskable_ppo", 1)
    elif part == "aec":
        peer = Contender("PettingZoo tic-tac-toe", environments.tic_tac_toe, ("pygame",))
        yield Contender("AEC loop", partial(environments.aec, game)), peer
    elif part == "vecenv":
        ours = with_torch("CardVecEnv of 1,024", "native_vec_env", 1_024)
        yield ours, with_torch("DummyVecEnv of 64", "dummy_vec_env", 64)
    elif part == "act":
        yield with_torch("champion's act", "champion_act"), with_torch("SB3 predict", "sb3_predict")
    elif part == "ppo":
        for threads, remark in ((1, ""), (2, ", 2 threads")):
            ours = with_torch(f"self-play PPO{remark}", "self_play", threads)
            yield ours, with_torch(f"MaskablePPO{remark}", "maskable_ppo", threads)
    else:
        ours = with_torch("self-play PPO, 2 workers", "two_workers", stack)
        yield ours, with_torch("self-play PPO", "self_play", 1)


def _compare(
    game: Game, part: str, ours: Contender, peer: Contender, rounds: int, seconds: float
) -> Comparison:
    result = partial(Comparison, game.name, part, ours.name, peer.name)
    if missing := _missing(ours):
        return result(missing=missing)
    if missing := _missing(peer):
        return result(median(race([ours.prepare()], rounds, seconds)[0]), missing=missing)
    rates, peer_rates = race([ours.prepare(), peer.prepare()], rounds, seconds)
    ratios = list(map(truediv, rates, peer_rates))
    return result(median(rates), median(peer_rates), median(ratios), (min(ratios), max(ratios)))


def _missing(contender: Contender) -> tuple[str, ...]:
    return tuple(module for module in contender.needs if find_spec(module) is None)


def _machine() -> dict[str, Any]:
    machine: dict[str, Any] = {"cpu": platform.processor(), "cores": usable_cores()}
    with suppress(OSError, IndexError):
        details = Path("/proc/cpuinfo").read_text()
        machine["cpu"] = re.findall(r"model name\s*: (.*)", details)[0]
        machine["bf16"] = "avx512_bf16" in details
    machine["python"] = platform.python_version()
    for package in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            machine[package] = metadata.version(package)
    return machine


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
