"""The layout of an observation: named runs of int8 columns, for the table, then for each seat."""

import hashlib
from collections import namedtuple
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vandtia_env.engine.state import MAX_PLAYERS
from vandtia_env.errors import OptionError


class Field(NamedTuple):
    name: str
    width: int
    high: int
    """The largest value that a column can hold. The smallest is 0."""
    meaning: str
    steps: int = 0
    """A hint for networks: the lowest `steps` values differ in kind, not only in amount."""
    default: int = 0
    """In a tail: what stands for the column in an observation of an older version."""


class Layout:
    """Table fields, then one block of seat fields for each of eight seats, the observer's first.

    A later version keeps those columns where they are, and adds table fields in a `tail`.
    """

    def __init__(
        self, table: Sequence[Field], seat: Sequence[Field] = (), tail: Sequence[Field] = ()
    ) -> None:
        self.table_fields = (*table, *tail)
        self.seat_fields = tuple(seat)
        self.tail_fields = tuple(tail)
        self.first_seat, self.seat_width = _width(table), _width(seat)
        self.first_in_tail = self.first_seat + MAX_PLAYERS * self.seat_width
        self.table: Any = _offsets(_starts(table) | _starts(tail, self.first_in_tail))
        """Where each table field starts, by name. Compiled code reads these as constants."""
        self.seat: Any = _offsets(_starts(seat))
        """Where each seat field starts, counted from its seat's block."""
        fields = (*table, *self.seat_fields * MAX_PLAYERS, *tail)
        self.columns = tuple(field for field in fields for _ in range(field.width))
        """The field that each column belongs to."""
        self.size = len(self.columns)
        self.high = np.array([field.high for field in self.columns], np.int8)
        shape = [(field.name, field.width, field.high) for field in fields]
        self.digest = hashlib.sha256(repr(shape).encode()).hexdigest()[:16]
        """It changes with any column's name, place or bound."""

    def extended(self, tail: Sequence[Field], highs: Mapping[str, int] | None = None) -> "Layout":
        """The next version, in which some table fields may have higher bounds."""
        head = self.table_fields[: len(self.table_fields) - len(self.tail_fields)]
        raised = [field._replace(high=(highs or {}).get(field.name, field.high)) for field in head]
        return Layout(raised, self.seat_fields, [*self.tail_fields, *tail])

    def decode(self, observation: ArrayLike) -> dict[str, Any]:
        """An observation by field name. `seats` lists the players, the observer first.

        One observation gives numbers and lists. A batch gives arrays with a leading axis.
        """
        values = np.asarray(observation)
        if values.shape[-1:] != (self.size,) or values.ndim > 2:
            raise OptionError(
                f"decode takes {self.size} numbers, or a row of them for each game, "
                f"not the shape {values.shape}"
            )
        values = values.astype(np.int64)
        table = _named(self.table_fields, self.table, values)
        players = min(np.max(table.get("players", MAX_PLAYERS), initial=0), MAX_PLAYERS)
        blocks = (values[..., self.first_seat + k * self.seat_width :] for k in range(players))
        return table | {"seats": [_named(self.seat_fields, self.seat, block) for block in blocks]}


def _width(fields: Sequence[Field]) -> int:
    return sum(field.width for field in fields)


def _starts(fields: Sequence[Field], first: int = 0) -> dict[str, int]:
    return {field.name: first + _width(fields[:k]) for k, field in enumerate(fields)}


def _offsets(starts: dict[str, int]) -> Any:
    return namedtuple("Offsets", starts)(**starts)


def _named(fields: Sequence[Field], starts: Sequence[int], values: NDArray[Any]) -> dict[str, Any]:
    parts = {
        field.name: values[..., at] if field.width == 1 else values[..., at : at + field.width]
        for field, at in zip(fields, starts, strict=True)
    }
    return parts if values.ndim > 1 else {name: part.tolist() for name, part in parts.items()}
