"""A tournament as text, as CSV and as a picture."""

import csv
import io
from typing import TYPE_CHECKING

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Column, Table

from vandtia_env.errors import OptionError, printable, unknown
from vandtia_env.extras import require

if TYPE_CHECKING:
    from vandtia_env.arena.tournaments import Tournament

IMAGE_FORMATS = ("png", "svg", "pdf")

_MAX_LABEL_LETTERS = 28
_UNDERLINED = box.Box("    \n    \n -  \n    \n    \n    \n    \n    \n", ascii=True)


def as_text(result: "Tournament") -> str:
    ratings = _table(Column("#", justify="right"), Column("Agent"), "Rating", "95% interval")
    places = [str(place) for place in range(1, len(result.ratings) + 1)]
    for place, entry in zip(places, result.ratings, strict=True):
        low, high = (f"{round(end):+}" for end in entry.ci95)
        cells = printable(entry.agent), f"{round(entry.rating):+}", f"{low} to {high}"
        ratings.add_row(place, *cells)

    names = [entry.agent for entry in result.ratings]
    pairs = _table(Column("#", justify="right"), Column("Agent"), *places)
    for place, name in zip(places, names, strict=True):
        row = ("" if other == name else _cell(result, name, other, " ") for other in names)
        pairs.add_row(place, printable(name), *row)

    seats = _table("Seat", "Wins", "95% interval")
    for seat in result.seats:
        seats.add_row(str(seat.seat), f"{seat.win_rate:.1%}", "{:.1%} to {:.1%}".format(*seat.ci95))

    heading = (
        f"{result.pairs[0].table}: {result.games:,} games on {result.deals:,} deals, "
        f"{result.truncated:,} truncated"
    )
    text = io.StringIO()
    console = Console(file=text, width=10_000, color_system=None, markup=False, emoji=False)
    for part in (heading, "", ratings, "", _caption(result), pairs, "", seats):
        console.print(part)
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines())


def _table(*columns: Column | str) -> Table:
    headers = (Column(c, justify="right") if isinstance(c, str) else c for c in columns)
    return Table(*headers, box=_UNDERLINED, show_edge=False, pad_edge=False)


def _caption(result: "Tournament") -> str:
    against = "the column" if result.players == 2 else "copies of the column"
    return f"Wins of the row against {against}, in % (even: {100 / result.players:.1f})"


def _cell(result: "Tournament", agent: str, against: str, gap: str) -> str:
    """The win rate, and the distance to the far end of its interval."""
    pair = result.result(agent, against)
    margin = max(abs(end - pair.win_rate) for end in pair.ci95)
    return f"{100 * pair.win_rate:.1f}{gap}±{100 * margin:.1f}"


def as_csv(result: "Tournament") -> str:
    """A row for each agent against each other one."""
    ratings, text = {entry.agent: entry for entry in result.ratings}, io.StringIO()
    table = csv.writer(text, lineterminator="\n")
    results = ["win_rate", "low", "high", "games", "truncated"]
    table.writerow(["agent", "against", *results, "rating", "rating_low", "rating_high"])
    for pair in result.pairs:
        rating = ratings[pair.agent]
        table.writerow(
            [_inert(pair.agent), _inert(pair.against)]
            + [round(share, 6) for share in (pair.win_rate, *pair.ci95)]
            + [pair.games, pair.truncated]
            + [round(points, 1) for points in (rating.rating, *rating.ci95)]
        )
    return text.getvalue()


def _inert(name: str) -> str:
    """A name that a spreadsheet will not run as a formula."""
    return "'" * name.lstrip().startswith(tuple("=+-@")) + printable(name)


def check_heat_map(image_format: str) -> None:
    if image_format not in IMAGE_FORMATS:
        raise OptionError(unknown("picture format", image_format, IMAGE_FORMATS))
    require("train", "matplotlib")


def heat_map(result: "Tournament", image_format: str) -> bytes:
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
        text = _cell(result, names[row], names[column], "\n")
        axes.text(column, row, text, color=ink, ha="center", va="center")
    labels = [_label(name) for name in names]
    rated = [f"{_label(entry.agent)} ({round(entry.rating):+})" for entry in result.ratings]
    axes.set_xticks(range(len(names)), labels, rotation=30, ha="right", parse_math=False)
    axes.set_yticks(range(len(names)), rated, parse_math=False)
    axes.set_facecolor("0.85")
    figure.suptitle(f"{result.pairs[0].table}\n{_caption(result)}", fontsize="medium", wrap=True)
    picture = io.BytesIO()
    figure.savefig(picture, format=image_format, dpi=110)
    return picture.getvalue()


def _label(name: str) -> str:
    """The end of a long path says most."""
    text = printable(name)
    return text if len(text) <= _MAX_LABEL_LETTERS else f"…{text[1 - _MAX_LABEL_LETTERS :]}"
