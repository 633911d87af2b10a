"""Vändtia. See docs/vandtia.md for the rules, observation, actions and rewards."""

from functools import partial

from vandtia_env.envs.aec import CardEnv
from vandtia_env.envs.batch import Batch
from vandtia_env.envs.parallel import CardParallelEnv
from vandtia_env.games.vandtia import V0 as GAME
from vandtia_env.games.vandtia import cards

__all__ = ["CARDS", "LAYOUT", "MOVES", "batch", "env", "parallel_env", "raw_env"]

CARDS = cards.NAMES
MOVES = GAME.moves
LAYOUT = GAME.layout
env = raw_env = partial(CardEnv, GAME)
parallel_env = partial(CardParallelEnv, GAME)
batch = partial(Batch, GAME)
