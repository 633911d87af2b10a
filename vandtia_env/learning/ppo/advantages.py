"""Generalised advantage estimation along each seat's own decisions."""

import numpy as np
from numpy.typing import NDArray

from vandtia_env.arrays import Flags, Floats
from vandtia_env.engine.jit import kernel


def seat_advantages(
    players: NDArray[np.int64],
    values: Floats,
    rewards: Floats,
    ended: Flags,
    gamma: float,
    gae_lambda: float,
) -> tuple[Floats, Flags]:
    """The advantage of each decision, and whether the rollout goes on far enough to tell.

    The arrays are steps by games, and `rewards` also by seats. In step t, seat `players[t]`
    decides at a value of `values[t]`; then `rewards[t]` are earned, and the game may have `ended`.

    A decision leads to the *same seat's* next one, or to the end of the game, and earns all that
    the seat gets in between, on anybody's move. A seat's last decision in an unfinished game leads
    nowhere yet: it only lends its value to the one before.
    """
    if not players.shape == values.shape == ended.shape == rewards.shape[:-1]:
        raise ValueError("players, values, ended and rewards must agree in steps and games")
    advantages, is_known = np.zeros(values.shape, np.float32), np.zeros(values.shape, np.bool_)
    _walk_back(players, values, rewards, ended, gamma, gae_lambda, advantages, is_known)
    return advantages, is_known


@kernel()
def _walk_back(
    players: NDArray[np.int64],
    values: Floats,
    rewards: Floats,
    ended: Flags,
    gamma: float,
    gae_lambda: float,
    advantages: Floats,
    is_known: Flags,
) -> None:
    steps, games, seats = rewards.shape
    for game in range(games):
        for seat in range(seats):
            has_future, earned, next_value, next_advantage = False, 0.0, 0.0, 0.0
            for t in range(steps - 1, -1, -1):
                if ended[t, game]:
                    has_future, earned, next_value, next_advantage = True, 0.0, 0.0, 0.0
                earned += rewards[t, game, seat]
                if players[t, game] != seat:
                    continue
                if has_future:
                    td_error = earned + gamma * next_value - values[t, game]
                    next_advantage = td_error + gamma * gae_lambda * next_advantage
                    advantages[t, game], is_known[t, game] = next_advantage, True
                has_future, earned, next_value = True, 0.0, values[t, game]
