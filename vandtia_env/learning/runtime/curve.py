"""Learning curves: the panels that every picture of a log is made of, and a run's own picture."""

import io
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from vandtia_env.errors import printable

Log = Sequence[dict[str, float]]

TITLES = {
    "mean_reward": "Mean reward, with 95% interval",
    "win_rate": "Win rate, with 95% interval",
    "game_length": "Moves in a training game",
    "truncated_share": "Training games truncated",
    "entropy": "Entropy of the policy",
    "kl": "KL divergence of an update",
    "value_loss": "Error of the critic",
    "decisions_per_second": "Decisions a second",
}
AXES = {"steps": "Decisions learned from", "seconds": "Seconds of training"}

_SHARES = ("win_rate", "truncated_share", "accuracy", "clip_fraction")
_MAX_MARKED = 30


def draw_line(axes: Axes, log: Log, metric: str, x: str = "steps", **style: Any) -> None:
    """With its interval, if the log has one."""
    rows = [row for row in log if metric in row and x in row]
    marker = "." if len(rows) < _MAX_MARKED else None
    (line,) = axes.plot(*_columns(rows, x, metric), marker=marker, **style)
    ends = f"{metric}_low", f"{metric}_high"
    if rows := [row for row in rows if all(end in row for end in ends)]:
        axes.fill_between(*_columns(rows, x, *ends), color=line.get_color(), alpha=0.2, linewidth=0)


def _columns(rows: Log, *names: str) -> list[Any]:
    return [[row[name] for row in rows] for name in names]


def finish_panel(axes: Axes, metric: str, even_share: float | None) -> None:
    """Once its lines are drawn."""
    axes.set_title(TITLES.get(metric, printable(metric)), fontsize="medium", parse_math=False)
    axes.grid(alpha=0.3)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    if metric in _SHARES:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    evens = {"mean_reward": 0, "win_rate": even_share}
    if metric in TITLES and metric not in evens:
        least = 0.01 if metric in _SHARES else 1e-6
        axes.set_ylim(0, max(axes.get_ylim()[1] * 1.05, least))
    if (even := evens.get(metric)) is not None:
        line = axes.axhline(even, color="grey", linestyle="--", linewidth=1)
        axes.legend([line], ["even"], loc="best")


def rendered(figure: Figure, kind: str = "png", dpi: int = 90) -> bytes:
    picture = io.BytesIO()
    figure.savefig(picture, format=kind, dpi=dpi)
    return picture.getvalue()


def draw_curve(log: Log, title: str, even_share: float) -> bytes:
    """A PNG with a panel for each of the main figures in the log."""
    figure = Figure(figsize=(15, 6.5), layout="constrained")
    figure.suptitle(printable(title), parse_math=False)
    panels = figure.subplots(2, 4, sharex=True)
    for axes, metric in zip(panels.flat, TITLES, strict=True):
        draw_line(axes, log, metric)
        finish_panel(axes, metric, even_share)
    for axes in panels[-1]:
        axes.set_xlabel(AXES["steps"])
    return rendered(figure)
