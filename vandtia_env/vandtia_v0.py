"""Vändtia. docs/vandtia.md has its rules and its observation."""

from vandtia_env.envs.modules import PUBLIC_NAMES, EnvOfOneGame, makers_of, tables_of
from vandtia_env.games.vandtia import V0

__all__ = PUBLIC_NAMES

GAME = V0
CARDS, MOVES, LAYOUT, HIDDEN, HISTORY = tables_of(GAME)


class raw_env(EnvOfOneGame, game=GAME):
    pass


env, parallel_env, batch = makers_of(raw_env)
