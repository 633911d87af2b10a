"""The rules of the games, and nothing else. Each game is one folder that exports a `Game`."""

from importlib import import_module
from typing import TYPE_CHECKING

from vandtia_env.errors import OptionError, unknown

if TYPE_CHECKING:
    from vandtia_env.games.game import Game

NAMES = ("vandtia", "vandatta")


def find_game(name: "str | Game") -> "Game":
    """The game of this name, however it is spelt: `vandtia`, `Vändtia`, `vandtia_v0`."""
    # Imported here, so that listing NAMES costs neither pydantic nor Numba.
    from vandtia_env.games.game import Game
    from vandtia_env.schema import plain_name

    if isinstance(name, Game):
        return name
    folder = plain_name(name).removesuffix("_v0")
    if folder not in NAMES:
        raise OptionError(unknown("game", name, NAMES))
    game: Game = import_module(f"{__name__}.{folder}").GAME
    return game
