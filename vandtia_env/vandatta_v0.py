"""Vändåtta. docs/vandatta.md has its rules and its observation."""

from collections.abc import Callable
from functools import partial, partialmethod

from vandtia_env.envs.aec import CardEnv
from vandtia_env.envs.batch import Batch
from vandtia_env.envs.parallel import CardParallelEnv
from vandtia_env.games.vandatta import V0 as GAME

__all__ = [
    "CARDS",
    "GAME",
    "HIDDEN",
    "HISTORY",
    "LAYOUT",
    "MOVES",
    "batch",
    "env",
    "parallel_env",
    "raw_env",
]

CARDS, MOVES = GAME.cards, GAME.moves
LAYOUT, HIDDEN, HISTORY = GAME.layout, GAME.hidden_layout, GAME.history


class raw_env(CardEnv):
    metadata = CardEnv.metadata | {"name": GAME.id}
    __init__ = partialmethod(CardEnv.__init__, GAME)


env: Callable[..., raw_env] = raw_env
parallel_env = partial(CardParallelEnv, GAME)
batch = partial(Batch, GAME)
