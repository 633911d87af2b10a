"""A tournament as text, as CSV and as a picture."""

import csv
import io
from collections.abc import Callable

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Column, Table

from vandtia_env.arena.evaluation import Evaluation
from vandtia_env.arena.standings import Standings
from vandtia_env.errors import OptionError, printable, unknown
from vandtia_env.extras import require

IMAGE_FORMATS = ("png", "svg", "pdf")

_MAX_LABEL_LETTERS = 28
_STARRED = "* Truncated games move this figure"
_UNDERLINED = box.Box("    \n    \n -  \n    \n    \n    \n    \n    \n", ascii=True)


def as_text(result: Standings) -> str:
    ratings = _table(Column("#", justify="right"), Column("Agent"), "Rating", "95% interval")
    places = [str(place) for place in range(1, len(result.ratings) + 1)]
    for place, entry in zip(places, result.ratings, strict=True):
        low, high = (f"{round(end):+}" for end in entry.ci95)
        cells = printable(entry.agent), f"{round(entry.rating):+}", f"{low} to {high}"
        ratings.add_row(place, *cells)

    heading = (
        f"{result.pairs[0].table}: {result.games:,} games on {result.deals:,} deals, "
        f"{result.truncated:,} truncated"
    )
    parts = [heading, "", ratings, "", _caption(result), _pairs(result, _cell), ""]
    if is_moved := _is_moved(result):
        parts += [f"{_STARRED}. Among finished games:", _pairs(result, _finished_cell), ""]

    seats = _table("Seat", "Wins", "95% interval", *["Of finished games"] * is_moved)
    for seat in result.seats:
        shares = [f"{seat.win_rate:.1%}", "{:.1%} to {:.1%}".format(*seat.ci95)]
        finished = "none" if seat.finished_win_rate is None else f"{seat.finished_win_rate:.1%}"
        seats.add_row(str(seat.seat), *shares, *[finished] * is_moved)

    text = io.StringIO()
    console = Console(file=text, width=10_000, color_system=None, markup=False, emoji=False)
    for part in (*parts, seats):
        console.print(part)
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines())


def _table(*columns: Column | str) -> Table:
    headers = (Column(c, justify="right") if isinstance(c, str) else c for c in columns)
    return Table(*headers, box=_UNDERLINED, show_edge=False, pad_edge=False)


def _caption(result: Standings) -> str:
    against = "the column" if result.players == 2 else "copies of the column"
    return f"Wins of the row against {against}, in % (even: {100 / result.players:.1f})"


def _is_moved(result: Standings) -> bool:
    return any(pair.is_moved_by_truncation for pair in result.pairs)


def _pairs(result: Standings, cell: Callable[[Evaluation], str]) -> Table:
    names = [entry.agent for entry in result.ratings]
    places = [str(place) for place in range(1, len(names) + 1)]
    pairs = _table(Column("#", justify="right"), Column("Agent"), *places)
    for place, name in zip(places, names, strict=True):
        row = ("" if other == name else cell(result.result(name, other)) for other in names)
        pairs.add_row(place, printable(name), *row)
    return pairs


def _cell(pair: Evaluation) -> str:
    return _with_margin(pair.win_rate, pair.ci95, "*" * pair.is_moved_by_truncation)


def _finished_cell(pair: Evaluation) -> str:
    if pair.finished_win_rate is None or pair.finished_ci95 is None:
        return "none"
    return _with_margin(pair.finished_win_rate, pair.finished_ci95)


def _with_margin(rate: float, interval: tuple[float, float], mark: str = "") -> str:
    """A rate, and the distance to the far end of its interval."""
    return f"{100 * rate:.1f}{mark} ±{100 * max(abs(end - rate) for end in interval):.1f}"


def as_csv(result: Standings) -> str:
    """A row for each agent against each other one."""
    ratings, text = {entry.agent: entry for entry in result.ratings}, io.StringIO()
    table = csv.writer(text, lineterminator="\n")
    results = ["win_rate", "low", "high", "games", "truncated"]
    finished = ["finished_win_rate", "finished_low", "finished_high"]
    table.writerow(["agent", "against", *results, "rating", "rating_low", "rating_high", *finished])
    for pair in result.pairs:
        rating = ratings[pair.agent]
        of_finished = (pair.finished_win_rate, *(pair.finished_ci95 or (None, None)))
        table.writerow(
            [_inert(pair.agent), _inert(pair.against)]
            + [round(share, 6) for share in (pair.win_rate, *pair.ci95)]
            + [pair.games, pair.truncated]
            + [round(points, 1) for points in (rating.rating, *rating.ci95)]
            + [share and round(share, 6) for share in of_finished]
        )
    return text.getvalue()


def _inert(name: str) -> str:
    """A name that a spreadsheet will not run as a formula."""
    return "'" * name.lstrip().startswith(tuple("=+-@")) + printable(name)


def check_heat_map(image_format: str) -> None:
    if image_format not in IMAGE_FORMATS:
        raise OptionError(unknown("picture format", image_format, IMAGE_FORMATS))
    require("train", "matplotlib")


def heat_map(result: Standings, image_format: str) -> bytes:
    check_heat_map(image_format)
    from matplotlib.colors import CenteredNorm
    from matplotlib.figure import Figure

    names = [entry.agent for entry in result.ratings]
    rates = np.full((len(names), len(names)), np.nan)
    for pair in result.pairs:
        rates[names.index(pair.agent), names.index(pair.against)] = 100 * pair.win_rate

    side = max(4, 0.8 * len(names))
    figure = Figure(figsize=(side + 3, side + 1.5), layout="constrained")
    axes, colours = figure.subplots(), CenteredNorm(100 / result.players)
    image = axes.imshow(rates, cmap="RdBu", norm=colours)
    scale = figure.colorbar(image, shrink=0.8, label="Wins, %").ax
    scale.set_ylim(max(0, scale.get_ylim()[0]), min(100, scale.get_ylim()[1]))
    for row, column in np.argwhere(~np.isnan(rates)):
        ink = "white" if abs(colours(rates[row, column]) - 0.5) > 0.3 else "black"
        pair = result.result(names[row], names[column])
        text = _cell(pair).replace(" ", "\n")
        if pair.is_moved_by_truncation:
            text += f"\n({_finished_cell(pair).split()[0]})"
        axes.text(column, row, text, color=ink, ha="center", va="center")
    labels = [_label(name) for name in names]
    rated = [f"{_label(entry.agent)} ({round(entry.rating):+})" for entry in result.ratings]
    axes.set_xticks(range(len(names)), labels, rotation=30, ha="right", parse_math=False)
    axes.set_yticks(range(len(names)), rated, parse_math=False)
    axes.set_facecolor("0.85")
    figure.suptitle(f"{result.pairs[0].table}\n{_caption(result)}", fontsize="medium", wrap=True)
    if _is_moved(result):
        figure.supxlabel(f"{_STARRED}. In brackets: among finished games.", fontsize="small")
    picture = io.BytesIO()
    figure.savefig(picture, format=image_format, dpi=110)
    return picture.getvalue()


def _label(name: str) -> str:
    """The end of a long path says most."""
    text = printable(name)
    return text if len(text) <= _MAX_LABEL_LETTERS else f"…{text[1 - _MAX_LABEL_LETTERS :]}"
