"""Reinforcement-learning environments for the Swedish card games Vändtia and Vändåtta.

Importing the package registers the Gymnasium and PettingZoo ids. The rest is loaded on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import gymnasium
import pettingzoo

from vandtia_env.engine.registry import NAMES

if TYPE_CHECKING:
    from vandtia_env import vandatta_v0, vandtia_v0
    from vandtia_env.agents.loading import load_agent
    from vandtia_env.arena.evaluation import evaluate
    from vandtia_env.arena.tournaments import tournament
    from vandtia_env.engine.determinization import imagine
    from vandtia_env.learning.exploit import exploit as exploit

__version__ = "0.1.0"
__all__ = [
    "__version__",
    "evaluate",
    "imagine",
    "load_agent",
    "tournament",
    "vandatta_v0",
    "vandtia_v0",
]

_HOMES = {
    "load_agent": "agents.loading",
    "evaluate": "arena.evaluation",
    "imagine": "engine.determinization",
    "tournament": "arena.tournaments",
    "exploit": "learning.exploit",  # It needs torch, so `import *` leaves it out.
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    if name in __all__:
        return import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def _register(game: str) -> None:
    name = f"{__name__}/{game.capitalize()}-v0"
    gymnasium.register(
        name,
        entry_point=f"{__name__}.envs.seat:SeatEnv",
        vector_entry_point=f"{__name__}.envs.vector:SeatVectorEnv",
        kwargs={"game": game},
    )
    if hasattr(pettingzoo, "register"):  # Older versions have no registry.
        pettingzoo.register("aec", name, f"{__name__}.{game}_v0:env")
        pettingzoo.register("parallel", name, f"{__name__}.{game}_v0:parallel_env")


for _game in NAMES:
    _register(_game)
