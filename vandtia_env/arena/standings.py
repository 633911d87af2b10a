"""What a tournament found: as data, as text, as CSV and as a picture."""

import csv
import io
from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from rich.table import Column, Table

from vandtia_env.arena.evaluation import Evaluation
from vandtia_env.arena.statistics import Interval
from vandtia_env.engine.state import Aim
from vandtia_env.errors import OptionError, brief, printable, unknown
from vandtia_env.support.extras import require
from vandtia_env.support.tables import as_text, text_table

_IMAGE_FORMATS = ("png", "svg", "pdf")

_MAX_LABEL_LETTERS = 28
_STARRED = "* Truncated games are part of this figure"


class _Figure(NamedTuple):
    """What the pairs are compared by."""

    name: str
    of: Callable[[Evaluation], tuple[Any, Any]]
    """Gives a value and its interval."""
    is_share: bool = True


_FIGURES: dict[Aim, _Figure] = {
    "win": _Figure("Wins", attrgetter("win_rate", "ci95")),
    "not_last": _Figure("Last places", attrgetter("last_rate", "last_ci95")),
    "reward": _Figure("Mean reward", attrgetter("mean_reward", "reward_ci95"), is_share=False),
}


@dataclass(frozen=True)
class Rating:
    agent: str
    rating: float
    ci95: tuple[float, float]
    games: int
    """Those that the rating rests on: all of the agent's matches, on either side."""
    truncated: int


@dataclass(frozen=True)
class SeatResult:
    seat: int
    win_rate: float
    ci95: tuple[float, float]
    finished_win_rate: float | None
    """Among the games that were not truncated, if there are any."""
    mean_reward: float
    reward_ci95: tuple[float, float]


@dataclass(frozen=True)
class Tournament:
    game: str
    players: int
    rules: dict[str, Any]
    seed: int
    games: int
    deals: int
    truncated: int
    ratings: tuple[Rating, ...]
    """The highest first."""
    pairs: tuple[Evaluation, ...]
    """Each agent against copies of each other one, in the order of `ratings`."""
    seats: tuple[SeatResult, ...]

    def result(self, agent: str, against: str) -> Evaluation:
        for pair in self.pairs:
            if (pair.agent, pair.against) == (agent, against):
                return pair
        raise OptionError(f"{brief(agent)} did not play {brief(against)} in this tournament")

    def __str__(self) -> str:
        heading = (
            f"{self.pairs[0].table}: {self.games:,} games on {self.deals:,} deals, "
            f"{self.truncated:,} truncated"
        )
        parts: list[Table | str] = [heading, "", _ratings(self), *_rests_on_truncated(self), ""]
        parts += [_caption(self), _pairs(self, _cell)]
        if not any(map(_is_starred, self.pairs)):
            parts += [""]
        elif self.pairs[0].aim == "win":
            parts += ["", f"{_STARRED}. Among finished games:", _pairs(self, _finished_cell), ""]
        else:
            parts += [_STARRED, ""]
        return as_text(*parts, _seats(self))

    def to_csv(self) -> str:
        """A row for each agent against each other one."""
        ratings, rows = {entry.agent: entry for entry in self.ratings}, []
        for pair in self.pairs:
            rating, finished = ratings[pair.agent], (pair.finished_win_rate, pair.finished_ci95)
            rows.append(
                {"agent": _inert(pair.agent), "against": _inert(pair.against)}
                | _columns("win_rate low high", pair.win_rate, pair.ci95)
                | {"games": pair.games, "truncated": pair.truncated}
                | _columns("rating rating_low rating_high", rating.rating, rating.ci95, digits=1)
                | _columns("finished_win_rate finished_low finished_high", *finished)
                | {"rating_games": rating.games, "rating_truncated": rating.truncated}
                | _columns("mean_reward reward_low reward_high", pair.mean_reward, pair.reward_ci95)
                | _columns("last_rate last_low last_high", pair.last_rate, pair.last_ci95)
            )
        text = io.StringIO()
        table = csv.DictWriter(text, rows[0], lineterminator="\n")
        table.writeheader()
        table.writerows(rows)
        return text.getvalue()

    def heat_map(self, image_format: str = "png") -> bytes:
        """A picture of the pairs' results, as png, svg or pdf. It needs matplotlib."""
        check_heat_map(image_format)
        picture = io.BytesIO()
        _heat_map(self).savefig(picture, format=image_format, dpi=110)
        return picture.getvalue()


def check_heat_map(image_format: str) -> None:
    if image_format not in _IMAGE_FORMATS:
        raise OptionError(unknown("picture format", image_format, _IMAGE_FORMATS))
    require("train", "matplotlib")


def _ratings(result: Tournament) -> Table:
    is_cut = bool(result.truncated)
    columns = "Rating", "95% interval", *["Truncated"] * is_cut
    ratings = text_table(Column("#", justify="right"), Column("Agent"), *columns)
    for place, entry in enumerate(result.ratings, 1):
        low, high = (f"{round(end):+}" for end in entry.ci95)
        cells = printable(entry.agent), f"{round(entry.rating):+}", f"{low} to {high}"
        ratings.add_row(str(place), *cells, *[f"{entry.truncated:,} of {entry.games:,}"] * is_cut)
    return ratings


def _rests_on_truncated(result: Tournament) -> list[str]:
    share = result.truncated / result.games
    amount = f"{share:.1%}" if share >= 0.001 else "under 0.1%"
    note = f"The ratings rest in part on truncated games ({amount}), where those still in are even"
    return [note] if share else []


