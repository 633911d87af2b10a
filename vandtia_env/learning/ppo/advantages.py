"""The advantages: generalised advantage estimation (GAE) along each seat's own decisions."""

from typing import NamedTuple

import numpy as np

from vandtia_env.engine.jit import kernel
from vandtia_env.learning.config import PPOSettings
from vandtia_env.learning.learner import MoveCosts
from vandtia_env.learning.ppo.rollout import Rollout
from vandtia_env.support.arrays import Flags, Floats, Int8s, Int16s, Int64s


class Experience(NamedTuple):
    """A row for each decision."""

    inputs: Int8s
    masks: Int8s
    histories: Int16s
    actions: Int64s
    log_probs: Floats
    advantages: Floats
    returns: Floats
    """The critics' targets."""


@np.errstate(all="ignore")  # The run looks for NaN and infinity itself.
def estimate_advantages(rollout: Rollout, settings: PPOSettings) -> tuple[Experience, Int64s]:
    """All decisions, and the rows of those whose advantage is known."""
    move_costs = MoveCosts(rollout.games.tables, settings)
    costs = move_costs.between(rollout.moves_before, rollout.moves_after)
    rewards = [rollout.rewards, np.repeat(-costs[..., None], rollout.rewards.shape[-1], axis=-1)]
    if rollout.values.shape[-1] == 1:
        rewards = [np.add(*rewards)]
    # Shaping adds gamma * potential(next) - potential(now) to a decision's reward, with a potential
    # of 0 at the end. In a TD error, that is the same as adding the potential to the value.
    values = np.moveaxis(rollout.values, -1, 0).copy()
    values[-1] += rollout.potentials

    advantages = np.empty_like(rollout.values)
    for critic, (value, reward) in enumerate(zip(values, rewards, strict=True)):
        advantages[..., critic], is_known = seat_advantages(
            rollout.players, value, reward, rollout.ended, settings.gamma, settings.gae_lambda
        )
    columns = (
        rollout.inputs,
        rollout.masks,
        rollout.histories,
        rollout.actions,
        rollout.log_probs,
        advantages.sum(axis=-1),
        advantages + rollout.values,
    )
    rows = (column.reshape(is_known.size, *column.shape[2:]) for column in columns)
    return Experience._make(rows), np.flatnonzero(is_known)


def seat_advantages(
    players: Int64s,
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
    players: Int64s,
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
