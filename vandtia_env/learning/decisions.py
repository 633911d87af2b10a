"""Reading and checking files of decisions: those of `collect`, or any with the same arrays."""

import os
import tokenize
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import psutil
from numpy.typing import NDArray

from vandtia_env.agents.base import converted, made_for
from vandtia_env.agents.features import Features
from vandtia_env.arena.collecting import FORMAT_VERSION, METADATA
from vandtia_env.engine.game import Game, find_game
from vandtia_env.engine.state import Options
from vandtia_env.errors import InputError, brief
from vandtia_env.support.arrays import Floats, Int8s, Int64s, Tensors
from vandtia_env.support.files import MAX_JSON_VALUES, cause_of, parse_json
from vandtia_env.support.schema import refuse_newer

Data = str | os.PathLike[str] | Mapping[str, Any]
"""An `.npz` file, or its arrays."""

_NEEDED = ("observation", "action_mask", "action", "episode")
_REAL = ("reward", "value")
_READ = (*_NEEDED, *_REAL, "policy", METADATA)
_MEMORY_A_BYTE = 8
"""What checking and encoding take, for each byte of the arrays."""
_ROWS_FOR_TABLES = 64
_DAMAGE = (zipfile.BadZipFile, zlib.error, tokenize.TokenError, EOFError)


class Examples(NamedTuple):
    """Decisions as a network meets them, with the moves as the features' actions."""

    features: Int8s
    masks: Int8s
    actions: Int64s
    policy: Floats
    """The teacher's, or else all on the move that was made."""
    values: Floats
    """The teacher's, or else the reward, or else NaN."""
    games: Int64s
    """A number for each row's game, or for its episode if the data does not tell."""


