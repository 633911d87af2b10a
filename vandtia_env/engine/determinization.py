"""From one observation to whole games that agree with it, with the unseen cards dealt at random.

This is the checked way in to each game's compiled `imagine`.
"""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vandtia_env.arrays import Int8s
from vandtia_env.engine.game import Game
from vandtia_env.engine.jit import Struct, kernel
from vandtia_env.engine.kernels import RESUME
from vandtia_env.engine.positions import Position, demand
from vandtia_env.engine.registry import find_game
from vandtia_env.engine.rng import Purpose, new_rng
from vandtia_env.errors import OptionError, PositionError, brief


class Imagined(NamedTuple):
    position: Position
    options: dict[str, Any]
    """The players and the rules. No observation shows `max_moves`."""


def imagine(observation: Any, *, game: str | Game, seed: int | None = None) -> Imagined:
    """A random position that agrees with an observation of the seat on turn, and its options."""
    determinizer = Determinizer(find_game(game), observation)
    options = determinizer.options.model_dump(exclude_unset=True)
    return Imagined(determinizer.position(new_rng(seed, Purpose.SAMPLING)), options)


class Determinizer:
    """An observation of the seat on turn that some game could give, or else a `PositionError`.

    It is given as an array or as an observation dict, whose mask must then agree with it.
    """

    def __init__(self, game: Game, observation: Any) -> None:
        given = observation if isinstance(observation, Mapping) else {"observation": observation}
        self.game = game
        self.observation = _in_range(game, given.get("observation"))
        try:
            seen = game.layout.decode(self.observation)
            self.options = game.parse_options(game.determinization.options_of(seen))
            demand(seen["seat"] < seen["players"], "the observer's seat is not at the table")
            demand(sum(seen["phase"]) == 1, "the game is over")
            demand(seen["seats"][0]["on_turn"], "it is not the observer's turn")
            game.determinization.check(seen)
            self.blank = game.blank_states(self.options)
            """An array of one state that holds the options, for `imagine` to fill a copy of."""
            self.mask = self._replayed_mask()
            is_same = np.array_equal(given.get("action_mask", self.mask), self.mask)
            demand(is_same, "its action mask is not the set of legal moves")
        except (OptionError, PositionError) as fault:
            cause = str(fault).removeprefix("impossible position: ")
            raise PositionError(f"impossible observation: {cause}") from None

    def position(self, rng: NDArray[np.void]) -> Position:
        """One of the positions that the observer could be in."""
        states = self.blank.copy()
        _determinize_kernel(self.game)(self.observation, rng, states)
        position: Position = self.game.notation.write(states.view(np.recarray)[0])
        return position

    def _replayed_mask(self) -> Int8s:
        """Check an imagined position as any position is checked, and look at it again."""
        game, slot = self.game, np.zeros(1, self.game.kernels.slot)
        slot["game"] = self.blank
        position = self.position(new_rng(0, Purpose.SAMPLING))
        game.read_position(position, self.options, slot["game"])
        game.kernels.drive_slot(slot, RESUME, 0)
        for column in np.flatnonzero(slot["observation"][0] != self.observation):
            demand(False, f"{game.layout.columns[column].name} does not agree with the rest")
        mask: Int8s = slot["mask"][0]
        return mask


def _in_range(game: Game, observation: Any) -> Int8s:
    layout = game.layout
    try:
        numbers = np.asarray(observation, np.float64)
    except (TypeError, ValueError, OverflowError):
        numbers = np.empty(0)
    if numbers.shape != (layout.size,):
        raise PositionError(
            f"an observation of {game.title} is {layout.size} numbers, not {brief(observation)}"
        )
    for column in np.flatnonzero(numbers != np.clip(numbers.round(), 0, layout.high)):
        field = layout.columns[column]
        raise PositionError(
            f"impossible observation: {field.name} (column {column}) is {numbers[column]:g}, "
            f"not a whole number from 0 to {field.high}"
        )
    return numbers.astype(np.int8)


@cache
def _determinize_kernel(game: Game) -> Callable[[Int8s, Struct, Struct], None]:
    determinization = game.determinization

    @kernel(game.id)
    def imagine_one(observation: Int8s, rng: Struct, states: Struct) -> None:
        determinization.determinize(observation, rng[0], states[0])

    return imagine_one
