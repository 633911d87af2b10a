"""Self-play PPO on the batch engine. `iterate` is the algorithm, and the rest keeps it going.

A run stores the weights, the magnet, the optimisers, the pool, the games in progress, and with
`ppo.overlap` the rollout that it has not yet learned from.
"""

from collections.abc import Sequence
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np
import torch

from vandtia_env.agents.base import Agent
from vandtia_env.agents.checkpoint import Checkpoint
from vandtia_env.agents.loading import SavedAgent
from vandtia_env.agents.onnx_agent import Graph
from vandtia_env.engine.game import find_game
from vandtia_env.engine.jit import Struct
from vandtia_env.engine.kernels import SKIP_FORCED
from vandtia_env.engine.rng import Purpose, new_rng, seeds
from vandtia_env.engine.state import Options
from vandtia_env.learning.config import Config, PPOSettings
from vandtia_env.learning.inputs import fit_encoding
from vandtia_env.learning.learner import Learner, Metrics, State, game_metrics, pack, unpack
from vandtia_env.learning.machine import find_device, overlaps, seeded, side_by_side
from vandtia_env.learning.models.mlp import ActorCritic
from vandtia_env.learning.models.policy import Policy, Predictor
from vandtia_env.learning.ppo.advantages import Experience, estimate_advantages
from vandtia_env.learning.ppo.rollout import (
    Rollout,
    TrainingGames,
    load_potential,
    with_short_matches,
)
from vandtia_env.learning.ppo.update import PPO
from vandtia_env.learning.process_group import ProcessGroup
from vandtia_env.learning.references import at_home, load_function
from vandtia_env.runner.many import Seating
from vandtia_env.support.arrays import Int64s, Tensors
from vandtia_env.support.extras import require

Collected = tuple[Experience, Int64s]
"""A rollout's decisions, and the rows of those that can be learned from."""

_COLLECTED = [f"collected.{name}" for name in (*Experience._fields, "usable")]


class SelfPlay(Learner):
    rollout: Rollout

    def __init__(self, config: Config, group: ProcessGroup, init: SavedAgent | None = None) -> None:
        super().__init__(config, group.rank)
        self.group = group
        self.overlaps = overlaps(config, group.size)
        self.collected: Collected | None = None
        """With overlap: what the next update learns from."""
        self.device = find_device(config.device, group.local_rank)

        policy = _new_policy(config, self.tables, init)
        self.potential = load_potential(config.shaping)
        tables = self.tables
        if config.init is None:
            tables = with_short_matches(tables, config.ppo.move_limit)
        self.games = TrainingGames(self.game, tables, policy.history, config.ppo.endgame_share)
        self._use(policy)
        self._deal()
        if self.potential:  # A fault in it should show before the run has begun.
            self.potential(self.games.arrays.observation)

    def iterate(self, progress: float, length: int | None = None) -> Metrics:
        self.iteration += 1
        config, policy, seed = self.config, self.policy, self.seed
        overlaps = self._set_length(length or config.ppo.rollout)
        with seeded(seed, self.device):
            with torch.no_grad():
                predict = policy.eval().predictor()
            rng = new_rng(seed, Purpose.SAMPLING)
            collect = partial(self._collect, predict, *self.opponents(), rng)
            experience, usable = self.collected or collect()

            policy.train()
            shuffler = np.random.default_rng(seed)
            update = partial(self.ppo.update, experience, usable, self.schedule(progress), shuffler)
            if overlaps:
                self.collected, metrics = side_by_side(collect, update, config.threads)
            else:
                self.collected, metrics = None, update()
        policy.admit_new_moves(self.iteration)
        self.ppo.magnet.follow(self.iteration)
        self.group.average(policy.statistics())
        self.steps += sum(self.group.gather(len(usable)))
        played, ended = self.rollout, self.rollout.ended
        return game_metrics(played.moves_after[ended], played.truncated[ended]) | metrics

    def _set_length(self, length: int) -> bool:
        """Returns whether to overlap, which a shortened iteration has no time for."""
        if not self.opponent_mix.has_others:  # Some seat must decide twice, or nothing is learned.
            length = max(length, 1 + max(table.players for table in self.tables))
        if length != len(self.rollout.actions):
            self.rollout = Rollout(self.games, self.policy, length, self.potential)
        if length < self.config.ppo.rollout:
            self.collected = None
        return self.overlaps and length == self.config.ppo.rollout

    def _collect(
        self, predict: Predictor, opponents: list[Agent], seating: Seating, rng: Struct
    ) -> Collected:
        with torch.no_grad():
            self.rollout.collect(predict, opponents, seating, rng)
        experience, usable = estimate_advantages(self.rollout, self.config.ppo)
        if self.overlaps:  # The next rollout is written into the same arrays.
            experience = deepcopy(experience)
        return experience, usable

    def _use(self, policy: Policy) -> None:
        self.policy = policy
        policy.move_to(self.device)
        self.ppo = PPO(policy, self.config.ppo, self.group)
        self.rollout = Rollout(self.games, policy, self.config.ppo.rollout, self.potential)

    def _deal(self) -> None:
        games = self.games
        games.arrays.states["seed"] = seeds(self.seed, len(games.rows), Purpose.TRAINING)
        games.deal_to_caller(*self.opponents(), games.rows, SKIP_FORCED)

    def saved_agent(self, temperature: float, epsilon: float, config: dict[str, Any]) -> SavedAgent:
        sampling = {"temperature": temperature, "epsilon": epsilon}
        return self.policy.saved_agent(**sampling, steps=self.steps, config=config)

    def player(self, saved: SavedAgent, name: str) -> Agent:
        return self.policy.player(saved, name)

    def state(self) -> State:
        tensors, data = super().state()
        tensors |= pack(self.policy, *self.ppo.optimisers) | self.policy.encoding.tensors()
        tensors |= self.ppo.magnet.tensors()
        if self.collected:
            experience, usable = self.collected
            tensors |= zip(_COLLECTED, (*experience, usable), strict=True)
        return State(tensors, data | {"games": [self.games.snapshot()]})

    def restore(self, state: State) -> None:
        """A worker that the stored run did not have starts on new deals."""
        super().restore(state)
        tensors, data = state
        self._use(self.policy.shaped_for(tensors))
        unpack(tensors, self.policy, *self.ppo.optimisers)
        self.ppo.magnet.restore(tensors)
        has_collected = self.overlaps and _COLLECTED[-1] in tensors
        self.collected = _read_collected(tensors, self.rollout) if has_collected else None
        if self.group.rank < len(data["games"]):
            self.games.restore(data["games"][self.group.rank])
        else:
            self._deal()

    def close(self) -> None:
        self.games.abandon()


def _new_policy(config: Config, tables: Sequence[Options], init: SavedAgent | None) -> Policy:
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


def _read_collected(tensors: Tensors, rollout: Rollout) -> Collected:
    """Raises `ValueError` if what is stored is not of such a rollout."""
    *parts, usable = (tensors[name] for name in _COLLECTED)
    blank: Sequence[Any] = estimate_advantages(rollout, PPOSettings())[0]
    for name, part, model in zip(_COLLECTED, parts, blank, strict=False):
        if (part.shape, part.dtype) != (model.shape, model.dtype):
            raise ValueError(f"{name} has the wrong shape or type")
    is_row = (usable >= 0) & (usable < rollout.actions.size)
    if usable.ndim != 1 or usable.dtype.kind != "i" or not is_row.all():
        raise ValueError(f"{_COLLECTED[-1]} does not list rows of the rollout")
    return Experience(*parts), usable
