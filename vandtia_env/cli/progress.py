"""What goes to standard error while a command works: a progress bar, and word of compiling."""

import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from numba.core import event
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from vandtia_env.cli import inert_streams
from vandtia_env.errors import printable

SECONDS_BETWEEN_LINES = 10

_FIGURES = {
    "decisions_per_second": "{:,.0f} decisions/s",
    "mean_reward": "reward {:+.2f}",
    "win_rate": "wins {:.0%}",
}

Report = Callable[[float, str], None]


class _CompileNotice(event.Listener):  # type: ignore[misc]
    has_spoken = False

    def on_start(self, _: object) -> None:
        if not self.has_spoken:
            self.has_spoken = True
            print(
                "Compiling the engine; it is kept for later runs, if the cache can be written.",
                file=sys.stderr,
            )

    def on_end(self, _: object) -> None:
        pass


def announce_compiling() -> None:
    """From now on, say so the first time that Numba finds something missing from its cache."""
    event.register("numba:compile", _CompileNotice())


@contextmanager
def progress_bar(label: str) -> Iterator[Report]:
    """Gives `report(share_done, remark)`. Where there is no terminal, it prints a line at times."""
    console = Console(file=Console(stderr=True).file)  # Fixed, as the bar replaces `sys.stderr`.
    if not console.is_terminal:
        with _lines(label) as report:
            yield report
        return
    remarks = TextColumn("{task.fields[remark]}", markup=False)
    columns = (TextColumn(label), BarColumn(20), TaskProgressColumn(), TimeElapsedColumn(), remarks)
    bar = Progress(*columns, console=console, transient=True, refresh_per_second=4)
    with bar, inert_streams():
        task = bar.add_task(label, total=1, remark="")
        yield lambda share, remark: bar.update(task, completed=share, remark=printable(remark))


@contextmanager
def counting_bar(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """A bar for work that reports how many more of `total` things are done."""
    done = 0
    with progress_bar(label) as report:

        def advance(more: int) -> None:
            nonlocal done
            done += more
            report(min(1.0, done / total), f"{done:,} games")

        yield advance


@contextmanager
def training_bar() -> Iterator[Callable[[float, Mapping[str, float]], None]]:
    """A bar for a run's budget, which then follows its final measurement."""
    with progress_bar("Training") as report:

        def show(share: float, figures: Mapping[str, float]) -> None:
            if "measured" in figures:
                report(share, f"measuring: {figures['measured']:.0%}")
            else:
                known = (name for name in _FIGURES if name in figures)
                report(share, ", ".join(_FIGURES[name].format(figures[name]) for name in known))

        yield show


@contextmanager
def _lines(label: str) -> Iterator[Report]:
    """From a thread, so that work which is slow to report is not silent."""
    line, is_done = f"{label} {0:4.0%}", threading.Event()

    def report(share: float, remark: str) -> None:
        nonlocal line
        line = f"{label} {share:4.0%}  {remark}"

    def speak() -> None:
        while not is_done.wait(SECONDS_BETWEEN_LINES):
            print(line, file=sys.stderr, flush=True)

    speaker = threading.Thread(target=speak, daemon=True)
    speaker.start()
    try:
        yield report
    finally:
        is_done.set()
        speaker.join()
