"""Learning curves: a run's own picture, and several runs in one."""

import csv
import io
import json
import math
import os
import textwrap
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from vandtia_env.engine.game import find_game
from vandtia_env.errors import ConfigError, InputError, RunError, brief, printable, unknown
from vandtia_env.learning.config import Config, dotted, read_data
from vandtia_env.support.files import read_text, save_file

MAX_RUNS, MAX_PANELS = 40, 12

Log = Sequence[dict[str, float]]
PathName = str | os.PathLike[str]

_TITLES = {
    "mean_reward": "Mean reward, with 95% interval",
    "win_rate": "Win rate, with 95% interval",
    "game_length": "Moves in a training game",
    "truncated_share": "Training games truncated",
    "entropy": "Entropy of the policy",
    "kl": "KL divergence of an update",
    "value_loss": "Error of the critic",
    "decisions_per_second": "Decisions a second",
}
_AXES = {"steps": "Decisions learned from", "seconds": "Seconds of training"}
_SHARES = ("win_rate", "truncated_share", "accuracy", "clip_fraction")
_MAX_MARKED = 30
_KINDS = ("png", "svg", "pdf")
_LINE_STYLES = ("-", "--", "-.", ":")
_MAX_DIFFERENCES, _LABEL_WIDTH, _MAX_VALUE = 4, 44, 40
_LARGEST = 1e100


@dataclass(frozen=True)
class _Run:
    folder: Path
    log: Log
    settings: dict[str, Any]
    """Its config by dotted keys. An imitation has none."""
    is_about_wins: bool


def plot(
    runs: PathName | Iterable[PathName],
    out: PathName | None = None,
    *,
    metrics: str | Sequence[str] | None = None,
    x: str = "steps",
) -> Figure:
    """Draw a panel for each of the logs' columns `metrics`, by default what the table rewards.

    Runs are labelled by what differs between their configs. `out` is a PNG, SVG or PDF file.
    """
    path = None if out is None else Path(os.path.expanduser(out))
    if path and (kind := path.suffix.lower()[1:]) not in _KINDS:
        raise InputError(f"{path}: the picture's name should end in .png, .svg or .pdf")
    if x not in _AXES:
        raise InputError(unknown("x axis", x, _AXES))
    folders = [runs] if isinstance(runs, str | os.PathLike) else list(runs)
    if not 1 <= len(folders) <= MAX_RUNS:
        raise InputError(f"a picture holds 1 to {MAX_RUNS} runs, not {len(folders)}")
    read = [_read_run(Path(os.path.expanduser(folder))) for folder in folders]
    figure = _draw(read, _checked_metrics(read, metrics), x)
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
        _finish_panel(axes, metric, even_share)
    for axes in panels[-1]:
        axes.set_xlabel(_AXES["steps"])
    return _rendered(figure)


def _read_run(path: Path) -> _Run:
    """A run folder, or its log."""
    log = path if path.suffix.lower() == ".csv" and not os.path.isdir(path) else path / "log.csv"
    if not os.path.exists(log):
        raise RunError(f"{path}: this is no run folder: there is no {log}")
    settings, config, is_about_wins = {}, log.with_name("config.toml"), False
    if os.path.exists(config):
        data = read_data(config)
        with suppress(InputError):  # A user's game is known only if they have named it.
            known = Config.parse(data, ConfigError)
            data, is_about_wins = known.as_data(), known.tables()[0].aim == "win"
        settings = dotted(data)
        settings.pop("format_version", None)
    return _Run(log.parent, _read_log(log), settings, is_about_wins)


def _read_log(path: Path) -> Log:
    """Also as a spreadsheet saves it again, with semicolons and decimal commas."""
    text = read_text(path, RunError).lstrip()
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    lines = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        names = [name.strip().lower() for name in next(lines, [])]
        log = [_numbers(names, line) for line in lines]
    except (csv.Error, ValueError) as fault:
        raise RunError(
            f"{path}: line {lines.line_num} is not numbers: {brief(str(fault))}"
        ) from None
    if twice := [name for name, times in Counter(names).items() if name and times > 1]:
        raise RunError(f"{path}: it has the column {brief(twice[0])} twice")
    if not any(row.keys() >= _AXES.keys() for row in log):
        raise RunError(f"{path}: it has no rows with the columns {' and '.join(_AXES)}")
    return [{name: x for name, x in row.items() if abs(x) < _LARGEST} for row in log]


