"""What the games' `array_features` share. An array has a row for each game."""

from types import SimpleNamespace
from typing import Any

import numpy as np

from vandtia_env.engine.game import Game
from vandtia_env.engine.layout import Layout
from vandtia_env.engine.state import MAX_PLAYERS

Array = Any
"""A NumPy array, or what stands for one while a graph is traced."""

SEATS = np.arange(MAX_PLAYERS)


def table_fields(seen: Array, newest: Layout) -> SimpleNamespace:
    """Each of shape (games, width). Those that an older version lacks have their defaults."""
    if defaults := [column.default for column in newest.columns[seen.shape[1] :]]:
        seen = _followed_by(seen, np.array(defaults))
    return _named(seen, newest.table, newest.table_fields)


def seat_fields(seen: Array, layout: Layout, steps: Array = None) -> SimpleNamespace:
    """Each of shape (games, seats, width): of all seats, or of those that sit `steps` places on."""
    blocks = seen[:, layout.first_seat : layout.first_in_tail]
    blocks = blocks.reshape(-1, MAX_PLAYERS, layout.seat_width)
    chosen = blocks if steps is None else np.take_along_axis(blocks, steps, axis=1)
    return _named(chosen, layout.seat, layout.seat_fields)


def side_by_side(table: SimpleNamespace, names: tuple[str, ...]) -> Array:
    return np.concatenate([getattr(table, name) for name in names], axis=1)


def joined(game: Game, columns: dict[str, Array]) -> Array:
    """The rows of the game's features, from an array for each of their fields."""
    assert game.features
    layout = game.features.LAYOUT
    parts = [columns[field.name].reshape(-1, field.width) for field in layout.table_fields]
    return np.concatenate(parts, axis=1)


def total(values: Array) -> Array:
    return values.sum(axis=-1, keepdims=True)


def first(flags: Array) -> Array:
    """The index of the first that is set, or 0."""
    return flags.argmax(axis=-1, keepdims=True)


def neighbours(players: Array, is_reversed: Array) -> Array:
    """`observations.neighbour` for each place, in the order of play."""
    is_other = (SEATS > 0) & (players > SEATS)
    turns = np.where(is_other & (SEATS > 1), np.where(SEATS == 2, players, SEATS) - 1, SEATS)
    return np.where(is_other & (is_reversed > 0), players - turns, turns)


def unchanged(actions: Array, moves: int) -> Array:
    """`actions`, for the first moves, followed by the rest of the `moves` as they are."""
    return _followed_by(actions, np.arange(actions.shape[1], moves))


def _named(values: Array, starts: Any, fields: Any) -> SimpleNamespace:
    columns = {field.name: getattr(starts, field.name) + np.arange(field.width) for field in fields}
    return SimpleNamespace(**{name: values[..., at] for name, at in columns.items()})


def _followed_by(rows: Array, constants: Array) -> Array:
    return np.concatenate([rows, 0 * rows[:, :1] + constants], axis=1)
