"""Holding back Ctrl-C and SIGTERM until the run has been saved."""

import os
import signal
import threading
from contextlib import suppress
from typing import Any, Self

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

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                self._previous[number] = signal.signal(number, self._note)
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._previous.items():
            signal.signal(number, handler)

    def _note(self, number: int, _: object) -> None:
        if self.signal:
            if number == signal.SIGINT:
                raise KeyboardInterrupt
            return
        self.signal = number
        if not self._is_quiet:
            with suppress(OSError):  # `print` may be in the middle of a line, and is not reentrant.
                os.write(_STDERR, _NOTICE)
