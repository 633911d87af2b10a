"""What a learner in one seat is shown, and how its actions are read."""

from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from vandtia_env.agents.features import NO_MOVE, Features
from vandtia_env.engine.game import Game
from vandtia_env.engine.history import history_length
from vandtia_env.errors import IllegalMoveError
from vandtia_env.runner.arguments import IllegalPolicy, action_array, flag
from vandtia_env.support.arrays import Actions, Int8s, Int16s


class Shown(NamedTuple):
    """For one game, or with a row for each."""

    numbers: Int8s
    mask: Int8s
    moves: Int16s | None
    """With features, each legal action's index in `MOVES`. Without, an action is that index."""


class LearnerView:
    """The observation and `MOVES`, or with `features` the game's features and their actions.

    An observation is a float32 array, or with `history` a dict of that and the last events.
    """

    def __init__(self, game: Game, features: bool = False, history: int | None = None) -> None:
        self.game = game
        self.history = history_length(history)
        self._features = Features(game) if flag("features", features) else None

    def spaces(self) -> "tuple[spaces.Space[Any], spaces.Discrete[np.int64]]":
        """A new observation space and action space."""
        high = (self._features or self.game.layout).high.astype(np.float32)
        space: spaces.Space[Any] = spaces.Box(np.zeros_like(high), high)
        if self.history:
            space = spaces.Dict(observation=space, history=self.game.history.space(self.history))
        return space, spaces.Discrete(len(self.game.moves))

    def observation(self, numbers: Int8s, history: Int16s | None) -> Any:
        floats = numbers.astype(np.float32)
        return floats if history is None else {"observation": floats, "history": history}

    def show(self, observations: Int8s, masks: Int8s) -> Shown:
        if self._features is None:
            return Shown(observations, masks, None)
        encoded = self._features.encode(observations, masks)
        return Shown(encoded.features, encoded.mask, encoded.moves)

    def to_moves(self, moves: Int16s, given: Any, policy: IllegalPolicy) -> Actions:
        """`moves[k, given[k]]`. An illegal action raises, or gives a move that forfeits."""
        actions = action_array(given, len(moves))
        known = actions.clip(0, moves.shape[1] - 1)
        chosen = np.where(known == actions, moves[np.arange(len(moves)), known], NO_MOVE)
        for k in np.flatnonzero(chosen == NO_MOVE)[:1]:
            legal = np.flatnonzero(moves[k] != NO_MOVE)
            names = ", ".join(f"{self.game.moves[moves[k, action]]} ({action})" for action in legal)
            refusal = f"the learner may not take the action {actions[k]}; in the features' order,"
            policy.object_to(IllegalMoveError(f"{refusal} the legal moves are {names}"))
        return chosen.astype(np.int64)
