"""Reinforcement-learning environments for the Swedish card games Vändtia and Vändåtta.

Importing the package registers the Gymnasium and PettingZoo ids. The rest is loaded on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from vandtia_env.engine.registry import NAMES, VERSIONS
from vandtia_env.registration import register_game, register_ids

if TYPE_CHECKING:
    from vandtia_env import vandatta_v0, vandatta_v1, vandtia_v0, vandtia_v1
    from vandtia_env.agents.loading import load_agent
    from vandtia_env.arena.collecting import collect
    from vandtia_env.arena.evaluation import evaluate
    from vandtia_env.arena.tournaments import tournament
    from vandtia_env.engine.determinization import imagine
    from vandtia_env.learning.exploit import exploit as exploit

__version__ = "0.1.0"
__all__ = [
    "__version__",
    "collect",
    "evaluate",
    "imagine",
    "load_agent",
    "register_game",
    "tournament",
    "vandatta_v0",
    "vandatta_v1",
    "vandtia_v0",
    "vandtia_v1",
]

_HOMES = {
    "load_agent": "agents.loading",
    "collect": "arena.collecting",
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


for _name in NAMES:
    for _version in VERSIONS:
        register_ids(_name, _version)