@dataclass(frozen=True, eq=False)
class Decisions:
    """One file's."""

    source: str
    game: Game
    arrays: Tensors

    def examples(self, game: Game, features: bool) -> Examples:
        """For a network of this version of the game, or of a later one."""
        arrays = self.arrays
        with _blaming(self.source):
            own = Features(self.game, plain=not features or game is not self.game)
            encoded = own.encode(arrays["observation"], arrays["action_mask"])
            if game is not self.game:
                wider = converted(encoded.features, encoded.mask, self.game, game, self.source)
                encoded = Features(game, plain=not features).encode(*wider)
            actions = encoded.to_actions(arrays["action"])
        policy = np.zeros(encoded.mask.shape, np.float32)
        if "policy" in arrays:
            rows, moves = np.nonzero(arrays["policy"])
            policy[rows, encoded.actions[rows, moves]] = arrays["policy"][rows, moves]
        else:
            policy[np.arange(len(actions)), actions] = 1
        nothing = np.full(len(actions), np.nan, np.float32)
        value, reward = arrays.get("value", nothing), arrays.get("reward", nothing)
        values = np.where(np.isnan(value), reward, value)
        return Examples(encoded.features, encoded.mask, actions, policy, values, arrays["game"])

    def tables(self, game: Game) -> list[Options]:
        """Those that a spread of the observations show, as options of this or a later version."""
        observations, tables = self.arrays["observation"], []
        for seen in observations[:: max(1, len(observations) // _ROWS_FOR_TABLES)]:
            with suppress(InputError):
                if game.determinization:
                    options = game.determinization.options_of(self.game.layout.decode(seen))
                    tables.append(game.parse_options(options))
        return list(dict.fromkeys(tables)) or [game.parse_options({})]


def read_decisions(data: Data | Sequence[Data], game: str | Game | None) -> list[Decisions]:
    """They are all of one game, though perhaps not of one version."""
    parts: list[Any] = list(data) if isinstance(data, list | tuple) else [data]
    if not parts or not all(isinstance(part, str | os.PathLike | Mapping) for part in parts):
        raise InputError(
            f"the data is an .npz file or a dict of arrays, or a list of those, not {brief(data)}"
        )
    wanted, found, room = find_game(game) if game else None, [], psutil.virtual_memory().total
    for number, part in enumerate(parts, 1):
        unnamed = f"part {number} of the data" if len(parts) > 1 else "the data"
        with _blaming(source := unnamed if isinstance(part, Mapping) else str(part)):
            if isinstance(part, Mapping):
                arrays = {name: np.asarray(part[name]) for name in _READ if name in part}
            else:
                arrays = _read_file(Path(os.path.expanduser(part)), room)
            found.append(Decisions(source, *_checked(arrays, wanted)))
        wanted = wanted or found[0].game
        room -= _MEMORY_A_BYTE * sum(array.nbytes for array in arrays.values())
    return found


def joined(parts: Sequence[Examples]) -> Examples:
    """No two parts share a game."""
    numbered, count = [], 0
    for part in parts:
        distinct, games = np.unique(part.games, return_inverse=True)
        numbered.append(part._replace(games=count + games))
        count += len(distinct)
    return Examples._make(map(np.concatenate, zip(*numbered, strict=True)))


@contextmanager
def _blaming(source: str) -> Iterator[None]:
    try:
        yield
    except InputError as fault:
        raise InputError(f"{source}: {fault}") from None


def _read_file(path: Path, room: int) -> Tensors:
    """Nothing is unpickled."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = {m.filename.removesuffix(".npy"): m for m in archive.infolist()}
            wanted = {name: members[name] for name in _READ if name in members}
            size = sum(member.file_size for member in wanted.values())
            if size * _MEMORY_A_BYTE > room:
                raise InputError(f"its {size / 2**30:.1f} GiB of arrays need more memory than this")
            return {name: _read_array(archive, name, member) for name, member in wanted.items()}
    except OSError as fault:
        raise InputError(cause_of(fault)) from None
    except (*_DAMAGE, RuntimeError, UnicodeError):
        raise InputError("it is cut off, damaged or not an .npz file") from None


def _read_array(archive: zipfile.ZipFile, name: str, member: zipfile.ZipInfo) -> NDArray[Any]:
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        # `zipfile` unpacks the other kinds without a limit, whatever size they state.
        raise InputError(f"{name} is compressed with something other than NumPy's deflate")
    try:
        with archive.open(member) as file:
            array = np.lib.format.read_array(file, allow_pickle=False)
            if file.read(1):
                raise ValueError("it holds more than its header says")
            return array
    except (ValueError, TypeError, SyntaxError, OverflowError, MemoryError) as fault:
        raise InputError(f"{name} is damaged, or holds Python objects ({fault})") from None


def _checked(arrays: Tensors, wanted: Game | None) -> tuple[Game, Tensors]:
    """All but the observations, the masks and the actions' legality, which encoding checks."""
    about = _read_metadata(arrays[METADATA]) if METADATA in arrays else {}
    if missing := [name for name in _NEEDED if name not in arrays]:
        raise InputError(f"the array {missing[0]} is missing; {', '.join(_NEEDED)} are needed")
    observations, masks = arrays["observation"], arrays["action_mask"]
    if observations.ndim != 2 or not len(observations):
        raise InputError(
            f"observation should have a row a decision, not shape {observations.shape}"
        )
    columns = [name for name in ("action", "episode", *_REAL) if name in arrays]
    checked = {name: _column(name, arrays[name], len(observations)) for name in columns}
    name, width = str(about.get("game", "")), observations.shape[1]
    game = made_for(width, name, about.get("layout"), wanted)
    checked |= {"observation": game.layout.checked(observations, InputError), "action_mask": masks}
    if "policy" in arrays:
        checked["policy"] = _policy(arrays["policy"], masks)
    players = about.get("players")
    seats = players if type(players) is int and 0 < players < 2**8 else 1
    return game, checked | {"game": checked.pop("episode") // seats}


def _policy(given: NDArray[Any], masks: NDArray[Any]) -> Floats:
    """Counts of visits will do, since each row is scaled to sum to 1."""
    if given.dtype.kind not in "biuf" or given.ndim != 2 or given.shape != masks.shape:
        raise InputError(
            f"policy should be numbers of action_mask's shape, {masks.shape}, "
            f"not {given.dtype} {given.shape}"
        )
    with np.errstate(all="ignore"):
        shares = given.astype(np.float32)
        totals = shares.sum(axis=1)
    is_wrong = ((shares < 0) | ((shares > 0) & (masks == 0))).any(axis=1)
    for row in np.flatnonzero(is_wrong | ~np.isfinite(totals) | (totals == 0)):
        raise InputError(f"row {row}: policy should be probabilities of the legal moves")
    return np.divide(shares, totals[:, None], out=shares)


def _read_metadata(array: NDArray[Any]) -> dict[str, Any]:
    is_text = array.dtype.kind == "U"
    about = parse_json(str(array), InputError, METADATA, MAX_JSON_VALUES) if is_text else None
    if not isinstance(about, dict):
        raise InputError(f"{METADATA} should be the text of a JSON object")
    refuse_newer(about, FORMAT_VERSION, InputError, METADATA)
    return about


def _column(name: str, array: NDArray[Any], rows: int) -> NDArray[Any]:
    if array.dtype.kind not in "iuf" or array.shape not in ((rows,), (rows, 1)):
        raise InputError(f"{name} should be {rows:,} numbers, not {array.dtype} {array.shape}")
    with np.errstate(all="ignore"):
        column = array.ravel().astype(np.float32 if name in _REAL else np.int64)
    is_right = np.isfinite(column) if name in _REAL else column == array.ravel()
    if name == "value":  # An agent that has none gives NaN.
        is_right |= np.isnan(column)
    if not is_right.all():
        row = is_right.argmin()
        raise InputError(f"row {row}: {name} cannot be {array.flat[row]}")
    return column
