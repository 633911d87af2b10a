"""Reinforcement-learning environments for the Swedish card games Vändtia and Vändåtta.

Importing the package registers the Gymnasium and PettingZoo ids. The rest is loaded on first use.
"""

from importlib import import_module
from itertools import chain
from typing import TYPE_CHECKING, Any

from vandtia_env.engine.registry import NAMES, VERSIONS
from vandtia_env.registration import register_game, register_ids

if TYPE_CHECKING:
    from vandtia_env import vandatta_v0, vandatta_v1, vandtia_v0, vandtia_v1
    from vandtia_env.agents.base import Agent
    from vandtia_env.agents.checkpoint import Checkpoint
    from vandtia_env.agents.loading import load_agent
    from vandtia_env.agents.search import SearchAgent
    from vandtia_env.arena.collecting import collect
    from vandtia_env.arena.evaluation import Evaluation, evaluate
    from vandtia_env.arena.tournaments import tournament
    from vandtia_env.engine.determinization import imagine
    from vandtia_env.envs.aec import CardEnv
    from vandtia_env.envs.batch import Batch, BatchResult
    from vandtia_env.envs.masked import MaskInObservation
    from vandtia_env.envs.records import Record
    from vandtia_env.envs.replaying import Replay
    from vandtia_env.features import Features
    from vandtia_env.graphs.exporting import export
    from vandtia_env.learning.config import Config, load_config
    from vandtia_env.learning.exploit import exploit
    from vandtia_env.learning.imitation.fitting import imitate
    from vandtia_env.learning.plotting import plot
    from vandtia_env.learning.run import TrainingResult, train
    from vandtia_env.learning.runtime.run_folder import RunFolder

__version__ = "0.1.0"

_BASE = {
    "agents.base": ("Agent",),
    "agents.checkpoint": ("Checkpoint",),
    "agents.loading": ("load_agent",),
    "agents.search": ("SearchAgent",),
    "arena.collecting": ("collect",),
    "arena.evaluation": ("Evaluation", "evaluate"),
    "arena.tournaments": ("tournament",),
    "engine.determinization": ("imagine",),
    "envs.aec": ("CardEnv",),
    "envs.batch": ("Batch", "BatchResult"),
    "envs.masked": ("MaskInObservation",),
    "envs.records": ("Record",),
    "envs.replaying": ("Replay",),
    "features": ("Features",),
    "learning.config": ("Config", "load_config"),
}
_TRAINING = {  # These need the extra `train`, so `import *` leaves them out.
    "graphs.exporting": ("export",),
    "learning.exploit": ("exploit",),
    "learning.imitation.fitting": ("imitate",),
    "learning.plotting": ("plot",),
    "learning.run": ("TrainingResult", "train"),
    "learning.runtime.run_folder": ("RunFolder",),
}
_HOMES = {name: home for home, names in (_BASE | _TRAINING).items() for name in names}
_GAMES = [f"{name}_v{version}" for name in NAMES for version in VERSIONS]

if not TYPE_CHECKING:
    __all__ = ["__version__", "register_game", *_GAMES, *chain(*_BASE.values())]


def __getattr__(name: str) -> Any:
    if name in _GAMES:
        return import_module(f"{__name__}.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if _HOMES[name] in _TRAINING:
        import_module(f"{__name__}.extras").require_training()
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_GAMES, *chain(*_BASE.values())})


for _name in NAMES:
    for _version in VERSIONS:
        register_ids(_name, _version)
