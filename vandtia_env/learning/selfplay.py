"""Self-play PPO on the batch engine.

An iteration's random numbers all follow from the seed, the iteration's number and the worker's
rank. So the weights, the optimiser, the pool and the games in progress are all that a run stores.
"""

import numpy as np
import torch

from vandtia_env.agents.base import Agent
from vandtia_env.agents.network import Network
from vandtia_env.envs.many import ManyGames, Seating
from vandtia_env.games import find_game
from vandtia_env.games.chance import Purpose, derive, new_dice, seeds
from vandtia_env.games.kernels import SKIP_FORCED
from vandtia_env.learning import torch_state
from vandtia_env.learning.config import Config
from vandtia_env.learning.hardware import fast_dtype, find_device
from vandtia_env.learning.inputs import Encoding, fit_encoding
from vandtia_env.learning.learner import Metrics, Snapshot
from vandtia_env.learning.model import ActorCritic
from vandtia_env.learning.opponents import Lineup
from vandtia_env.learning.ppo import PPO
from vandtia_env.learning.rollout import Rollout
from vandtia_env.learning.tables import training_tables
from vandtia_env.learning.team import Team


class SelfPlay:
    def __init__(self, config: Config, team: Team) -> None:
        self.config = config
        self.team = team
        self.game = find_game(config.game)
        self.steps = self.iteration = 0
        self.device = find_device(config.device, team.local_rank)
        self.dtype = fast_dtype(self.device)

        dice = np.random.default_rng(self._seed())
        tables = training_tables(config, dice)
        self.lineup = Lineup(config, [table.players for table in tables], dice)
        self.games = ManyGames(self.game, tables, np.zeros(len(tables), np.uint64))
        self._build(team.broadcast(fit_encoding(self.game, tables, config.network.features)))
        self._deal()

    def _build(self, encoding: Encoding) -> None:
        self.model = ActorCritic(encoding, self.config.network.hidden, self.config.seed)
        self.model.to(self.device)
        self.ppo = PPO(self.model, self.config.ppo, self.dtype, self.team)
        self.rollout = Rollout(self.games, encoding, self.config.ppo)

    def _seed(self) -> int:
        return derive(self.config.seed, Purpose.TRAINING, self.iteration, self.team.rank)

    def _opponents(self) -> tuple[list[Agent], Seating]:
        if self.lineup.wants_newcomer(self.steps):
            self.lineup.admit(self.network(), self.steps)
        return self.lineup.seat(self._seed())

    def _deal(self) -> None:
        games = self.games
        games.arrays.states["seed"] = seeds(self._seed(), len(games.rows), Purpose.TRAINING)
        games.deal_to_caller(*self._opponents(), games.rows, SKIP_FORCED)

    def improve(self, progress: float) -> Metrics:
        self.iteration += 1
        seed = self._seed()
        with torch.no_grad():
            weights = self.model.weights(self.dtype)
            self.rollout.play(weights, *self._opponents(), new_dice(seed, Purpose.SAMPLING))
        experience, usable = self.rollout.experience()
        metrics = self.ppo.update(experience, usable, progress, np.random.default_rng(seed))
        self.steps += self.team.total(len(usable))
        return self.rollout.metrics() | metrics

    def network(self) -> Network:
        return self.model.export()

    def snapshot(self) -> Snapshot:
        tensors, data = self.lineup.snapshot()
        tensors |= torch_state.pack(self.model, *self.ppo.optimisers)
        tensors |= self.model.encoding.tensors()
        games = self.team.gather(self.games.snapshot())
        return Snapshot(
            tensors, data | {"steps": self.steps, "iteration": self.iteration, "games": games}
        )

    def restore(self, snapshot: Snapshot) -> None:
        """A worker that the stored run did not have starts on new deals."""
        tensors, data = snapshot
        self.steps, self.iteration = data["steps"], data["iteration"]
        self._build(self.model.encoding.restored(tensors))
        torch_state.unpack(tensors, self.model, *self.ppo.optimisers)
        self.lineup.restore(snapshot)
        if self.team.rank < len(data["games"]):
            self.games.restore(data["games"][self.team.rank])
        else:
            self._deal()
