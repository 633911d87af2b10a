"""What a single-seat environment shows its learner, and how it reads the learner's actions."""

from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from vandtia_env.arrays import Actions, Int8s, Int16s
from vandtia_env.engine.game import Game
from vandtia_env.envs.core.arguments import flag
from vandtia_env.envs.core.illegal import IllegalPolicy
from vandtia_env.errors import IllegalMoveError
from vandtia_env.features import NO_MOVE, Features


class Shown(NamedTuple):
    """For one game, or with a row for each."""

    numbers: Int8s
    mask: Int8s
    moves: Int16s | None
    """With features, each legal action's index in `MOVES`. Without, an action is that index."""


class LearnerView:
    """The observation and `MOVES`, or with `features` the game's features and their actions."""

    def __init__(self, game: Game, features: bool = False) -> None:
        self.game = game
        self._features = Features(game) if flag("features", features) else None

    def __reduce__(self) -> tuple[Any, ...]:
        return LearnerView, (self.game, self._features is not None)

    def spaces(self) -> "tuple[spaces.Space[Any], spaces.Discrete[np.int64]]":
        """A new observation space and action space."""
        high = (self._features or self.game.layout).high.astype(np.float32)
        return spaces.Box(np.zeros_like(high), high), spaces.Discrete(len(self.game.moves))

    def show(self, observations: Int8s, masks: Int8s) -> Shown:
        if self._features is None:
            return Shown(observations, masks, None)
        encoded = self._features.encode(observations, masks)
        return Shown(encoded.features, encoded.mask, encoded.moves)

    def to_moves(self, moves: Int16s, actions: Actions, policy: IllegalPolicy) -> Actions:
        """`moves[k, actions[k]]`. An illegal action raises, or gives a move that forfeits."""
        known = actions.clip(0, moves.shape[1] - 1)
        chosen = np.where(known == actions, moves[np.arange(len(moves)), known], NO_MOVE)
        for k in np.flatnonzero(chosen == NO_MOVE)[:1]:
            legal = np.flatnonzero(moves[k] != NO_MOVE)
            names = ", ".join(f"{self.game.moves[moves[k, action]]} ({action})" for action in legal)
            policy.object_to(
                IllegalMoveError(
                    f"the learner may not take the action {actions[k]}; in the features' order, "
                    f"the legal moves are {names}"
                )
            )
        return chosen.astype(np.int64)
