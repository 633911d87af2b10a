"""Reinforcement-learning environments for the Swedish card games Vändtia and Vändåtta.

Importing the package registers the Gymnasium and PettingZoo ids. The rest is loaded on first use.
"""

import warnings
from collections.abc import Sequence
from importlib import import_module
from itertools import chain
from typing import TYPE_CHECKING, Any

import gymnasium
import pettingzoo

from vandtia_env.support import __version__, extras

if TYPE_CHECKING:
    from vandtia_env import vandatta_v0, vandatta_v1, vandtia_v0, vandtia_v1
    from vandtia_env.agents.base import Agent
    from vandtia_env.agents.checkpoint import Checkpoint
    from vandtia_env.agents.features import Features
    from vandtia_env.agents.loading import load_agent
    from vandtia_env.agents.search import SearchAgent
    from vandtia_env.arena.collecting import collect
    from vandtia_env.arena.comparison import compare
    from vandtia_env.arena.evaluation import Evaluation, evaluate
    from vandtia_env.arena.regret import regret
    from vandtia_env.arena.tournaments import tournament
    from vandtia_env.engine.determinization import imagine
    from vandtia_env.engine.endgames import solve
    from vandtia_env.engine.game import Game
    from vandtia_env.envs.aec import CardEnv
    from vandtia_env.envs.batch import Batch, BatchResult
    from vandtia_env.envs.masked import MaskInObservation
    from vandtia_env.envs.records import Record
    from vandtia_env.envs.replaying import Replay
    from vandtia_env.graphs.exporting import export
    from vandtia_env.learning.config import Config, load_config
    from vandtia_env.learning.exploit import exploit
    from vandtia_env.learning.imitation import imitate
    from vandtia_env.learning.plotting import plot
    from vandtia_env.learning.run import TrainingResult, train
    from vandtia_env.learning.run_folder import RunFolder

_BASE = {
    "agents.base": ("Agent",),
    "agents.checkpoint": ("Checkpoint",),
    "agents.loading": ("load_agent",),
    "agents.search": ("SearchAgent",),
    "arena.collecting": ("collect",),
    "arena.comparison": ("compare",),
    "arena.evaluation": ("Evaluation", "evaluate"),
    "arena.regret": ("regret",),
    "arena.tournaments": ("tournament",),
    "engine.determinization": ("imagine",),
    "engine.endgames": ("solve",),
    "envs.aec": ("CardEnv",),
    "envs.batch": ("Batch", "BatchResult"),
    "envs.masked": ("MaskInObservation",),
    "envs.records": ("Record",),
    "envs.replaying": ("Replay",),
    "agents.features": ("Features",),
    "learning.config": ("Config", "load_config"),
}
_TRAINING = {  # These need the extra `train`, so `import *` leaves them out.
    "graphs.exporting": ("export",),
    "learning.exploit": ("exploit",),
    "learning.imitation": ("imitate",),
    "learning.plotting": ("plot",),
    "learning.run": ("TrainingResult", "train"),
    "learning.run_folder": ("RunFolder",),
}
_HOMES = {name: home for home, names in (_BASE | _TRAINING).items() for name in names}
_GAMES = ("vandtia_v0", "vandtia_v1", "vandatta_v0", "vandatta_v1")

if not TYPE_CHECKING:
    __all__ = ["__version__", "register_game", *_GAMES, *chain(*_BASE.values())]


def __getattr__(name: str) -> Any:
    if name in _GAMES:
        return import_module(f"{__name__}.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if _HOMES[name] in _TRAINING:
        extras.require_training()
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_GAMES, *chain(*_BASE.values())})


def register_game(game: "Game") -> None:
    """Add a game from outside the package. It can then be named wherever ours can."""
    from vandtia_env.engine.game import add_game

    _register_ids(add_game(game).id)


def _register_ids(game_id: str) -> None:
    """Such as `vandtia_env/Vandtia-v0`. Nothing of the game is loaded before it is made."""
    name, _, version = game_id.rpartition("_")
    public_id = f"vandtia_env/{name.capitalize()}-{version}"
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
        parallel = "vandtia_env.envs.parallel:CardParallelEnv"
        pettingzoo.register("parallel", public_id, parallel, kwargs={"game": game_id})
        if game_id in _GAMES:
            pettingzoo.register("aec", public_id, f"vandtia_env.{game_id}:env")
        else:
            aec = "vandtia_env.envs.aec:CardEnv"
            pettingzoo.register("aec", public_id, aec, kwargs={"game": game_id})


def _vandtia() -> "Sequence[Game]":
    from vandtia_env.games.vandtia import V0, V1

    return V0, V1


def _vandatta() -> "Sequence[Game]":
    from vandtia_env.games.vandatta import V0, V1

    return V0, V1


def _ismcts() -> type:
    from vandtia_env.openspiel import ISMCTSAgent

    return ISMCTSAgent


def _sb3() -> type:
    from vandtia_env.sb3.learner import SB3Learner

    return SB3Learner


extras.built_in.update(vandtia=_vandtia, vandatta=_vandatta)
extras.plugins.update(ismcts=_ismcts, sb3=_sb3)
for _game in _GAMES:
    _register_ids(_game)
