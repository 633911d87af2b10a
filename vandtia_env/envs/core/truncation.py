"""Which truncated games were settled: paid for as they stood, as places are under `play_to_last`.

Such a payment stands for the rest of the game, so a learner must not bootstrap on top of it. The
single-seat environments say so by reporting the game as terminated too.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from vandtia_env.arrays import Flags, Floats
from vandtia_env.engine.game import Game
from vandtia_env.engine.jit import kernel
from vandtia_env.engine.state import MAX_PLAYERS

States = NDArray[np.void]


def were_settled(game: Game, truncated: States) -> Flags:
    """The rules pay a copy once more. What the last move earned is gone; truncation's is not."""
    rewards = np.zeros((len(truncated), MAX_PLAYERS), np.float32)
    _pay_kernel(game)(truncated.copy(), rewards)
    return np.asarray(rewards.any(axis=1))


@cache
def _pay_kernel(game: Game) -> Callable[[States, Floats], None]:
    rules = game.rules

    @kernel(game.id)
    def pay_again(states: States, rewards: Floats) -> None:
        for row in range(len(states)):
            rules.pay(states[row], rewards[row])

    return pay_again
