"""Giving a game its name, and its ids in Gymnasium and PettingZoo."""

import warnings
from functools import partial
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import gymnasium
import pettingzoo

from vandtia_env.engine import registry
from vandtia_env.errors import OptionError, brief

if TYPE_CHECKING:
    from vandtia_env.engine.game import Game


def register_game(game: "Game") -> None:
    """Add a game from outside the package. It can then be named wherever ours can."""
    if not isinstance(game, resolve_name("vandtia_env.engine.game:Game")):
        raise OptionError(f"register_game takes a Game, not {brief(game)}")
    registry.add(game)
    register_ids(game.name, game.version)


def register_ids(name: str, version: int) -> None:
    """Such as `vandtia_env/Vandtia-v0`. Nothing of the game is loaded before it is made."""
    public_id, game_id = f"vandtia_env/{name.capitalize()}-v{version}", f"{name}_v{version}"
    if public_id in gymnasium.registry:
        return
    # Our versions stand side by side, but Gymnasium calls all but the newest out of date.
    warnings.filterwarnings("ignore", f".*{public_id} is out of date", DeprecationWarning)
    gymnasium.register(
        public_id,
        entry_point="vandtia_env.envs.seat:SeatEnv",
        vector_entry_point="vandtia_env.envs.vector:SeatVectorEnv",
        kwargs={"game": game_id},
    )
    if hasattr(pettingzoo, "register"):  # Older versions have no registry.
        aec = partial(_make, "aec:CardEnv", game_id)
        parallel = partial(_make, "parallel:CardParallelEnv", game_id)
        is_ours = name in registry.NAMES
        pettingzoo.register("aec", public_id, f"vandtia_env.{game_id}:env" if is_ours else aec)
        pettingzoo.register("parallel", public_id, parallel)


def _make(home: str, game_id: str, /, **options: Any) -> Any:
    return resolve_name(f"vandtia_env.envs.{home}")(registry.find_game(game_id), **options)
