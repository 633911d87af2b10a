"""A player's observation and information state, as strings and as tensors."""

from functools import cache
from typing import Any

import numpy as np

from vandtia_env.arrays import Int8s
from vandtia_env.engine.game import Game
from vandtia_env.engine.state import MAX_PLAYERS
from vandtia_env.errors import OptionError
from vandtia_env.schema import whole_number


class Observer:
    """The environments' observation."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self.tensor = np.zeros(game.layout.size, np.float32)
        self.dict = {"observation": self.tensor}

    def set_from(self, state: Any, player: int) -> None:
        self.dict["observation"][:] = self._seen_by(state, player)

    def string_from(self, state: Any, player: int) -> str:
        seen, labels = self._seen_by(state, player), _column_labels(self._game)
        shown = zip(seen.nonzero()[0].tolist(), seen[seen != 0].tolist(), strict=True)
        return " ".join([f"player_{player}", *(f"{labels[at]}={value}" for at, value in shown)])

    def _seen_by(self, state: Any, player: int) -> Int8s:
        if not hasattr(state, "node") or state.node.game is not self._game:
            raise OptionError(f"this observer is for states of {self._game.id}")
        return state.node.observe(whole_number("player", player, 0, state.node.players - 1))


class RecallingObserver(Observer):
    """The string adds a digest of the player's whole past, and the tensor its last events.

    An event is its kind, seat, move and card, each one-hot, and then its number.
    """

    def __init__(self, game: Game, history: int) -> None:
        super().__init__(game)
        kinds, last_seat, moves, cards, _ = game.history.high.tolist()
        widths = {"event": kinds, "seat": last_seat + 1, "move": moves, "card": cards, "number": 1}
        shapes: dict[str, tuple[int, ...]] = {"observation": (game.layout.size,)}
        shapes |= {name: (history, width) for name, width in widths.items() if history}
        ends = np.cumsum([np.prod(shape) for shape in shapes.values()])
        self.tensor = np.zeros(ends[-1], np.float32)
        parts = zip(shapes.items(), np.split(self.tensor, ends[:-1]), strict=True)
        self.dict = {name: part.reshape(shape) for (name, shape), part in parts}

    def set_from(self, state: Any, player: int) -> None:
        self.tensor[:] = 0
        super().set_from(state, player)
        if "event" in self.dict:
            kind, seat, move, card, number = state.recall.history(player).T
            one_hot = {"event": kind, "seat": (seat + 1) * (kind > 0), "move": move, "card": card}
            for name, codes in one_hot.items():
                self.dict[name][codes > 0, codes[codes > 0] - 1] = 1
            self.dict["number"][:, 0] = number

    def string_from(self, state: Any, player: int) -> str:
        return f"{super().string_from(state, player)} past={state.recall.digests[player]}"


@cache
def _column_labels(game: Game) -> list[str]:
    """Such as `hand[3]`, or `+1.hand_size` for the next seat."""
    layout = game.layout
    head = [field for field in layout.table_fields if field not in layout.tail_fields]
    seats = [(f"+{k}.", layout.seat_fields) for k in range(MAX_PLAYERS)]
    return [
        f"{prefix}{field.name}" + f"[{column}]" * (field.width > 1)
        for prefix, fields in [("", head), *seats, ("", layout.tail_fields)]
        for field in fields
        for column in range(field.width)
    ]