def _seats(result: Tournament) -> Table:
    has_reward = result.pairs[0].aim != "win"
    is_moved = any(pair.is_moved_by_truncation for pair in result.pairs)
    columns = ["Mean reward", "95% interval"] * has_reward + ["Wins", "95% interval"]
    seats = text_table("Seat", *columns, *["Of finished games"] * is_moved)
    for seat in result.seats:
        reward = [f"{seat.mean_reward:+.3f}", "{:+.3f} to {:+.3f}".format(*seat.reward_ci95)]
        shares = [f"{seat.win_rate:.1%}", "{:.1%} to {:.1%}".format(*seat.ci95)]
        finished = "none" if seat.finished_win_rate is None else f"{seat.finished_win_rate:.1%}"
        seats.add_row(str(seat.seat), *reward * has_reward, *shares, *[finished] * is_moved)
    return seats


def _caption(result: Tournament) -> str:
    figure = _FIGURES[result.pairs[0].aim]
    against = "the column" if result.players == 2 else "copies of the column"
    even = f", in % (even: {100 / result.players:.1f})" if figure.is_share else " (even: 0)"
    return f"{figure.name} of the row against {against}{even}"


def _is_starred(pair: Evaluation) -> bool:
    return pair.is_moved_by_truncation if pair.aim == "win" else bool(pair.truncated)


def _pairs(result: Tournament, cell: Callable[[Evaluation], str]) -> Table:
    names = [entry.agent for entry in result.ratings]
    places = [str(place) for place in range(1, len(names) + 1)]
    pairs = text_table(Column("#", justify="right"), Column("Agent"), *places)
    for place, name in zip(places, names, strict=True):
        row = ("" if other == name else cell(result.result(name, other)) for other in names)
        pairs.add_row(place, printable(name), *row)
    return pairs


def _cell(pair: Evaluation) -> str:
    figure = _FIGURES[pair.aim]
    return _with_margin(*figure.of(pair), figure.is_share, "*" * _is_starred(pair))


def _finished_cell(pair: Evaluation) -> str:
    if pair.finished_win_rate is None or pair.finished_ci95 is None:
        return "none"
    return _with_margin(pair.finished_win_rate, pair.finished_ci95)


def _with_margin(value: float, interval: Interval, is_share: bool = True, mark: str = "") -> str:
    """A value, and the distance to the far end of its interval."""
    margin = max(abs(end - value) for end in interval)
    if is_share:
        return f"{100 * value:.1f}{mark} ±{100 * margin:.1f}"
    return f"{value:+.3f}{mark} ±{margin:.3f}"


def _columns(names: str, value: float | None, ends: Interval | None, digits: int = 6) -> Any:
    numbers = (number and round(number, digits) for number in (value, *(ends or (None, None))))
    return dict(zip(names.split(), numbers, strict=True))


def _inert(name: str) -> str:
    """A name that a spreadsheet will not run as a formula."""
    return "'" * name.lstrip().startswith(tuple("=+-@")) + printable(name)


def _heat_map(result: Tournament) -> Any:
    from matplotlib.colors import CenteredNorm
    from matplotlib.figure import Figure

    names, aim = [entry.agent for entry in result.ratings], result.pairs[0].aim
    shown, values = _FIGURES[aim], np.full((len(names), len(names)), np.nan)
    for pair in result.pairs:
        value, _ = shown.of(pair)
        values[names.index(pair.agent), names.index(pair.against)] = value
    values *= 100 if shown.is_share else 1

    side = max(4, 0.8 * len(names))
    figure = Figure(figsize=(side + 3, side + 1.5), layout="constrained")
    axes, colours = figure.subplots(), CenteredNorm(shown.is_share * 100 / result.players)
    image = axes.imshow(values, cmap="RdBu_r" if aim == "not_last" else "RdBu", norm=colours)
    scale = figure.colorbar(image, shrink=0.8, label=shown.name + ", %" * shown.is_share).ax
    if shown.is_share:
        scale.set_ylim(max(0, scale.get_ylim()[0]), min(100, scale.get_ylim()[1]))
    for row, column in np.argwhere(~np.isnan(values)):
        ink = "white" if abs(colours(values[row, column]) - 0.5) > 0.3 else "black"
        pair = result.result(names[row], names[column])
        text = _cell(pair).replace(" ", "\n")
        if aim == "win" and _is_starred(pair):
            text += f"\n({_finished_cell(pair).split()[0]})"
        axes.text(column, row, text, color=ink, ha="center", va="center")
    labels = [_label(name) for name in names]
    rated = [f"{_label(entry.agent)} ({round(entry.rating):+})" for entry in result.ratings]
    axes.set_xticks(range(len(names)), labels, rotation=30, ha="right", parse_math=False)
    axes.set_yticks(range(len(names)), rated, parse_math=False)
    axes.set_facecolor("0.85")
    figure.suptitle(f"{result.pairs[0].table}\n{_caption(result)}", fontsize="medium", wrap=True)
    notes = _rests_on_truncated(result)
    if any(map(_is_starred, result.pairs)):
        notes.append(_STARRED + ". In brackets: among finished games" * (aim == "win"))
    figure.supxlabel("\n".join(notes), fontsize="small")
    return figure


def _label(name: str) -> str:
    """The end of a long path says most."""
    text = printable(name)
    return text if len(text) <= _MAX_LABEL_LETTERS else f"…{text[1 - _MAX_LABEL_LETTERS :]}"
