"""The games that are known, by name and version. Importing this costs no Numba and no pydantic."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from vandtia_env.errors import OptionError, brief, unknown
from vandtia_env.support.user_code import import_code, is_code_name

if TYPE_CHECKING:
    from vandtia_env.engine.game import Game

built_in: dict[str, Callable[[], Sequence["Game"]]] = {}
"""What loads the versions of each game of this package, which fills it in as it is imported."""

_added: dict[str, dict[int, "Game"]] = {}


def add(game: object) -> "Game":
    """Make a game from outside the package known. Adding its id again replaces it."""
    from vandtia_env.engine.game import Game

    if not isinstance(game, Game):
        raise OptionError(f"a Game is wanted, not {brief(game)}")
    if game.name not in built_in:
        _added.setdefault(game.name, {})[game.version] = game
    elif game not in versions_of(game.name):
        raise OptionError(f"{game.name} is a built-in game; give yours another name")
    return game


def game_names() -> list[str]:
    return [*built_in, *_added]


def default_game() -> str:
    return game_names()[0]


def versions_of(name: str) -> list["Game"]:
    """Every version of the game that has exactly this name, the oldest first."""
    if name in built_in:
        return list(built_in[name]())
    return [game for _, game in sorted(_added.get(name, {}).items())]


def all_games() -> Iterator["Game"]:
    return (game for name in game_names() for game in versions_of(name))


def imported(name: str) -> str:
    """The id of the game that `file.py:GAME` or `package.module:GAME` names; else `name` itself.

    It runs that code, so the name must come from the person who started the program.
    """
    return add(import_code(name)).id if is_code_name(name) else name


def find_game(name: "str | Game", options: Iterable[object] = ()) -> "Game":
    """The game that a user names, in any case, with or without accents, and perhaps with `_vN`.

    A name without a version is the oldest version that has all the `options`, given by name.
    It runs no code of a user's, so the name may come from a stored file or a request.
    """
    from vandtia_env.support.schema import plain_name

    if not isinstance(name, str) and hasattr(name, "rules"):
        return name
    spelt = plain_name(name)
    versions = versions_of(stem := re.sub(r"_v\d+$", "", spelt))
    if not versions:
        raise OptionError(_unknown_game(name))
    if spelt == stem:
        wanted = set(map(plain_name, options))
        return min(versions, key=lambda game: len(wanted - game.options.model_fields.keys()))
    by_id = {game.id: game for game in versions}
    if spelt not in by_id:
        raise OptionError(f"there is no {spelt}; {stem} has {' and '.join(by_id)}")
    return by_id[spelt]


def _unknown_game(name: object) -> str:
    if is_code_name(str(name)):
        return f"the game {brief(name)} names code, which only --game and a config's game may do"
    return f"{unknown('game', name, game_names())} (name one of your own as --game file.py:GAME)"
