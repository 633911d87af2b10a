"""Spending a run's budget: a clock that does not count compiling, and rollouts that fit in it."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from numba.core import event
from torch._dynamo import callback_handler

from vandtia_env.learning.config import Config

_PART = 0.1
"""Of a budget of minutes: the most that an iteration is planned to take."""
_SHORTEST = 2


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
        self._seconds_a_step: float | None = None

    def spent(self, steps: int, seconds: float) -> float:
        """From 0 to 1. It is all spent once the shortest iteration would go far past its end."""
        if not self.seconds:
            return min(1.0, steps / self._steps)
        next_end = seconds + _SHORTEST * (self._seconds_a_step or 0)
        return 1.0 if next_end > (1 + _PART) * self.seconds else min(1.0, seconds / self.seconds)

    def rollout_length(self, spent: float) -> int:
        """For the next iteration. Until one has been timed, it is the shortest there is."""
        if not self.seconds:
            return self._full_length
        steps = self.seconds * min(1 - spent, _PART) / (self._seconds_a_step or math.inf)
        return max(_SHORTEST, int(min(steps, self._full_length)))

    def note_iteration(self, length: int, seconds: float) -> None:
        self._seconds_a_step = seconds / length