def _numbers(names: list[str], cells: list[str]) -> dict[str, float]:
    if any(cell.strip() for cell in cells[len(names) :]):
        raise ValueError("it has more cells than the header")
    pairs = zip(names, cells, strict=False)
    return {name: float(cell.replace(",", ".")) for name, cell in pairs if cell.strip()}


def _checked_metrics(runs: list[_Run], metrics: str | Sequence[str] | None) -> list[str]:
    known = dict.fromkeys(name for run in runs for row in run.log for name in row)
    usual = [name for name in map(_main_metric, runs) if name in known] or ["win_rate"]
    wanted = list(dict.fromkeys([metrics] if isinstance(metrics, str) else metrics or usual))
    if len(wanted) > MAX_PANELS:
        raise InputError(f"a picture holds up to {MAX_PANELS} metrics, not {len(wanted)}")
    for name in wanted:
        if name not in known:
            raise InputError(unknown("metric", name, known))
    return wanted


def _main_metric(run: _Run) -> str:
    """A log may have the win rate alone, and an imitation's has only an accuracy."""
    names = ("mean_reward", "win_rate", "accuracy")[run.is_about_wins :]
    return next((name for name in names if any(name in row for row in run.log)), names[0])


def _draw(runs: list[_Run], metrics: list[str], x: str) -> Figure:
    labels = [textwrap.fill(label, _LABEL_WIDTH) for label in _labels(runs)]
    columns = math.ceil(math.sqrt(len(metrics)))
    rows = math.ceil(len(metrics) / columns)
    legend_height = 1 + 0.23 * sum(label.count("\n") + 1 for label in labels)
    size = 6.5 + 3.5 * columns, max(2.5 + 2.5 * rows, legend_height)
    figure = Figure(figsize=size, layout="constrained")
    colours = colormaps["tab10"]
    players = _shared(runs, "players")
    for number, metric in enumerate(metrics, 1):
        axes = figure.add_subplot(rows, columns, number, xlabel=_AXES[x])
        for index, run in enumerate(runs):
            style, colour = divmod(index, colours.N)
            _draw_line(axes, run.log, metric, x, color=colours(colour), ls=_LINE_STYLES[style])
        lines = axes.get_lines()
        _finish_panel(axes, metric, 1 / players if isinstance(players, int) and players else None)
    for text in figure.legend(lines, labels, loc="outside right center", frameon=False).get_texts():
        text.set_parse_math(False)
    figure.suptitle(_title(runs), parse_math=False)
    return figure


def _shared(runs: list[_Run], key: str) -> Any:
    """The value that all runs have, or None."""
    first, *others = (run.settings.get(key) for run in runs)
    return first if all(other == first for other in others) else None


def _title(runs: list[_Run]) -> str:
    game, players, against = (_shared(runs, k) for k in ("game", "players", "evaluation.against"))
    with suppress(InputError):
        game = game and find_game(str(game)).title
    parts = (
        game and _shown(game),
        players and f"{_shown(players)} players",
        against and f"measured against {_shown(against)}",
    )
    return ", ".join(filter(None, parts))


def _labels(runs: list[_Run]) -> list[str]:
    """The folder's name is added where the differences do not tell a run from the others."""
    configured = [run for run in runs if run.settings]
    keys = dict.fromkeys(key for run in configured for key in run.settings)
    differing = [key for key in keys if _shared(configured, key) is None]
    differences = []
    for run in runs:
        own = [f"{_shown(k)}={_shown(run.settings[k])}" for k in differing if k in run.settings]
        differences.append(
            ", ".join(own[:_MAX_DIFFERENCES] + ["…"] * (len(own) > _MAX_DIFFERENCES))
        )
    names = [Path(os.path.abspath(run.folder)).name for run in runs]
    if len(set(names)) < len(names):
        names = [str(run.folder) for run in runs]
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
    (line,) = axes.plot(*_columns(rows, x, metric), marker=marker, **style)
    ends = f"{metric}_low", f"{metric}_high"
    if rows := [row for row in rows if all(end in row for end in ends)]:
        axes.fill_between(*_columns(rows, x, *ends), color=line.get_color(), alpha=0.2, linewidth=0)


def _columns(rows: Log, *names: str) -> list[Any]:
    return [[row[name] for row in rows] for name in names]


def _finish_panel(axes: Axes, metric: str, even_share: float | None) -> None:
    """Once its lines are drawn."""
    axes.set_title(_TITLES.get(metric, printable(metric)), fontsize="medium", parse_math=False)
    axes.grid(alpha=0.3)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    if metric in _SHARES:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    evens = {"mean_reward": 0, "win_rate": even_share}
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
