"""The games as a run with `algorithm = "sb3"` shows them to MaskablePPO."""

import numpy as np
from gymnasium import spaces

from vandtia_env.arrays import Flags, Floats
from vandtia_env.envs.core.seats import ManySeats
from vandtia_env.learning.inputs import Encoding
from vandtia_env.learning.learner import Metrics
from vandtia_env.learning.ppo.advantages import TRUNCATION_COST
from vandtia_env.sb3.vec_env import Infos, SeatsVecEnv


class TrainingGames(SeatsVecEnv):
    """Only the inputs and moves of `encoding`, and rewards less the learner's own costs.

    A truncated game ends for good, with its cost: a bootstrapped value would reward stalling.
    """

    def __init__(self, seats: ManySeats, encoding: Encoding, move_cost: float) -> None:
        inputs, moves = len(encoding.inputs), len(encoding.outputs)
        super().__init__(seats, spaces.Box(-np.inf, np.inf, (inputs,)), spaces.Discrete(moves))
        self.encoding = encoding
        self._move_cost = np.float32(move_cost)
        self._inputs = np.zeros((seats.size, inputs), np.int8)
        self._allowed = np.zeros((seats.size, moves), np.int8)
        self._ended = self._truncated = self._moves = 0

    def reset(self) -> Floats:
        """Go on with the games in progress, since every rollout is a `learn` call of its own."""
        self._ended = self._truncated = self._moves = 0
        return self._encoded()

    def step_wait(self) -> tuple[Floats, Floats, Flags, Infos]:
        seats = self.seats
        rewards, terminated, truncated = seats.play(
            seats.rows, self._moves_of[seats.rows, self._actions]
        )
        rewards -= self._move_cost
        rewards[truncated] -= TRUNCATION_COST
        dones = terminated | truncated
        self._ended += int(dones.sum())
        self._truncated += int(truncated.sum())
        self._moves += int(seats.games.arrays.length[dones].sum())
        seats.deal(seats.rows[dones])
        return self._encoded(), rewards, dones, [{} for _ in range(self.num_envs)]

    def _encoded(self) -> Floats:
        arrays, encoding = self.seats.games.arrays, self.encoding
        self._moves_of = encoding.encode(
            arrays.observation, arrays.action_mask, self._inputs, self._allowed
        )
        return (self._inputs - encoding.mean) * encoding.scale

    def action_masks(self) -> Flags:
        return self._allowed.astype(np.bool_)

    def metrics(self) -> Metrics:
        """Of the games that have ended since `reset`."""
        if not self._ended:
            return {}
        return {
            "game_length": self._moves / self._ended,
            "truncated_share": self._truncated / self._ended,
        }
