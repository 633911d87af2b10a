"""Vändtia. See docs/vandtia.md for the rules, observation, actions and rewards."""

from functools import partial

from vandtia_env.envs.aec import CardEnv
from vandtia_env.envs.batch import Batch
from vandtia_env.games.vandtia import GAME

__all__ = ["LAYOUT", "MOVES", "batch", "env", "raw_env"]

MOVES = GAME.moves
LAYOUT = GAME.layout
env = raw_env = partial(CardEnv, GAME)
batch = partial(Batch, GAME)
