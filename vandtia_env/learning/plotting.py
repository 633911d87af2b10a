"""Drawing learning curves: a run's own picture, and several runs in one."""

import io
import json
import math
import os
import textwrap
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from vandtia_env.engine.game import find_game
from vandtia_env.errors import InputError, printable, unknown
from vandtia_env.learning.curves import AXES, Curve, Log, PathName, columns_of, read_curve, shared
from vandtia_env.support.files import save_file

MAX_CURVES, MAX_PANELS = 40, 12


_TITLES = {
    "mean_reward": "Mean reward",
    "win_rate": "Win rate",
    "game_length": "Moves in a training game",
    "truncated_share": "Training games truncated",
    "entropy": "Entropy of the policy",
    "kl": "KL divergence of an update",
    "value_loss": "Error of the critic",
    "decisions_per_second": "Decisions a second",
}
_SHARES = ("win_rate", "truncated_share", "accuracy", "clip_fraction")
_MAX_MARKED = 30
_KINDS = ("png", "svg", "pdf")
_LINE_STYLES = ("-", "--", "-.", ":")
_MAX_DIFFERENCES, _LABEL_WIDTH, _MAX_VALUE = 4, 44, 40


def plot(
    runs: PathName | Iterable[PathName | Sequence[PathName]],
    out: PathName | None = None,
    *,
    metrics: str | Sequence[str] | None = None,
    x: str = "steps",
) -> Figure:
    """Draw a panel for each of the logs' columns `metrics`, by default what the table rewards.

    A pattern such as `"runs/low-*"`, or an inner list, is one curve: the mean of its runs, in a
    band from the lowest to the highest. Curves are labelled by what differs between their configs.
    `out` is a PNG, SVG or PDF file.
    """
    path = None if out is None else Path(os.path.expanduser(out))
    if path and (kind := path.suffix.lower()[1:]) not in _KINDS:
        raise InputError(f"{path}: the picture's name should end in .png, .svg or .pdf")
    if x not in AXES:
        raise InputError(unknown("x axis", x, AXES))
    given = [runs] if isinstance(runs, str | os.PathLike) else list(runs)
    if not 1 <= len(given) <= MAX_CURVES:
        raise InputError(f"a picture holds 1 to {MAX_CURVES} runs or groups, not {len(given)}")
    curves = [read_curve(each, x) for each in given]
    figure = _draw(curves, _checked_metrics(curves, metrics), x)
    if path:
        save_file(path, _rendered(figure, kind, dpi=120))
    return figure


def draw_curve(log: Log, title: str, even_share: float) -> bytes:
    """A PNG with a panel for each of the main figures in the log."""
    figure = Figure(figsize=(15, 6.5), layout="constrained")
    figure.suptitle(printable(title), parse_math=False)
    panels = figure.subplots(2, 4, sharex=True)
    for axes, metric in zip(panels.flat, _TITLES, strict=True):
        _draw_line(axes, log, metric)
        _finish_panel(axes, metric, even_share, has_groups=False)
    for axes in panels[-1]:
        axes.set_xlabel(AXES["steps"])
    return _rendered(figure)


def _checked_metrics(curves: list[Curve], metrics: str | Sequence[str] | None) -> list[str]:
    known = dict.fromkeys(name for curve in curves for row in curve.log for name in row)
    usual = [name for name in map(_main_metric, curves) if name in known] or ["win_rate"]
    wanted = list(dict.fromkeys([metrics] if isinstance(metrics, str) else metrics or usual))
    if len(wanted) > MAX_PANELS:
        raise InputError(f"a picture holds up to {MAX_PANELS} metrics, not {len(wanted)}")
    for name in wanted:
        if name not in known:
            raise InputError(unknown("metric", name, known))
    return wanted


def _main_metric(curve: Curve) -> str:
    """A log may have the win rate alone, and an imitation's has only an accuracy."""
    names = ("mean_reward", "win_rate", "accuracy")[curve.is_about_wins :]
    return next((name for name in names if any(name in row for row in curve.log)), names[0])


