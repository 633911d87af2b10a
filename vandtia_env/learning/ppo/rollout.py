"""Playing games with the policy, and keeping what PPO learns from."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vandtia_env.agents.base import Agent
from vandtia_env.arrays import Floats, Int8s, Int64s
from vandtia_env.engine.jit import Struct, kernel
from vandtia_env.engine.kernels import SKIP_FORCED
from vandtia_env.engine.rng import fraction
from vandtia_env.envs.core.many import ManyGames, Seating
from vandtia_env.learning.config import PPOSettings
from vandtia_env.learning.inputs import Encoding
from vandtia_env.learning.learner import Metrics
from vandtia_env.learning.models.passes import COSTS, OUTCOME, VALUES, Weights, forward
from vandtia_env.learning.ppo.advantages import seat_advantages

TRUNCATION_COST = 1.0
"""For every seat. With a reward of 0, a losing player would learn to stall."""


class Experience(NamedTuple):
    """A row for each decision."""

    inputs: Int8s
    allowed: Int8s
    actions: Int64s
    log_probs: Floats
    advantages: Floats
    returns: Floats


class Rollout:
    """The policy makes one decision in every game at each step. Forced moves are made for it."""

    def __init__(self, games: ManyGames, encoding: Encoding, settings: PPOSettings) -> None:
        self.games = games
        self.encoding = encoding
        self.settings = settings
        shape = (settings.rollout, len(games.rows))
        self.inputs = np.zeros((*shape, len(encoding.inputs)), np.int8)
        self.allowed = np.zeros((*shape, len(encoding.outputs)), np.int8)
        self.players = np.zeros(shape, np.int64)
        self.actions = np.zeros(shape, np.int64)
        self.log_probs = np.zeros(shape, np.float32)
        self.values = np.zeros((VALUES, *shape), np.float32)
        self.rewards = np.zeros((VALUES, *shape, games.arrays.rewards.shape[1]), np.float32)
        self.is_charged = np.zeros(shape, np.bool_)
        self.ended = np.zeros(shape, np.bool_)
        self.truncated = np.zeros(shape, np.bool_)
        self.lengths = np.zeros(shape, np.int32)

    def play(
        self, weights: Weights, opponents: Sequence[Agent], seating: Seating, rng: Struct
    ) -> None:
        """Fill the rollout. Every game must be waiting for the policy, and is left so."""
        games, arrays = self.games, self.games.arrays
        for t in range(self.settings.rollout):
            moves = self.encoding.encode(
                arrays.observation, arrays.action_mask, self.inputs[t], self.allowed[t]
            )
            self.inputs[t] -= self.encoding.usual
            rows, outputs, logits, values = forward(weights, self.inputs[t], self.allowed[t])
            _sample(rows, outputs, logits.cpu().numpy(), rng, self.actions[t], self.log_probs[t])
            self.values[:, t] = values.cpu().numpy().T
            self.players[t] = arrays.player
            self.is_charged[t] = arrays.states["moves"] >= self.settings.free_moves

            games.clear_results()
            games.step(games.rows, moves[games.rows, self.actions[t]].astype(np.int64), SKIP_FORCED)
            if opponents:
                games.let_agents_play(opponents, seating, games.rows, SKIP_FORCED)
            self.rewards[OUTCOME, t] = arrays.rewards
            self.ended[t], self.truncated[t] = games.ended(), arrays.truncated
            self.lengths[t] = arrays.length
            games.deal_to_caller(opponents, seating, games.rows[self.ended[t]], SKIP_FORCED)

    def experience(self) -> tuple[Experience, NDArray[np.int64]]:
        """All decisions, and the rows of those whose advantage is known."""
        settings, costs = self.settings, self.rewards[COSTS]
        costs.fill(0)
        charges = -settings.move_cost * self.is_charged
        np.put_along_axis(costs, self.players[..., None], charges[..., None], axis=-1)
        costs[self.truncated] -= TRUNCATION_COST
        advantages = np.empty_like(self.values)
        for part, (values, rewards) in enumerate(zip(self.values, self.rewards, strict=True)):
            advantages[part], is_known = seat_advantages(
                self.players, values, rewards, self.ended, settings.gamma, settings.gae_lambda
            )
        columns = (
            self.inputs,
            self.allowed,
            self.actions,
            self.log_probs,
            advantages.sum(axis=0),
            np.moveaxis(advantages + self.values, 0, -1).copy(),
        )
        rows = (column.reshape(-1, *column.shape[2:]) for column in columns)
        return Experience._make(rows), np.flatnonzero(is_known)

    def metrics(self) -> Metrics:
        if not self.ended.any():
            return {}
        return {
            "game_length": float(self.lengths[self.ended].mean()),
            "truncated_share": float(self.truncated.sum() / self.ended.sum()),
        }


@kernel()
def _sample(
    rows: Int64s, outputs: Int64s, logits: Floats, rng: Struct, actions: Int64s, log_probs: Floats
) -> None:
    """Draw from the softmax over each row's logits."""
    end = 0
    for row in range(len(actions)):
        start, highest = end, logits[end]
        while end < len(rows) and rows[end] == row:
            highest = max(highest, logits[end])
            end += 1
        total, chosen = np.float32(0), start
        for k in range(start, end):
            weight = np.exp(logits[k] - highest)
            total += weight
            if fraction(rng[0]) * total < weight:
                chosen = k
        actions[row] = outputs[chosen]
        log_probs[row] = logits[chosen] - highest - np.log(total)
