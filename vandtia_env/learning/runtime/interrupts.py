"""Holding back Ctrl-C and SIGTERM until the run has been saved."""

import _thread
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Self

PATIENCE = 5
"""The seconds that a signal waits for work that can be given up."""

_STDERR = 2
_NOTICE = b"\nStopping as soon as the run can be saved. Press Ctrl-C again to stop at once.\n"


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
