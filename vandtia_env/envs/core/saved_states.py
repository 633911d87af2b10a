"""A copy of a batch's games, for `get_state` and `set_state`."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from vandtia_env.arrays import Int16s, Structs
from vandtia_env.engine.game import Game
from vandtia_env.engine.options import Options
from vandtia_env.errors import OptionError, PositionError, brief


@dataclass(frozen=True, eq=False, repr=False)
class SavedStates:
    """It is opaque, can be pickled, and is indexed like an array of games."""

    _game: Game
    _settings: dict[str, Any]
    _states: Structs
    _histories: Int16s
    """Games by seats by rows by columns."""
    _sampling_key: int | None
    """Of `sample`. Only a whole copy has it, or every search from one would play the same games."""

    def __len__(self) -> int:
        return len(self._states)

    def __getitem__(self, games: Any) -> Self:
        rows = np.arange(len(self))[games].reshape(-1)
        states, histories = self._states.take(rows), self._histories.take(rows, 0)
        return replace(self, _states=states, _histories=histories, _sampling_key=None)

    def __repr__(self) -> str:
        return f"<the states of {len(self):,} games of {self._game.id}>"


def unpack(
    saved: object, game: Game, options: Options, size: int, history: int
) -> tuple[Structs, Int16s, int | None]:
    """The states, their last `history` events and the sampling key, if they fit such a batch."""
    if not isinstance(saved, SavedStates):
        raise PositionError(f"set_state takes what get_state gave, not {brief(saved)}")
    if saved._game is not game:
        raise PositionError(f"these states are of {saved._game.id}, but the batch plays {game.id}")
    if saved._states.dtype != game.state:
        raise PositionError("these states are from another version of vandtia_env; use positions")
    for name, value in options.settings().items():
        if saved._settings[name] != value:
            raise PositionError(f"these states are from a table with another {name}")
    if len(saved) != size:
        raise PositionError(f"the batch has {size:,} games, but was given {len(saved):,} states")
    if (kept := saved._histories.shape[2]) < history:
        raise OptionError(f"the batch has history={history}, but these states keep only {kept}")
    return saved._states, saved._histories[:, :, kept - history :], saved._sampling_key
