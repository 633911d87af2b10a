"""The layout of an observation: named runs of int8 columns, for the table, then for each seat."""

from collections import namedtuple
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vandtia_env.engine.state import MAX_PLAYERS


class Field(NamedTuple):
    name: str
    width: int
    high: int
    """The largest value that a column can hold. The smallest is 0."""
    meaning: str
    steps: int = 0
    """A hint for networks: the lowest `steps` values differ in kind, not only in amount."""


class Layout:
    """Table fields, then one block of seat fields for each of eight seats, the observer's first."""

    def __init__(self, table: Sequence[Field], seat: Sequence[Field]) -> None:
        self.table_fields = tuple(table)
        self.seat_fields = tuple(seat)
        self.table: Any = _offsets(table)
        """Where each table field starts, by name. Compiled code reads these as constants."""
        self.seat: Any = _offsets(seat)
        """Where each seat field starts, counted from its seat's block."""
        self.first_seat = sum(field.width for field in table)
        self.seat_width = sum(field.width for field in seat)
        fields = self.table_fields + self.seat_fields * MAX_PLAYERS
        self.columns = tuple(field for field in fields for _ in range(field.width))
        """The field that each column belongs to."""
        self.size = len(self.columns)
        self.high = np.array([field.high for field in self.columns], np.int8)

    def decode(self, observation: NDArray[Any]) -> dict[str, Any]:
        """One observation by field name. `seats` lists the players, the observer first."""
        values = [int(value) for value in observation]
        table = _named(self.table_fields, values)
        starts = [self.first_seat + k * self.seat_width for k in range(table["players"])]
        return table | {"seats": [_named(self.seat_fields, values[at:]) for at in starts]}


def _starts(fields: Sequence[Field]) -> list[int]:
    return [sum(field.width for field in fields[:index]) for index in range(len(fields))]


def _offsets(fields: Sequence[Field]) -> Any:
    names = namedtuple("Offsets", [field.name for field in fields])  # type: ignore[misc]
    return names(*_starts(fields))


def _named(fields: Sequence[Field], values: list[int]) -> dict[str, Any]:
    return {
        field.name: values[at] if field.width == 1 else values[at : at + field.width]
        for field, at in zip(fields, _starts(fields), strict=True)
    }
