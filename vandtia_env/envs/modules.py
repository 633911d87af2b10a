"""What the module of each version of a built-in game is made of."""

from collections.abc import Callable
from functools import partial, partialmethod
from typing import Any, TypeVar

from vandtia_env.engine.game import Game
from vandtia_env.engine.history import HistoryFormat
from vandtia_env.engine.layout import Layout
from vandtia_env.envs.aec import CardEnv
from vandtia_env.envs.batch import Batch
from vandtia_env.envs.parallel import CardParallelEnv

_TABLES = ["CARDS", "MOVES", "LAYOUT", "HIDDEN", "HISTORY"]
PUBLIC_NAMES = ["GAME", *_TABLES, "raw_env", "env", "parallel_env", "batch"]

Env = TypeVar("Env", bound="EnvOfOneGame")
Names = tuple[str, ...]


class EnvOfOneGame(CardEnv):
    """As in `class raw_env(EnvOfOneGame, game=GAME)`. Its constructor takes the options alone."""

    game: Game
    __init__: Callable[..., None]

    def __init_subclass__(cls, game: Game | None = None, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if game:
            cls.game, cls.metadata = game, cls.metadata | {"name": game.id}
            cls.__init__ = partialmethod(CardEnv.__init__, game)  # type: ignore[misc]


def tables_of(game: Game) -> tuple[Names, Names, Layout, Layout, HistoryFormat]:
    return game.cards, game.moves, game.layout, game.hidden_layout, game.history


def makers_of(raw: type[Env]) -> tuple[type[Env], partial[CardParallelEnv], partial[Batch]]:
    return raw, partial(CardParallelEnv, raw.game), partial(Batch, raw.game)
