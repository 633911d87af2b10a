"""Self-play PPO on the batch engine. `iterate` is the algorithm, and the rest keeps it going.

An iteration's random numbers all follow from the seed, the iteration's number and the worker's
rank. So the weights, the optimisers, the pool and the games in progress are all that a run stores.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from vandtia_env.agents.base import Agent
from vandtia_env.engine.kernels import SKIP_FORCED
from vandtia_env.engine.registry import find_game
from vandtia_env.engine.rng import Purpose, derive, new_rng, seeds
from vandtia_env.envs.core.many import ManyGames, Seating
from vandtia_env.learning.config import Config
from vandtia_env.learning.learner import Metrics, State
from vandtia_env.learning.models.building import build_policy
from vandtia_env.learning.models.policy import Policy
from vandtia_env.learning.opponents import OpponentMix
from vandtia_env.learning.ppo.advantages import estimate_advantages
from vandtia_env.learning.ppo.rollout import Rollout
from vandtia_env.learning.ppo.update import PPO
from vandtia_env.learning.runtime import torch_state
from vandtia_env.learning.runtime.devices import find_device, seeded
from vandtia_env.learning.runtime.process_group import ProcessGroup
from vandtia_env.learning.saved_agents import SavedAgent
from vandtia_env.learning.schedule import schedule
from vandtia_env.learning.shaping import load_potential
from vandtia_env.learning.tables import training_tables


class SelfPlay:
    def __init__(self, config: Config, group: ProcessGroup, init: SavedAgent | None = None) -> None:
        self.config = config
        self.group = group
        self.game = find_game(config.game)
        self.steps = self.iteration = 0
        self.device = find_device(config.device, group.local_rank)

        rng = np.random.default_rng(self._seed())
        tables = training_tables(config, rng)
        self.opponent_mix = OpponentMix(config, tables, rng)
        self.potential = load_potential(config.shaping)
        policy = build_policy(config, tables, init)
        self.games = ManyGames(self.game, tables, np.zeros(len(tables), np.uint64), policy.history)
        self._use(policy)
        self._deal()
        if self.potential:  # A fault in it should show before the run has begun.
            self.potential(self.games.arrays.observation)

    def iterate(self, progress: float) -> Metrics:
        self.iteration += 1
        config, policy, seed = self.config, self.policy, self._seed()
        with seeded(seed, self.device):
            with torch.no_grad():
                rng = new_rng(seed, Purpose.SAMPLING)
                self.rollout.collect(policy.eval().predictor(), *self._opponents(), rng)

            experience, usable = estimate_advantages(self.rollout, config.ppo)

            policy.train()
            factors = schedule(config, self.iteration, progress)
            metrics = self.ppo.update(experience, usable, factors, np.random.default_rng(seed))
        policy.admit_new_moves(self.iteration)
        self.group.average(policy.statistics())
        self.steps += self.group.total(len(usable))
        return self.rollout.metrics() | metrics

    def _use(self, policy: Policy) -> None:
        self.policy = policy.to(self.device)
        self.ppo = PPO(policy, self.config.ppo, self.group)
        self.rollout = Rollout(self.games, policy, self.config.ppo.rollout, self.potential)

    def _seed(self) -> int:
        return derive(self.config.seed, Purpose.TRAINING, self.iteration, self.group.rank)

    def _opponents(self) -> tuple[list[Agent], Seating]:
        if self.opponent_mix.needs_member(self.steps):
            self.opponent_mix.pool.add(self.saved_agent(1.0, 0.0, {}))
        return self.opponent_mix.seat(self._seed(), self.player)

    def _deal(self) -> None:
        games = self.games
        games.arrays.states["seed"] = seeds(self._seed(), len(games.rows), Purpose.TRAINING)
        games.deal_to_caller(*self._opponents(), games.rows, SKIP_FORCED)

    def saved_agent(
        self, temperature: float, epsilon: float, config: Mapping[str, Any]
    ) -> SavedAgent:
        return self.policy.saved_agent(temperature, epsilon, self.steps, config)

    def player(self, saved: SavedAgent, name: str) -> Agent:
        return self.policy.player(saved, name)

    def state(self) -> State:
        tensors, data = self.opponent_mix.state()
        tensors |= torch_state.pack(self.policy, *self.ppo.optimisers)
        tensors |= self.policy.encoding.tensors()
        counters = {"steps": self.steps, "iteration": self.iteration}
        return State(tensors, data | counters | {"games": [self.games.snapshot()]})

    def restore(self, state: State) -> None:
        """A worker that the stored run did not have starts on new deals."""
        tensors, data = state
        self.steps, self.iteration = data["steps"], data["iteration"]
        self._use(self.policy.shaped_for(tensors))
        torch_state.unpack(tensors, self.policy, *self.ppo.optimisers)
        self.opponent_mix.restore(state)
        if self.group.rank < len(data["games"]):
            self.games.restore(data["games"][self.group.rank])
        else:
            self._deal()

    def close(self) -> None:
        self.games.abandon()
