"""Reading and checking a file of decisions: one of `collect`'s, or any with the same arrays."""

import os
import tokenize
import zipfile
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from numpy.typing import NDArray

from vandtia_env.agents.base import made_for
from vandtia_env.agents.features import Encoded, Features
from vandtia_env.arena.collecting import FORMAT_VERSION, METADATA
from vandtia_env.engine.game import Game, find_game
from vandtia_env.engine.state import Options
from vandtia_env.errors import InputError, brief
from vandtia_env.support.arrays import Floats, Int64s, Tensors
from vandtia_env.support.files import MAX_JSON_VALUES, cause_of, parse_json
from vandtia_env.support.schema import refuse_newer

Data = str | os.PathLike[str] | Mapping[str, Any]
"""An `.npz` file, or its arrays."""

_NEEDED = ("observation", "action_mask", "action", "episode")
_READ = (*_NEEDED, "reward", METADATA)
_MEMORY_A_BYTE = 8
"""What checking and encoding take, for each byte of the arrays."""
_ROWS_FOR_TABLES = 64
_DAMAGE = (zipfile.BadZipFile, zlib.error, tokenize.TokenError, EOFError)


@dataclass(frozen=True, eq=False)
class Decisions:
    game: Game
    features: bool
    tables: list[Options]
    encoded: Encoded
    actions: Int64s
    """Among the encoded actions."""
    games: Int64s
    """For each row, a number for its game, or for its episode if the data does not tell."""
    rewards: Floats | None


def read_decisions(data: Data, game: str | Game | None, features: bool) -> Decisions:
    if not isinstance(data, str | os.PathLike | Mapping):
        raise InputError(f"the data is an .npz file or a dict of arrays, not {brief(data)}")
    try:
        if isinstance(data, Mapping):
            arrays = {name: np.asarray(data[name]) for name in _READ if name in data}
        else:
            arrays = _read_file(Path(os.path.expanduser(data)))
        return _checked(arrays, game, features)
    except InputError as fault:
        raise InputError(f"{'the data' if isinstance(data, Mapping) else data}: {fault}") from None


def _read_file(path: Path) -> Tensors:
    """Nothing is unpickled."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = {m.filename.removesuffix(".npy"): m for m in archive.infolist()}
            wanted = {name: members[name] for name in _READ if name in members}
            size = sum(member.file_size for member in wanted.values())
            if size * _MEMORY_A_BYTE > psutil.virtual_memory().total:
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


def _checked(arrays: Tensors, wanted: str | Game | None, features: bool) -> Decisions:
    about = _read_metadata(arrays.pop(METADATA)) if METADATA in arrays else {}
    if missing := [name for name in _NEEDED if name not in arrays]:
        raise InputError(f"the array {missing[0]} is missing; {', '.join(_NEEDED)} are needed")
    observations, masks = arrays.pop("observation"), arrays.pop("action_mask")
    if observations.ndim != 2 or not len(observations):
        raise InputError(
            f"observation should have a row a decision, not shape {observations.shape}"
        )
    actions, episodes, *rewards = (_column(n, a, len(observations)) for n, a in arrays.items())
    name, width = str(about.get("game", "")), observations.shape[1]
    game = made_for(width, name, about.get("layout"), find_game(wanted) if wanted else None)
    features = features and game.features is not None
    encoded = Features(game, plain=not features).encode(observations, masks)
    players = about.get("players")
    return Decisions(
        game,
        features,
        _tables(game, observations),
        encoded,
        encoded.to_actions(actions),
        episodes // players if type(players) is int and 0 < players < 2**8 else episodes,
        rewards[0] if rewards else None,
    )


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
        column = array.ravel().astype(np.float32 if name == "reward" else np.int64)
    is_right = np.isfinite(column) if name == "reward" else column == array.ravel()
    if not is_right.all():
        row = is_right.argmin()
        raise InputError(f"row {row}: {name} cannot be {array.flat[row]}")
    return column


def _tables(game: Game, observations: NDArray[Any]) -> list[Options]:
    """Those that a spread of the observations show."""
    tables: dict[Options, None] = {}
    for seen in observations[:: max(1, len(observations) // _ROWS_FOR_TABLES)]:
        with suppress(InputError):
            if game.determinization:
                options = game.determinization.options_of(game.layout.decode(seen))
                tables[game.parse_options(options)] = None
    return list(tables) or [game.parse_options({})]
