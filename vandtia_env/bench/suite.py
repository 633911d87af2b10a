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
from importlib import metadata
from importlib.util import find_spec
from itertools import product
from operator import truediv
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any

from vandtia_env.arena.matches import usable_cores
from vandtia_env.bench import environments
from vandtia_env.bench.environments import Work
from vandtia_env.engine.game import Game, versions_of
from vandtia_env.envs.batch import Batch
from vandtia_env.errors import OptionError, unknown
from vandtia_env.support.extras import built_in, require
from vandtia_env.support.schema import plain_name, whole_number

_PLAYING = ("batch", "threads", "extras", "limit", "aec")
_SHORT_PARTS = (*_PLAYING, "vecenv", "act", "ppo", "module", "workers", "footprint")
_PARTS = (*_SHORT_PARTS, "target")
_TORCH = ("torch", "sb3_contrib")
_PACKAGES = ("numba", "numpy", "torch", "sb3-contrib", "pettingzoo", "open-spiel", "rlcard")
_FIRST_STEP = """
import time
began_at = time.perf_counter()
from vandtia_env import {module}
env = {module}.env()
env.reset()
env.step(env.last()[0]["action_mask"].argmax())
print(time.perf_counter() - began_at)
"""


@dataclass(frozen=True)
class Contender:
    name: str
    prepare: Callable[[], Work]
    needs: tuple[str, ...] = ()
    """Modules that may not be installed."""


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


def benchmark(
    games: Sequence[Game],
    parts: Sequence[str] = (),
    rounds: int = 5,
    seconds: float = 0.3,
    on_progress: Callable[[float, str], object] = lambda share, remark: None,
) -> Report:
    """Each contender works for at least `seconds` in each round.

    Without `parts`, it measures those of the short ones that each game has.
    """
    report = Report(_machine(), whole_number("rounds", rounds, 1, 1_000))
    for part in parts:
        if plain_name(part) not in _PARTS:
            raise OptionError(unknown("part", part, _PARTS))
    if not 0 <= seconds <= 600:
        raise OptionError(f"seconds must be from 0 to 600, not {seconds}")
    jobs = []
    for part, game in product(dict.fromkeys(map(plain_name, parts or _SHORT_PARTS)), games):
        if not (lack := _lack(game, part)):
            jobs.append((game, part))
        elif parts:
            raise OptionError(f"{game.title} has no part {part}, which needs {lack}")
    for done, (game, part) in enumerate(jobs):
        on_progress(done / len(jobs), f"{game.title}: {part}")
        if part == "footprint":
            sizes = {f"bytes_a_game_at_{n}": _bytes_a_game(game, n) for n in (1_024, 65_536)}
            starts = _start_seconds(game, rounds) if game.name in built_in else {}
            report.footprints[game.name] = starts | sizes
        elif part == "target":
            require("bench", *_TORCH)
            from vandtia_env.bench.learners import seconds_to_target

            report.seconds_to_target[game.name] = seconds_to_target(game)
        else:
            with ExitStack() as stack:
                pairs = _playing(game, part) if part in _PLAYING else _learning(game, part, stack)
                report.comparisons += (compare(game, part, *p, rounds, seconds) for p in pairs)
    return report


def compare(
    game: Game, part: str, ours: Contender, peer: Contender, rounds: int, seconds: float
) -> Comparison:
    result = partial(Comparison, game.name, part, ours.name, peer.name)
    if missing := _missing(ours.needs):
        return result(missing=missing)
    if missing := _missing(peer.needs):
        return result(median(_race([ours.prepare()], rounds, seconds)[0]), missing=missing)
    rates, peer_rates = _race([ours.prepare(), peer.prepare()], rounds, seconds)
    ratios = list(map(truediv, rates, peer_rates))
    return result(median(rates), median(peer_rates), median(ratios), (min(ratios), max(ratios)))


def _race(works: Sequence[Work], rounds: int, seconds: float) -> list[list[float]]:
    """Each work's rate a second in each round. They take turns, after a round to warm up."""
    for work in works:
        work()
    table = [[_rate(work, seconds) for work in works] for _ in range(rounds + 1)]
    return [list(rates) for rates in zip(*table[1:], strict=True)]


