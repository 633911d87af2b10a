"""`vandtia bench`, and its report as tables and as a chart."""

import io
import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from vandtia_env.cli import flags
from vandtia_env.cli.flags import flag
from vandtia_env.support.extras import built_in, require
from vandtia_env.support.files import save_file

if TYPE_CHECKING:
    from vandtia_env.bench.suite import Report

_ONLY = (
    "batch, threads, extras, limit, aec, network, vecenv, act, ppo, module, workers or footprint; "
    "or target, which is long and runs only when named. Repeatable."
)
_BASELINE = "A checkout of another version, to run the footprint's timings beside."


def bench(
    game: Annotated[str | None, flags.game_flag("all the built-in ones")] = None,
    only: Annotated[list[str] | None, flag("PART", _ONLY)] = None,
    rounds: Annotated[int, flag("N", "Medians are taken over these.")] = 5,
    seconds: Annotated[float, flag("S", "For each side, each round.")] = 0.3,
    baseline: Annotated[Path | None, flag("DIR", _BASELINE)] = None,
    chart: Annotated[Path | None, flag("PNG", "Also draw a chart.")] = None,
    as_json: flags.AsJson = False,
) -> None:
    """Measure speed beside other environments and learners.

    It takes a few minutes, and needs a machine that is otherwise idle.
    """
    from vandtia_env.bench.suite import benchmark
    from vandtia_env.cli.progress import progress_bar
    from vandtia_env.engine.game import find_game

    if chart:
        require("bench", "matplotlib")
    games = [find_game(name) for name in ([game] if game else built_in)]
    titles = {game.name: game.title for game in games}
    folder = baseline and baseline.expanduser()
    with progress_bar("Measuring") as on_progress:
        report = benchmark(games, only or (), rounds, seconds, on_progress, folder)
    if as_json:
        print(json.dumps(asdict(report)))
    else:
        _print_tables(report, titles)
    if chart:
        save_file(chart.expanduser(), _chart(report, titles))


def _print_tables(report: "Report", titles: dict[str, str]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    def figure(title: str) -> Column:
        return Column(title, justify="right")

    speed = Table("Game", "Ours", figure("a second"), "Beside", figure("a second"), box=None)
    speed.add_column("Ratio (range)")
    for row in report.comparisons:
        rate, peer_rate = (f"{rate:,.0f}" if rate else "" for rate in (row.rate, row.peer_rate))
        verdict = f"missing: {', '.join(row.missing)}"
        if row.ratio and row.ratio_range:
            verdict = "{} ({} to {})".format(*map(_times, (row.ratio, *row.ratio_range)))
        speed.add_row(titles[row.game], row.ours, rate, row.peer, peer_rate, verdict)

    costs = Table("", *(figure(titles[game]) for game in report.footprints), box=None)
    for name in next(iter(report.footprints.values()), {}):
        costs.add_row(name.replace("_", " "), *(_cost(report, g, name) for g in report.footprints))

    learning = Table("Game", "Learner", figure("seconds to the target"), box=None)
    for game, learners in report.seconds_to_target.items():
        for name, seconds in learners.items():
            taken = f"{seconds:.1f}" if seconds else "not reached"
            learning.add_row(titles[game], name, taken)

    console = Console(markup=False, highlight=False)
    if not console.is_terminal:
        console.width = 120
    for table in (speed, costs, learning):
        if table.row_count:
            console.print(table, "")
    print(", ".join(f"{name} {value}" for name, value in report.machine.items()))


def _cost(report: "Report", game: str, name: str) -> str:
    ours, decimals = report.footprints[game][name], {"seconds": 2, "microseconds": 1}
    places = decimals.get(name.rpartition("_")[2], 0)
    if other := report.baseline.get(game, {}).get(name):
        return f"{ours:,.{places}f} ({ours / other:.2f} of the baseline's {other:,.{places}f})"
    return f"{ours:,.{places}f}"


def _chart(report: "Report", titles: dict[str, str]) -> bytes:
    """A PNG with a bar for each game in each comparison, from equal speed to the measured ratio."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import FuncFormatter

    ratios = {(f"{c.ours}  vs  {c.peer}", c.game): c.ratio for c in report.comparisons if c.ratio}
    labels, games = (list(dict.fromkeys(key[part] for key in ratios)) for part in (0, 1))
    figure = Figure(figsize=(10, 1.2 + 0.5 * len(labels)), layout="constrained")
    axes = figure.subplots()
    for number, game in enumerate(games):
        height, found = 0.8 / len(games), [ratios[label, game] for label in labels]
        places = [row - 0.4 + height * (number + 0.5) for row in range(len(labels))]
        axes.barh(places, [r - 1 for r in found], height, left=1, label=titles[game])
        for place, ratio in zip(places, found, strict=True):
            axes.text(max(ratio, 1) * 1.05, place, _times(ratio), va="center", fontsize="small")
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xscale("log")
    axes.set_xlim(0.8 * min([0.6, *ratios.values()]), 2 * max(ratios.values(), default=1))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda ratio, _: f"{ratio:g}×"))
    axes.set_yticks(range(len(labels)), labels)
    axes.invert_yaxis()
    axes.set_xlabel(f"Times as fast, on {report.machine['cpu']}", parse_math=False)
    if games:
        axes.legend(loc="lower right")
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=90)
    return picture.getvalue()


def _times(ratio: float) -> str:
    return f"{ratio:,.{0 if ratio >= 20 else 1 if ratio >= 3 else 2}f}×"
