"""Spending a run's budget: a clock that does not count compiling, and rollouts that fit in it."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from numba.core import event
from torch._dynamo import callback_handler

from vandtia_env.learning.config import Config

FEWEST_UPDATES = 10
"""In a budget of minutes, however slow the network or the opponents are."""


class Clock(event.Listener):  # type: ignore[misc]
    """Seconds from any start. It stands still while Numba or torch compiles, in any thread."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._compilers, self._stopped_at, self._lost = 0, 0.0, 0.0

    def __call__(self) -> float:
        with self._lock:
            return (self._stopped_at if self._compilers else time.perf_counter()) - self._lost

    def since(self, reading: float) -> float:
        """Never 0, so that it can be divided by."""
        return max(self() - reading, 1e-9)

    def on_start(self, *_: object) -> None:
        with self._lock:
            if not self._compilers:
                self._stopped_at = time.perf_counter()
            self._compilers += 1

    def on_end(self, *_: object) -> None:
        with self._lock:
            if self._compilers == 1:
                self._lost += time.perf_counter() - self._stopped_at
            self._compilers = max(0, self._compilers - 1)

    @contextmanager
    def listening(self) -> Iterator[None]:
        callback_handler.register_start_callback(self.on_start)
        callback_handler.register_end_callback(self.on_end)
        try:
            with event.install_listener("numba:compiler_lock", self):
                yield
        finally:
            with suppress(ValueError):  # `torch.compiler.reset` has removed them.
                callback_handler.remove_start_callback(self.on_start)
                callback_handler.remove_end_callback(self.on_end)


class Budget:
    """Of minutes or of decisions. Under one of decisions, nothing depends on the time."""

    def __init__(self, config: Config) -> None:
        self.seconds = config.minutes and 60 * config.minutes
        self._steps, self._full_length = config.steps or 1, config.ppo.rollout
        self._seconds_a_step = float("inf")

    def spent(self, steps: int, seconds: float) -> float:
        """From 0 to 1."""
        return min(1.0, seconds / self.seconds if self.seconds else steps / self._steps)

    def rollout_length(self, spent: float) -> int:
        """For the next iteration. Until one has been timed, it is the shortest there is."""
        if not self.seconds:
            return self._full_length
        allowed = self.seconds * min(1 - spent, 1 / FEWEST_UPDATES)
        return max(2, int(min(allowed / self._seconds_a_step, self._full_length)))

    def note_iteration(self, length: int, seconds: float) -> None:
        self._seconds_a_step = seconds / length
