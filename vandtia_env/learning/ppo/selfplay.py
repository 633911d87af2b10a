"""Self-play PPO on the batch engine. `iterate` is the algorithm, and the rest keeps it going.

An iteration's random numbers all follow from the seed, the iteration's number and the worker's
rank. So a run stores only the weights, the optimisers, the pool, the games in progress, and with
`ppo.overlap` the rollout that it has not yet learned from.
"""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np
import torch

from vandtia_env.agents.base import Agent
from vandtia_env.agents.checkpoint import Checkpoint
from vandtia_env.engine.jit import Struct
from vandtia_env.engine.kernels import SKIP_FORCED
from vandtia_env.engine.options import Options
from vandtia_env.engine.registry import find_game
from vandtia_env.engine.rng import Purpose, derive, new_rng, seeds
from vandtia_env.learning.config import Config
from vandtia_env.learning.inputs import fit_encoding
from vandtia_env.learning.learner import Graph, Metrics, SavedAgent, State, schedule
from vandtia_env.learning.machine import find_device, overlaps, seeded, side_by_side
from vandtia_env.learning.models import optimizers
from vandtia_env.learning.models.mlp import ActorCritic
from vandtia_env.learning.models.policy import Policy, Predictor
from vandtia_env.learning.opponents import OpponentMix
from vandtia_env.learning.ppo.advantages import Experience, estimate_advantages, restored, stored
from vandtia_env.learning.ppo.rollout import Rollout, load_potential
from vandtia_env.learning.ppo.update import PPO
from vandtia_env.learning.process_group import ProcessGroup
from vandtia_env.learning.references import at_home, load_function
from vandtia_env.learning.tables import training_tables
from vandtia_env.runner.many import ManyGames, Seating
from vandtia_env.support.arrays import Int64s
from vandtia_env.support.extras import require


class SelfPlay:
    rollout: Rollout

    def __init__(self, config: Config, group: ProcessGroup, init: SavedAgent | None = None) -> None:
        self.config = config
        self.group = group
        self.game = find_game(config.game)
        self.steps = self.iteration = 0
        self.overlaps = overlaps(config, group.size)
        self.collected: tuple[Experience, Int64s] | None = None
        """With overlap: the rollout that the next update learns from, and its usable rows."""
        self.device = find_device(config.device, group.local_rank)

        rng = np.random.default_rng(self._seed())
        tables = training_tables(config, rng)
        policy = build_policy(config, tables, init)  # First, so that its modules keep their names.
        self.opponent_mix = OpponentMix(config, tables, rng)
        self.potential = load_potential(config.shaping)
        self.games = ManyGames(self.game, tables, np.zeros(len(tables), np.uint64), policy.history)
        self._use(policy)
        self._deal()
        if self.potential:  # A fault in it should show before the run has begun.
            self.potential(self.games.arrays.observation)

    def iterate(self, progress: float, length: int | None = None) -> Metrics:
        self.iteration += 1
        config, policy, seed = self.config, self.policy, self._seed()
        overlaps = self._set_length(length or config.ppo.rollout)
        with seeded(seed, self.device):
            with torch.no_grad():
                predict = policy.eval().predictor()
            rng = new_rng(seed, Purpose.SAMPLING)
            collect = partial(self._collect, predict, *self._opponents(), rng)
            experience, usable = self.collected or collect()

            policy.train()
            factors, shuffler = (
                schedule(config, self.iteration, progress),
                np.random.default_rng(seed),
            )
            update = partial(self.ppo.update, experience, usable, factors, shuffler)
            if overlaps:
                self.collected, metrics = side_by_side(collect, update, config.threads)
            else:
                self.collected, metrics = None, update()
        policy.admit_new_moves(self.iteration)
        self.group.average(policy.statistics())
        self.steps += self.group.total(len(usable))
        return self.rollout.metrics() | metrics

    def _set_length(self, length: int) -> bool:
        """Returns whether to overlap, which a shortened iteration has no time for."""
        if not self.opponent_mix.has_others:  # Some seat must decide twice, or nothing is learned.
            length = max(length, 1 + max(table.players for table in self.games.tables))
        if length != len(self.rollout.actions):
            self.rollout = Rollout(self.games, self.policy, length, self.potential)
        if length < self.config.ppo.rollout:
            self.collected = None
        return self.overlaps and length == self.config.ppo.rollout

    def _collect(
        self, predict: Predictor, opponents: list[Agent], seating: Seating, rng: Struct
    ) -> tuple[Experience, Int64s]:
        with torch.no_grad():
            self.rollout.collect(predict, opponents, seating, rng)
        experience, usable = estimate_advantages(self.rollout, self.config.ppo)
        if self.overlaps:  # The next rollout is written into the same arrays.
            experience = deepcopy(experience)
        return experience, usable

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
        tensors |= optimizers.pack(self.policy, *self.ppo.optimisers)
        tensors |= self.policy.encoding.tensors()
        if self.collected:
            tensors |= stored(*self.collected)
        counters = {"steps": self.steps, "iteration": self.iteration}
        return State(tensors, data | counters | {"games": [self.games.snapshot()]})

    def restore(self, state: State) -> None:
        """A worker that the stored run did not have starts on new deals."""
        tensors, data = state
        self.steps, self.iteration = data["steps"], data["iteration"]
        self._use(self.policy.shaped_for(tensors))
        optimizers.unpack(tensors, self.policy, *self.ppo.optimisers)
        self.opponent_mix.restore(state)
        self.collected = restored(tensors, self.rollout) if self.overlaps else None
        if self.group.rank < len(data["games"]):
            self.games.restore(data["games"][self.group.rank])
        else:
            self._deal()

    def close(self) -> None:
        self.games.abandon()


def build_policy(config: Config, tables: Sequence[Options], init: SavedAgent | None) -> Policy:
    """With the weights of `init`, which `warm_start` has found to be of the config's kind."""
    game, settings = find_game(config.game), config.network
    if settings.module is not None:
        require("train", "onnx", "onnxscript", "onnxruntime")
        from vandtia_env.learning.models.own import OwnNetwork  # The exporter is slow to import.

        make = load_function(settings.module, "network.module")
        ppo = config.ppo
        minibatch = min(ppo.minibatch, ppo.games * ppo.rollout * ppo.sample_share)
        fewest_rows = 1 if minibatch < 4 else 8  # Not every decision can be learned from.
        with at_home(settings.module):
            own = OwnNetwork(make, game, settings.features, config.seed, fewest_rows)
        if isinstance(init, Graph):
            own.start_from(init)
        return own
    network = init.network if isinstance(init, Checkpoint) else None
    encoding = fit_encoding(game, tables, settings.features, network)
    ours = ActorCritic(encoding, settings.hidden, config.seed, settings.activation)
    if network:
        ours.start_from(network)
    return ours
