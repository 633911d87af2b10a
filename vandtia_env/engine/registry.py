"""The games that are known, by name and version. Importing this costs no Numba and no pydantic."""

import re
from collections.abc import Iterable
from importlib import import_module
from typing import TYPE_CHECKING

from vandtia_env.errors import OptionError, unknown

if TYPE_CHECKING:
    from vandtia_env.engine.game import Game

NAMES = ("vandtia", "vandatta")
"""The games of this package. Each is a folder of `games/` that lists its `VERSIONS`."""
VERSIONS = (0, 1)

_added: dict[str, dict[int, "Game"]] = {}


def add(game: "Game") -> None:
    """Make a game from outside the package known. Adding its id again replaces it."""
    if game.name in NAMES:
        raise OptionError(f"{game.name} is a built-in game; give yours another name")
    _added.setdefault(game.name, {})[game.version] = game


def versions_of(name: str) -> list["Game"]:
    """Every version of the game that has exactly this name, the oldest first."""
    if name in NAMES:
        return list(import_module(f"vandtia_env.games.{name}").VERSIONS)
    return [game for _, game in sorted(_added.get(name, {}).items())]


def all_games() -> list["Game"]:
    return [game for name in (*NAMES, *_added) for game in versions_of(name)]


def find_game(name: "str | Game", options: Iterable[object] = ()) -> "Game":
    """The game that a user names, however it is spelt: `vandtia`, `Vändtia`, `vandtia_v1`.

    A name without a version is the oldest version that has all the `options`, given by name.
    """
    from vandtia_env.schema import plain_name

    if not isinstance(name, str) and hasattr(name, "rules"):
        return name
    spelt = plain_name(name)
    versions = versions_of(stem := re.sub(r"_v\d+$", "", spelt))
    if not versions:
        raise OptionError(unknown("game", name, [*NAMES, *_added]))
    if spelt == stem:
        wanted = set(map(plain_name, options))
        return min(versions, key=lambda game: len(wanted - game.options.model_fields.keys()))
    by_id = {game.id: game for game in versions}
    if spelt not in by_id:
        raise OptionError(f"there is no {spelt}; {stem} has {' and '.join(by_id)}")
    return by_id[spelt]