def _rate(work: Work, seconds: float) -> float:
    began_at, done = perf_counter(), work()
    while (elapsed := perf_counter() - began_at) < seconds:
        done += work()
    return done / elapsed


def _missing(modules: Sequence[str]) -> tuple[str, ...]:
    return tuple(module for module in modules if find_spec(module) is None)


def _lack(game: Game, part: str) -> str | None:
    if part == "act" and game.champions is None:
        return "a champion"
    if part == "target" and game.learning_target is None:
        return "a learning_target"
    if part == "workers" and game.name not in built_in:
        return "a built-in game, for the process that it starts"
    return None


def _playing(game: Game, part: str) -> Iterator[tuple[Contender, Contender]]:
    def batch(size: int, threads: int = 1) -> Contender:
        name = f"batch of {size:,}" + f", {threads} threads" * (threads > 1)
        return Contender(name, partial(environments.batch, game, size, threads))

    usual = batch(1_024)
    if part == "batch":
        yield usual, Contender("OpenSpiel Crazy Eights", environments.crazy_eights, ("pyspiel",))
        yield usual, Contender("RLCard UNO", environments.uno, ("rlcard",))
        yield batch(65_536), usual
    elif part == "threads":
        for size in (16_384, 65_536):
            yield batch(size, threads=2), batch(size)
    elif part == "extras":
        *older, newest = versions_of(game.name)
        if older:
            work = partial(environments.batch, newest, 1_024)
            yield Contender(f"_v{newest.version} batch of 1,024", work), usual
        work = partial(environments.batch, game, 1_024, history=16)
        yield Contender("batch of 1,024, history=16", work), usual
        if game.determinization:
            work = partial(environments.rollouts, game, 1_024)
            yield Contender("roll-outs of 30 from imagine", work), usual
    elif part == "limit":
        for size in (1_024, 65_536):
            work = partial(environments.writing, game, size)
            yield batch(size), Contender("only writing its arrays", work)
    else:
        peer = Contender("PettingZoo tic-tac-toe", environments.tic_tac_toe, ("pygame",))
        yield Contender("AEC loop", partial(environments.aec, game)), peer


def _learning(game: Game, part: str, stack: ExitStack) -> Iterator[tuple[Contender, Contender]]:
    """Without torch, these are named and never prepared."""
    if not _missing(_TORCH):
        from vandtia_env.bench import learners

    side = partial(Contender, needs=_TORCH)
    ours = side("self-play PPO", lambda: learners.self_play(game, stack))
    peer = side("MaskablePPO", lambda: learners.maskable_ppo(game, 1))
    if part == "vecenv":
        ours = side("CardVecEnv of 1,024", lambda: learners.native_vec_env(game, 1_024))
        yield ours, side("DummyVecEnv of 64", lambda: learners.dummy_vec_env(game, 64))
    elif part == "act":
        ours = side("champion's act", lambda: learners.champion_act(game))
        yield ours, side("SB3 predict", lambda: learners.sb3_predict(game))
    elif part == "ppo":
        yield ours, peer
        ours = side("self-play PPO, 2 threads", lambda: learners.self_play(game, stack, threads=2))
        yield ours, side("MaskablePPO, 2 threads", lambda: learners.maskable_ppo(game, 2))
    elif part == "module":
        own = side(f"{ours.name}, own module", lambda: learners.self_play(game, stack, module=True))
        yield own, peer
    else:
        two = side(f"{ours.name}, 2 workers", lambda: learners.self_play(game, stack, workers=2))
        yield two, ours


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


def _start_seconds(game: Game, rounds: int) -> dict[str, float]:
    """In new processes, which know only the built-in games.

    A start is from the import to the end of the first step. Help is the whole process.
    """

    def run(*arguments: str) -> bytes:
        command, settings = [sys.executable, *arguments], os.environ | {"NUMBA_CACHE_DIR": cache}
        return subprocess.check_output(command, env=settings, stderr=subprocess.DEVNULL)

    with tempfile.TemporaryDirectory() as cache:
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
