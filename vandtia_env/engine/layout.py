"""The layout of an observation: named runs of int8 columns, for the table, then for each seat."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vandtia_env.engine.jit import inlined, kernel
from vandtia_env.engine.state import MAX_PLAYERS
from vandtia_env.errors import InputError, OptionError, brief
from vandtia_env.support.arrays import Int8s

_INT8 = np.dtype(np.int8)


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
    is_trace: bool = False
    """Whether it only tells how play came here, and makes no other position for a search."""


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
        self.table: Any = _Offsets(_starts(table) | _starts(tail, self.first_in_tail))
        """Where each table field starts, by name. Compiled code reads these as constants."""
        self.seat: Any = _Offsets(_starts(seat))
        """Where each seat field starts, counted from its seat's block."""
        fields = (*table, *self.seat_fields * MAX_PLAYERS, *tail)
        self.columns = tuple(field for field in fields for _ in range(field.width))
        """The field that each column belongs to."""
        self.size = len(self.columns)
        self.high = np.array([field.high for field in self.columns], np.int8)
        self.traces = np.flatnonzero([field.is_trace for field in self.columns])
        shape = [(field.name, field.width, field.high) for field in fields]
        self.digest = hashlib.sha256(repr(shape).encode()).hexdigest()[:16]
        """It changes with any column's name, place or bound."""

    def extended(self, tail: Sequence[Field], highs: Mapping[str, int] | None = None) -> "Layout":
        """The next version, in which some table fields may have higher bounds."""
        head = self.table_fields[: len(self.table_fields) - len(self.tail_fields)]
        raised = [field._replace(high=(highs or {}).get(field.name, field.high)) for field in head]
        return Layout(raised, self.seat_fields, [*self.tail_fields, *tail])

    def checked(self, given: Any, error: Callable[[str], InputError]) -> Int8s:
        """One observation or a row each, of any numeric type, as compiled code can trust them."""
        numbers = as_numbers(given)
        if numbers is None or numbers.ndim > 2 or numbers.shape[-1:] != (self.size,):
            found = brief(given) if numbers is None else f"the shape {numbers.shape}"
            raise error(f"an observation is {self.size} numbers, not {found}")
        whole = as_int8(numbers)
        if (row := _first_beyond(rows := whole.reshape(-1, self.size), self.high)) < 0:
            return whole
        column = np.argmax((rows[row] < 0) | (rows[row] > self.high))
        field, where = self.columns[column], f"row {row}: " if numbers.ndim == 2 else ""
        raise error(
            f"{where}impossible observation: {field.name} (column {column}) is "
            f"{numbers.flat[row * self.size + column]:g}, not a whole number from 0 to "
            f"{field.high}. Give the environment's own numbers, neither scaled nor normalised"
        )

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


def as_numbers(given: Any) -> NDArray[Any] | None:
    """None for what is no array of real numbers."""
    try:
        array = np.asarray(given)
    except (TypeError, ValueError, OverflowError):
        return None
    return array if array.dtype.kind in "biuf" else None


def as_int8(numbers: NDArray[Any]) -> Int8s:
    """A number that the cast would change becomes negative, which no column allows."""
    if numbers.dtype is _INT8:
        return np.ascontiguousarray(numbers)
    if numbers.dtype.itemsize == 1:
        return np.ascontiguousarray(numbers).view(np.int8)
    exact = np.ascontiguousarray(numbers, np.float32 if numbers.dtype == np.float32 else np.float64)
    cast = np.empty(numbers.shape, np.int8)
    _narrow(exact.ravel(), cast.ravel())
    return cast


@kernel()
def _narrow(numbers: NDArray[Any], out: Int8s) -> None:
    for i in range(len(out)):
        within = numbers[i] if numbers[i] >= 0 else np.float32(-1)
        whole = np.int8(min(within, np.float32(127)))
        out[i] = whole if whole == numbers[i] else -1


@inlined
def is_within(row: Int8s, high: Int8s) -> bool:
    """Whether the row's first numbers lie from 0 to `high`. Testing them all is the fastest."""
    is_beyond = np.uint8(0)
    for i in range(len(high)):
        is_beyond = np.uint8(is_beyond | (np.uint8(row[i]) > np.uint8(high[i])))
    return not is_beyond


@kernel()
def _first_beyond(rows: Int8s, high: Int8s) -> int:
    for row in range(len(rows)):
        if not is_within(rows[row], high):
            return row
    return -1


def _width(fields: Sequence[Field]) -> int:
    return sum(field.width for field in fields)


def _starts(fields: Sequence[Field], first: int = 0) -> dict[str, int]:
    return {field.name: first + _width(fields[:k]) for k, field in enumerate(fields)}


class _Offsets(ModuleType):
    """A module, since Numba would write out all of a tuple wherever one of its numbers is used."""

    def __init__(self, starts: dict[str, int]) -> None:
        super().__init__("offsets")
        vars(self).update(starts, __starts__=starts)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Offsets, (self.__starts__,)


def _named(fields: Sequence[Field], starts: Any, values: NDArray[Any]) -> dict[str, Any]:
    parts = {}
    for field in fields:
        at = getattr(starts, field.name)
        parts[field.name] = (
            values[..., at] if field.width == 1 else values[..., at : at + field.width]
        )
    return parts if values.ndim > 1 else {name: part.tolist() for name, part in parts.items()}
