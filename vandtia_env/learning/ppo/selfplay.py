"""Self-play PPO on the batch engine.

An iteration's random numbers all follow from the seed, the iteration's number and the worker's
rank. So the weights, the optimiser, the pool and the games in progress are all that a run stores.
"""

import numpy as np
import torch

from vandtia_env.agents.base import Agent
from vandtia_env.agents.network import Network
from vandtia_env.engine.kernels import SKIP_FORCED
from vandtia_env.engine.registry import find_game
from vandtia_env.engine.rng import Purpose, derive, new_rng, seeds
from vandtia_env.envs.core.many import ManyGames, Seating
from vandtia_env.learning.config import Config
from vandtia_env.learning.inputs import Encoding, fit_encoding
from vandtia_env.learning.learner import Metrics, Snapshot
from vandtia_env.learning.models.mlp import ActorCritic
from vandtia_env.learning.opponents import OpponentMix
from vandtia_env.learning.ppo.rollout import Rollout
from vandtia_env.learning.ppo.update import PPO
from vandtia_env.learning.runtime import torch_state
from vandtia_env.learning.runtime.devices import fast_dtype, find_device
from vandtia_env.learning.runtime.process_group import ProcessGroup
from vandtia_env.learning.tables import training_tables


class SelfPlay:
    def __init__(self, config: Config, group: ProcessGroup) -> None:
        self.config = config
        self.group = group
        self.game = find_game(config.game)
        self.steps = self.iteration = 0
        self.device = find_device(config.device, group.local_rank)
        self.dtype = fast_dtype(self.device)

        rng = np.random.default_rng(self._seed())
        tables = training_tables(config, rng)
        self.opponent_mix = OpponentMix(config, [table.players for table in tables], rng)
        self.games = ManyGames(self.game, tables, np.zeros(len(tables), np.uint64))
        self._build(group.broadcast(fit_encoding(self.game, tables, config.network.features)))
        self._deal()

    def _build(self, encoding: Encoding) -> None:
        self.model = ActorCritic(encoding, self.config.network.hidden, self.config.seed)
        self.model.to(self.device)
        self.ppo = PPO(self.model, self.config.ppo, self.dtype, self.group)
        self.rollout = Rollout(self.games, encoding, self.config.ppo)

    def _seed(self) -> int:
        return derive(self.config.seed, Purpose.TRAINING, self.iteration, self.group.rank)

    def _opponents(self) -> tuple[list[Agent], Seating]:
        if self.opponent_mix.wants_newcomer(self.steps):
            self.opponent_mix.admit(self.network(), self.steps)
        return self.opponent_mix.seat(self._seed())

    def _deal(self) -> None:
        games = self.games
        games.arrays.states["seed"] = seeds(self._seed(), len(games.rows), Purpose.TRAINING)
        games.deal_to_caller(*self._opponents(), games.rows, SKIP_FORCED)

    def iterate(self, progress: float) -> Metrics:
        self.iteration += 1
        seed = self._seed()
        with torch.no_grad():
            weights = self.model.weights(self.dtype)
            self.rollout.play(weights, *self._opponents(), new_rng(seed, Purpose.SAMPLING))
        experience, usable = self.rollout.experience()
        metrics = self.ppo.update(experience, usable, progress, np.random.default_rng(seed))
        self.steps += self.group.total(len(usable))
        return self.rollout.metrics() | metrics

    def network(self) -> Network:
        return self.model.export()

    def snapshot(self) -> Snapshot:
        tensors, data = self.opponent_mix.snapshot()
        tensors |= torch_state.pack(self.model, *self.ppo.optimisers)
        tensors |= self.model.encoding.tensors()
        games = self.group.gather(self.games.snapshot())
        return Snapshot(
            tensors, data | {"steps": self.steps, "iteration": self.iteration, "games": games}
        )

    def restore(self, snapshot: Snapshot) -> None:
        """A worker that the stored run did not have starts on new deals."""
        tensors, data = snapshot
        self.steps, self.iteration = data["steps"], data["iteration"]
        self._build(self.model.encoding.restored(tensors))
        torch_state.unpack(tensors, self.model, *self.ppo.optimisers)
        self.opponent_mix.restore(snapshot)
        if self.group.rank < len(data["games"]):
            self.games.restore(data["games"][self.group.rank])
        else:
            self._deal()
