"""A game in progress, in OpenSpiel's terms."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
import pyspiel

from vandtia_env.engine.determinization import Determinizer
from vandtia_env.engine.game import Game
from vandtia_env.engine.state import RUNNING
from vandtia_env.errors import OptionError, PositionError, brief
from vandtia_env.openspiel.recall import Recall
from vandtia_env.openspiel.tree import Node
from vandtia_env.schema import whole_number

_CHANCE, _TERMINAL = int(pyspiel.PlayerId.CHANCE), int(pyspiel.PlayerId.TERMINAL)


class SpielState(pyspiel.State):  # type: ignore[misc]
    def __init__(self, game: Any, node: Node) -> None:
        super().__init__(game)
        self.node = node
        self.recall = Recall.empty(node.players, game.history)
        self.earned = [0.0] * node.players
        """From before `node` was imagined."""

    def current_player(self) -> int:
        return _CHANCE if self.node.choices else _TERMINAL if self.is_terminal() else self.node.turn

    def is_terminal(self) -> bool:
        return self.node.status != RUNNING

    def _legal_actions(self, player: int) -> list[int]:
        return self.node.mask.nonzero()[0].tolist()

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return self.node.chances()

    def _apply_action(self, action: int) -> None:
        node = self.node.child(action)
        self.node, self.recall = node, self.recall.after(self.node, action, node)

    def _action_to_string(self, player: int, action: int) -> str:
        names = self.node.game.cards if player == _CHANCE else self.node.game.moves
        return (
            "shuffle " * (player == _CHANCE)
            + names[whole_number("action", action, 0, len(names) - 1)]
        )

    def returns(self) -> list[float]:
        return ((self.node.rewards + self.earned) * self.is_terminal() + 0.0).tolist()

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "SpielState":
        """The unseen cards dealt anew. The others' pasts would tell of their hands, so they go."""
        if player < 0 or player != self.current_player():
            raise PositionError("only the player on turn can resample a state")
        if not 0 <= (fraction := sampler()) <= 1:
            raise OptionError(f"a sampler gives numbers from 0 to 1, not {brief(fraction)}")
        determinizer = _determinizer(self.node.game, self.node.observe(player).tobytes())
        state = self.get_game().imagined_state(determinizer, int(fraction * 2**53))
        state.recall = self.recall.of_one_seat(player)
        state.earned = (self.node.rewards + self.earned).tolist()
        return state

    def __str__(self) -> str:
        node, game = self.node, self.node.game
        lines = (
            [str(game.notation.write(node.states().view(np.recarray)[0]))] if node.is_dealt else []
        )
        if node.choices:
            lines.append(" ".join(["shuffling:", *(game.cards[card] for card in node.picks)]))
        return "\n".join(lines)


@lru_cache(maxsize=1)
def _determinizer(game: Game, observation: bytes) -> Determinizer:
    """A search resamples one state many times."""
    return Determinizer(game, np.frombuffer(observation, np.int8))
