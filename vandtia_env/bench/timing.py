"""Timing contenders in interleaved rounds, so that a busy moment slows them all alike."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

Work = Callable[[], int]
"""Works for a moment, and returns how many moves, steps or decisions that made."""


@dataclass(frozen=True)
class Contender:
    name: str
    prepare: Callable[[], Work]
    needs: tuple[str, ...] = ()
    """Modules that may not be installed."""


def race(works: Sequence[Work], rounds: int, seconds: float) -> list[list[float]]:
    """Each work's rate a second in each round, after a round to warm up."""
    for work in works:
        work()
    table = [[_rate(work, seconds) for work in works] for _ in range(rounds + 1)]
    return [list(rates) for rates in zip(*table[1:], strict=True)]


def _rate(work: Work, seconds: float) -> float:
    began_at, done = time.perf_counter(), work()
    while (elapsed := time.perf_counter() - began_at) < seconds:
        done += work()
    return done / elapsed
