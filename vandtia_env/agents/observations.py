"""The checks between what a caller gives to `act` and the arrays that an agent reads."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vandtia_env.engine.game import Game
from vandtia_env.engine.history import WIDTH
from vandtia_env.engine.jit import kernel
from vandtia_env.errors import AgentError, brief
from vandtia_env.support.arrays import Int8s, Int16s, Int64s, Rows

_NUMERIC = "biuf"


def read_observations(
    given: Any, version_of: Callable[[Any, Any], Game], agent: str
) -> tuple[Int8s, Int8s, bool]:
    """Observations and masks as an environment gives them, and whether there was a single one."""
    numbers, mask = _array(given, "observation"), _array(given, "action_mask")
    if numbers is None or mask is None:
        raise AgentError(
            "act takes a dict with the arrays 'observation' and 'action_mask', "
            f"or a batch's result, not {brief(given)}"
        )
    if is_single := numbers.ndim == 1:
        numbers, mask = numbers[None], mask[None]
    game = version_of(numbers, mask)
    observations, masks = _as_int8(numbers), _as_int8(mask)
    row = _first_bad_row(observations, game.layout.high, masks)
    if row >= 0:
        where = "" if is_single else f" in row {row}"
        raise AgentError(f"{agent} was given{where} {_fault(game, numbers[row], mask[row])}")
    return observations, masks, is_single


def running_rows(given: Any) -> Rows | None:
    """Of a batch's result in which some games have ended and stay so: the rows of the others."""
    if not hasattr(given, "terminated"):
        return None
    ended = np.flatnonzero(given.terminated | given.truncated)
    stopped = ended[~given.action_mask[ended].any(axis=1)]
    return np.delete(np.arange(len(given.action_mask)), stopped) if len(stopped) else None


def take_rows(given: Any, rows: Rows) -> dict[str, NDArray[Any]]:
    arrays = {key: _array(given, key) for key in ("observation", "action_mask", "history")}
    return {key: array[rows] for key, array in arrays.items() if array is not None}


def read_history(given: Any, rows: int, length: int, agent: str) -> Int16s:
    """The last `length` events of each game."""
    events = _array(given, "history")
    if events is not None and events.ndim == 2:
        events = events[None]
    if events is None or events.shape[::2] != (rows, WIDTH) or events.shape[1] < length:
        found = "none" if events is None else f"one of shape {events.shape}"
        raise AgentError(
            f"{agent} reads a history of {length} events, but was given {found}; "
            f"make the environment with history={length}"
        )
    if not ((events >= 0) & (events < 2**15)).all() or (events % 1).any():
        raise AgentError(f"{agent} was given a history that is not the environment's whole numbers")
    return np.ascontiguousarray(events[:, -length:], np.int16)


def read_episodes(given: Any, rows: int, agent: str) -> Int64s:
    episodes = _array(given, "episode")
    if episodes is None or episodes.size != rows or episodes.dtype.kind not in "iu":
        raise AgentError(
            f"{agent} remembers, so each observation needs an 'episode': "
            "an integer that stands for one seat of one game"
        )
    return episodes.astype(np.int64).ravel()


def _array(given: Any, key: str) -> NDArray[Any] | None:
    """None if there is no array of numbers by that name."""
    is_mapping = type(given) is dict or isinstance(given, Mapping)
    try:
        array = np.asarray(given.get(key) if is_mapping else getattr(given, key, None))
    except (TypeError, ValueError):
        return None
    return array if array.dtype.kind in _NUMERIC else None


def _as_int8(numbers: NDArray[Any]) -> Int8s:
    """A number that the cast would change becomes -1, which no column allows."""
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


@kernel()
def _first_bad_row(observations: Int8s, high: Int8s, masks: Int8s) -> int:
    for row in range(len(masks)):
        numbers, mask = observations[row], masks[row]
        beyond = flags = np.uint8(0)
        for i in range(len(high)):
            beyond = np.uint8(beyond | (np.uint8(numbers[i]) > np.uint8(high[i])))
        for i in range(len(mask)):
            flags = np.uint8(flags | np.uint8(mask[i]))
        if beyond or flags != 1:
            return row
    return -1


def _fault(game: Game, numbers: NDArray[Any], mask: NDArray[Any]) -> str:
    whole = _as_int8(numbers)
    for column in np.flatnonzero((whole < 0) | (whole > game.layout.high)):
        field = game.layout.columns[column]
        return (
            f"an impossible observation: {field.name} (column {column}) is {numbers[column]:g}, "
            f"not a whole number from 0 to {field.high}. It reads the environment's own numbers, "
            "neither scaled nor normalised"
        )
    for action in np.flatnonzero((mask != 0) & (mask != 1)):
        return f"an action mask with {mask[action]:g} at action {action}, where 0 or 1 belongs"
    return "an action mask with no legal move: the game is over, or it is another player's turn"
