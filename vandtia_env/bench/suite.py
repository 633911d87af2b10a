"""The comparisons that `vandtia bench` makes, and their results."""

import platform
import re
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
from vandtia_env.bench import environments, footprint, networks
from vandtia_env.bench.environments import Work
from vandtia_env.engine.game import Game, versions_of
from vandtia_env.errors import OptionError, unknown
from vandtia_env.support.extras import built_in, require
from vandtia_env.support.schema import plain_name, whole_number

_PLAYING = ("batch", "threads", "extras", "limit", "aec", "network")
_SHORT_PARTS = (*_PLAYING, "vecenv", "act", "ppo", "module", "workers", "footprint")
_PARTS = (*_SHORT_PARTS, "target")
_SIZES = (1_024, 65_536)
_TORCH = ("torch", "sb3_contrib")
_PACKAGES = ("numba", "numpy", "torch", "sb3-contrib", "pettingzoo", "open-spiel", "rlcard")
_ONNX = ("onnx", "onnxruntime")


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
    baseline: dict[str, dict[str, float]] = field(default_factory=dict)
    """The times among the footprints, for another version."""
    seconds_to_target: dict[str, dict[str, float | None]] = field(default_factory=dict)
    """By game and learner. None is past the limit."""


def benchmark(
    games: Sequence[Game],
    parts: Sequence[str] = (),
    rounds: int = 5,
    seconds: float = 0.3,
    on_progress: Callable[[float, str], object] = lambda share, remark: None,
    baseline: Path | None = None,
) -> Report:
    """Each contender works for at least `seconds` in each round.

    Without `parts`, it measures those of the short ones that each game has. `baseline` is a folder
    with another version of the package, whose code is run for the part `footprint`.
    """
    report = Report(_machine(), whole_number("rounds", rounds, 1, 1_000))
    for part in parts:
        if plain_name(part) not in _PARTS:
            raise OptionError(unknown("part", part, _PARTS))
    if not 0 <= seconds <= 600:
        raise OptionError(f"seconds must be from 0 to 600, not {seconds}")
    if baseline and not (baseline / "vandtia_env" / "__init__.py").is_file():
        raise OptionError(f"{baseline}: a baseline is a folder with the package vandtia_env in it")
    if baseline and parts and "footprint" not in map(plain_name, parts):
        raise OptionError("a baseline is for the part footprint, which is not among those named")
    jobs = []
    for part, game in product(dict.fromkeys(map(plain_name, parts or _SHORT_PARTS)), games):
        if not (lack := _lack(game, part)):
            jobs.append((game, part))
        elif parts:
            raise OptionError(f"{game.title} has no part {part}, which needs {lack}")
    for done, (game, part) in enumerate(jobs):
        on_progress(done / len(jobs), f"{game.title}: {part}")
        if part == "footprint":
            versions = [None, baseline.resolve()] if baseline else [None]
            times, *others = (
                footprint.times(game, rounds, versions) if game.name in built_in else [{}]
            )
            sizes = {f"bytes_a_game_at_{n}": footprint.bytes_a_game(game, n) for n in _SIZES}
            report.footprints[game.name] = times | sizes
            if others:
                report.baseline[game.name] = others[0]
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
    if part in ("network", "act") and not game.champions:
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
        for size in _SIZES:
            work = partial(environments.writing, game, size)
            yield batch(size), Contender("only writing its arrays", work)
    elif part == "network":
        for size, name in ((1_024, "1,024 decisions"), (1, "one decision")):
            ours, bare = (
                partial(networks.act, game, size),
                partial(networks.bare_layers, game, size),
            )
            yield (
                Contender(f"act on {name}", ours),
                Contender("bare layers, onnxruntime", bare, _ONNX),
            )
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
