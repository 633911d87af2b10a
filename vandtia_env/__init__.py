"""Reinforcement-learning environments for the Swedish card games Vändtia and Vändåtta.

Importing the package registers the Gymnasium ids. The rest is loaded when it is first used.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import gymnasium

from vandtia_env.games import NAMES

if TYPE_CHECKING:
    from vandtia_env import vandatta_v0, vandtia_v0
    from vandtia_env.agents.loading import load_agent
    from vandtia_env.arena.evaluation import evaluate

__version__ = "0.1.0"
__all__ = ["__version__", "evaluate", "load_agent", "vandatta_v0", "vandtia_v0"]

_HOMES = {"load_agent": "agents.loading", "evaluate": "arena.evaluation"}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    if name in __all__:
        return import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


for _game in NAMES:
    gymnasium.register(
        f"vandtia_env/{_game.capitalize()}-v0",
        entry_point="vandtia_env.envs.seat:SeatEnv",
        kwargs={"game": _game},
    )