def _draw(curves: list[Curve], metrics: list[str], x: str) -> Figure:
    labels = [
        textwrap.fill(label, _LABEL_WIDTH)
        + f"\nmean and range of {curve.runs} runs" * (curve.runs > 1)
        for label, curve in zip(_labels(curves), curves, strict=True)
    ]
    columns = math.ceil(math.sqrt(len(metrics)))
    rows = math.ceil(len(metrics) / columns)
    legend_height = 1 + 0.23 * sum(label.count("\n") + 1 for label in labels)
    size = 6.5 + 3.5 * columns, max(2.5 + 2.5 * rows, legend_height)
    figure = Figure(figsize=size, layout="constrained")
    colours = colormaps["tab10"]
    players = shared(curves, "players")
    even_share = 1 / players if isinstance(players, int) and players else None
    for number, metric in enumerate(metrics, 1):
        axes = figure.add_subplot(rows, columns, number, xlabel=AXES[x])
        for index, curve in enumerate(curves):
            style, colour = divmod(index, colours.N)
            _draw_line(axes, curve.log, metric, x, color=colours(colour), ls=_LINE_STYLES[style])
        lines = axes.get_lines()
        _finish_panel(axes, metric, even_share, any(curve.runs > 1 for curve in curves))
    for text in figure.legend(lines, labels, loc="outside right center", frameon=False).get_texts():
        text.set_parse_math(False)
    figure.suptitle(_title(curves), parse_math=False)
    return figure


def _title(curves: list[Curve]) -> str:
    game, players, against = (shared(curves, k) for k in ("game", "players", "evaluation.against"))
    with suppress(InputError):
        game = game and find_game(str(game)).title
    parts = (
        game and _shown(game),
        players and f"{_shown(players)} players",
        against and f"measured against {_shown(against)}",
    )
    return ", ".join(filter(None, parts))


def _labels(curves: list[Curve]) -> list[str]:
    """Its name is added where the differences do not tell a curve from the others."""
    configured = [curve for curve in curves if curve.settings]
    keys = dict.fromkeys(key for curve in configured for key in curve.settings)
    if any(curve.runs > 1 for curve in curves):
        keys.pop("seed", None)
    differing = [key for key in keys if shared(configured, key) is None]
    differences = []
    for curve in curves:
        own = [f"{_shown(k)}={_shown(curve.settings[k])}" for k in differing if k in curve.settings]
        differences.append(
            ", ".join(own[:_MAX_DIFFERENCES] + ["…"] * (len(own) > _MAX_DIFFERENCES))
        )
    names = [Path(os.path.abspath(curve.name)).name for curve in curves]
    if len(set(names)) < len(names):
        names = [str(curve.name) for curve in curves]
    return [
        text
        if text and differences.count(text) == 1
        else ": ".join(filter(None, [_shown(name), text]))
        for name, text in zip(names, differences, strict=True)
    ]


def _shown(value: Any) -> str:
    """As in a config. Of a long path, the end."""
    text = printable(
        value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    )
    return text if len(text) <= _MAX_VALUE else f"…{text[1 - _MAX_VALUE :]}"


def _draw_line(axes: Axes, log: Log, metric: str, x: str = "steps", **style: Any) -> None:
    """With its interval, if the log has one."""
    rows = [row for row in log if metric in row and x in row]
    marker = "." if len(rows) < _MAX_MARKED else None
    (line,) = axes.plot(*columns_of(rows, x, metric), marker=marker, **style)
    ends = f"{metric}_low", f"{metric}_high"
    if rows := [row for row in rows if all(end in row for end in ends)]:
        axes.fill_between(
            *columns_of(rows, x, *ends), color=line.get_color(), alpha=0.2, linewidth=0
        )


def _finish_panel(axes: Axes, metric: str, even_share: float | None, has_groups: bool) -> None:
    """Once its lines are drawn. A group's band is no interval, and its label says what it is."""
    evens = {"mean_reward": 0, "win_rate": even_share}
    title = _TITLES.get(metric, printable(metric))
    title += ", with 95% interval" * (metric in evens and not has_groups)
    axes.set_title(title, fontsize="medium", parse_math=False)
    axes.grid(alpha=0.3)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    if metric in _SHARES:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    if metric in _TITLES and metric not in evens:
        least = 0.01 if metric in _SHARES else 1e-6
        axes.set_ylim(0, max(axes.get_ylim()[1] * 1.05, least))
    if (even := evens.get(metric)) is not None:
        line = axes.axhline(even, color="grey", linestyle="--", linewidth=1)
        axes.legend([line], ["even"], loc="best")


def _rendered(figure: Figure, kind: str = "png", dpi: int = 90) -> bytes:
    picture = io.BytesIO()
    figure.savefig(picture, format=kind, dpi=dpi)
    return picture.getvalue()
