"""When a run stops: at the end of its budget, or at a signal once it has been saved."""

import _thread
import math
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Self

from numba.core import event
from torch._dynamo import callback_handler

from vandtia_env.learning.config import Config

PATIENCE = 5
"""The seconds that a signal waits for work that can be given up."""

_PART = 0.1
"""Of a budget of minutes: the most that an iteration is planned to take."""
_SHORTEST = 2
_STDERR = 2
_NOTICE = b"\nStopping as soon as the run can be saved. Press Ctrl-C again to stop at once.\n"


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


class Interrupts:
    """Notes a signal in `signal`, instead of letting it stop the process.

    A Ctrl-C after that raises `KeyboardInterrupt`. A second SIGTERM does not, since a scheduler
    and a launcher may each send one.
    """

    def __init__(self, is_quiet: bool = False) -> None:
        self.signal = 0
        self._is_quiet = is_quiet
        self._previous: dict[signal.Signals, Any] = {}
        self._timer = threading.Timer(PATIENCE, self._lose_patience)
        self._timer.daemon = True
        self._may_give_up = self._is_overdue = False

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                self._previous[number] = signal.signal(number, self._note)
        return self

    def __exit__(self, *_: object) -> None:
        self._timer.cancel()
        if self._timer.is_alive():
            self._timer.join()
        for number, handler in self._previous.items():
            signal.signal(number, handler)

    @contextmanager
    def impatient(self) -> Iterator[None]:
        """For work that may never end: a signal that has waited raises `KeyboardInterrupt`."""
        self._may_give_up = True
        try:
            yield
        finally:
            self._may_give_up = False

    def _lose_patience(self) -> None:
        self._is_overdue = True
        _thread.interrupt_main(signal.SIGTERM)

    def _note(self, number: int, _: object) -> None:
        if self.signal:
            if number == signal.SIGINT or (self._is_overdue and self._may_give_up):
                raise KeyboardInterrupt
            return
        self.signal = number
        self._timer.start()
        if not self._is_quiet:
            with suppress(OSError):  # `print` may be in the middle of a line, and is not reentrant.
                os.write(_STDERR, _NOTICE)
