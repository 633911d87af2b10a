"""One game of a vector environment, for frameworks that ask each game for an attribute."""

from typing import Any, NoReturn

import numpy as np

from vandtia_env.engine.positions import Position
from vandtia_env.envs.core.seats import ManySeats
from vandtia_env.errors import brief


class OneSeat:
    """It has what the Gymnasium environment has for looking at a game, and nothing that plays."""

    render_mode = spec = None

    def __init__(self, seats: ManySeats, row: int, shared: dict[str, Any], way_round: str) -> None:
        self._seats, self._row, self._way_round = seats, row, way_round
        self.game, self.options = seats.game, seats.games.tables[row % len(seats.games.tables)]
        self.seat = int(seats.seats[row])
        vars(self).update(shared)

    def position(self) -> Position:
        self._seats.require_turn()
        states = self._seats.games.arrays.states.view(np.recarray)
        return self.game.notation.write(states[self._row])

    def view(self) -> Position:
        return self.game.notation.hide(self.position(), int(self._seats.seats[self._row]))

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        raise AttributeError(
            f"the games share one engine, and have no {brief(name)} each; {self._way_round}"
        )
