"""Reading learning curves: a run's log and config, or the mean of a group of runs."""

import csv
import io
import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from vandtia_env.errors import ConfigError, InputError, RunError, brief
from vandtia_env.learning.config import Config, dotted, read_data
from vandtia_env.support.files import matching, read_text

MAX_RUNS_A_CURVE = 100
AXES = {"steps": "Decisions learned from", "seconds": "Seconds of training"}

_LARGEST = 1e100

Log = Sequence[dict[str, float]]
PathName = str | os.PathLike[str]


@dataclass(frozen=True)
class Curve:
    """Of one run, or of a group."""

    name: Path
    """The run's folder, or the group's pattern."""
    log: Log
    settings: dict[str, Any]
    """The config by dotted keys, as far as the runs share it. An imitation has none."""
    is_about_wins: bool
    runs: int = 1


def read_curve(given: PathName | Sequence[PathName], x: str) -> Curve:
    listed = [given] if isinstance(given, str | os.PathLike) else given
    paths = [path for name in listed for path in matching(name, RunError) or [Path(name)]]
    if not 1 <= len(paths) <= MAX_RUNS_A_CURVE:
        raise InputError(f"a curve is of 1 to {MAX_RUNS_A_CURVE} runs, not {len(paths):,}")
    runs = [_read_run(Path(os.path.expanduser(path))) for path in paths]
    if len(runs) == 1:
        return runs[0]
    name = given if isinstance(given, str) else f"{paths[0]}, …"
    common = {key: value for key, value in runs[0].settings.items() if shared(runs, key) == value}
    log = _mean_log([run.log for run in runs], x)
    return Curve(Path(name), log, common, all(run.is_about_wins for run in runs), len(runs))


def _mean_log(logs: list[Log], x: str) -> Log:
    """Each figure's mean over the runs, with the lowest and the highest as its ends.

    Runs do not log at the same `x`, so each is interpolated, over the stretch that all have.
    """
    rows, logs = [], [sorted(log, key=lambda row: row.get(x, 0)) for log in logs]
    names = dict.fromkeys(name for log in logs for row in log for name in row)
    for name in (name for name in names if not name.endswith(("_low", "_high"))):
        lines = [
            columns_of([row for row in log if {x, name} <= row.keys()], x, name) for log in logs
        ]
        if all(places for places, _ in lines):
            first, last = max(at[0] for at, _ in lines), min(at[-1] for at, _ in lines)
            grid = sorted({place for at, _ in lines for place in at if first <= place <= last})
            values = np.array([np.interp(grid, *line) for line in lines]).T.tolist()
            for at, each in zip(grid, values, strict=True):
                ends = {f"{name}_low": min(each), f"{name}_high": max(each)}
                rows.append({name: fmean(each), x: at} | ends)
    return rows


def _read_run(path: Path) -> Curve:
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
    return Curve(log.parent, _read_log(log), settings, is_about_wins)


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
    if not any(row.keys() >= AXES.keys() for row in log):
        raise RunError(f"{path}: it has no rows with the columns {' and '.join(AXES)}")
    return [{name: x for name, x in row.items() if abs(x) < _LARGEST} for row in log]


def _numbers(names: list[str], cells: list[str]) -> dict[str, float]:
    if any(cell.strip() for cell in cells[len(names) :]):
        raise ValueError("it has more cells than the header")
    pairs = zip(names, cells, strict=False)
    return {name: float(cell.replace(",", ".")) for name, cell in pairs if cell.strip()}


def shared(curves: list[Curve], key: str) -> Any:
    """The value that all curves have, or None."""
    first, *others = (curve.settings.get(key) for curve in curves)
    return first if all(other == first for other in others) else None


def columns_of(rows: Log, *names: str) -> list[Any]:
    return [[row[name] for row in rows] for name in names]
