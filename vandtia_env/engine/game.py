"""The description of a game. Everything outside a game's own folder is written against this."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vandtia_env.engine import plain_encoder
from vandtia_env.engine.kernels import Kernels
from vandtia_env.engine.layout import Field, Layout
from vandtia_env.engine.options import Options
from vandtia_env.engine.registry import find_game
from vandtia_env.errors import IllegalMoveError, OptionError, UnknownMoveError


@dataclass(frozen=True, eq=False, repr=False)
class Game:
    name: str
    title: str
    version: int
    """Of the observation and action layouts: the N of `name_vN`."""
    moves: tuple[str, ...]
    options: type[Options]
    state: np.dtype[np.void]
    layout: Layout
    rules: ModuleType
    """Compiled: `deal(game)`, `legal_moves(game, legal)`, `play(game, move)` and
    `pay(game, rewards)`."""
    observation: ModuleType
    """Compiled: `observe(game, seat, out)`."""
    notation: ModuleType
    """`read(position, options, game)`, `write(game)` and `hide(position, seat)`."""
    determinization: ModuleType
    """Compiled: `imagine(observation, rng, game)`. For a decoded observation: `options_of(seen)`
    and `check(seen)`. `imagining.py` puts them together."""
    features: ModuleType
    """What our networks read: a `LAYOUT`, and the functions that `plain_encoder.py` describes."""
    scripted: Mapping[str, ModuleType]
    """Built-in players by name, each with a compiled `choose(observation, mask, rng)`."""
    usable_moves: Callable[[Any], NDArray[np.bool_]]
    """Which moves can ever be legal under the given options."""
    info_fields: tuple[str, ...] = ()
    """Public fields of a seat's state that environments put in its info."""

    @property
    def id(self) -> str:
        return f"{self.name}_v{self.version}"

    @property
    def short_id(self) -> str:
        """What stored files and results call it: the id, but for version 0 the plain name."""
        return self.id if self.version else self.name

    @cached_property
    def kernels(self) -> Kernels:
        return Kernels(self)

    def encoder(self, features: bool) -> ModuleType:
        """For a network that reads the game's features, or else the observation itself."""
        return self.features if features else plain_encoder

    def columns(self, features: bool) -> tuple[Field, ...]:
        """What that encoder writes."""
        layout: Layout = self.features.LAYOUT if features else self.layout
        return layout.columns

    def parse_options(self, options: Mapping[str, Any]) -> Options:
        """Check a user's options."""
        return self.options.parse(options, OptionError, self.title)

    def blank_states(self, options: Options, count: int = 1) -> NDArray[np.void]:
        """States that hold `options`, and no cards yet."""
        states = np.zeros(count, self.state)
        for name, value in options.settings().items():
            states[name] = value
        return states

    def read_position(self, position: object, options: Options, states: NDArray[np.void]) -> None:
        """Check a position, and put it in the first of `states`, which is blank."""
        self.notation.read(position, options, states.view(np.recarray)[0])

    def illegal_move(self, action: int, mask: NDArray[np.int8], player: str) -> IllegalMoveError:
        """The error for an action that `mask` does not allow."""
        legal = ", ".join(f"{self.moves[move]} ({move})" for move in np.flatnonzero(mask))
        if not 0 <= action < len(self.moves):
            return UnknownMoveError(
                f"{player} chose action {action}, but the actions are 0 to {len(self.moves) - 1}; "
                f"the legal moves are {legal}"
            )
        return IllegalMoveError(
            f"{player} may not make the move {self.moves[action]} ({action}); "
            f"the legal moves are {legal}"
        )

    def __repr__(self) -> str:
        return f"<Game {self.id}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return find_game, (self.id,)
