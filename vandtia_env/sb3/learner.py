"""Stable-Baselines3's MaskablePPO as the learner of a run.

As in self-play PPO, an iteration's random numbers all follow from the seed and its number.
"""

import math
from itertools import count, pairwise
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.utils import set_random_seed
from torch import Tensor, nn

from vandtia_env.agents.network import Layer, Network, NetworkAgent
from vandtia_env.engine.registry import find_game
from vandtia_env.engine.rng import Purpose, derive
from vandtia_env.envs.core.many import CALLER
from vandtia_env.envs.core.seats import ManySeats
from vandtia_env.learning.config import SELF, Config
from vandtia_env.learning.inputs import Encoding, fit_encoding
from vandtia_env.learning.learner import Metrics, Snapshot
from vandtia_env.learning.opponents import OpponentMix
from vandtia_env.learning.runtime import torch_state
from vandtia_env.learning.runtime.devices import find_device
from vandtia_env.learning.tables import training_tables
from vandtia_env.sb3.training_games import TrainingGames


class _Trunk(BaseFeaturesExtractor):
    """Hidden layers that the policy and the critic share, which SB3's `net_arch` cannot state."""

    def __init__(self, observation_space: "spaces.Box[np.float32]", hidden: list[int]) -> None:
        super().__init__(observation_space, hidden[-1])
        widths = [observation_space.shape[0], *hidden]
        self.layers = nn.ModuleList(nn.Linear(*pair) for pair in pairwise(widths))

    def forward(self, signal: Tensor) -> Tensor:
        for layer in self.layers:
            signal = layer(signal).relu_()
        return signal


def shared_layers(hidden: list[int]) -> dict[str, Any]:
    """The `policy_kwargs` for a network of the shape that self-play PPO has."""
    trunk = {"features_extractor_class": _Trunk, "features_extractor_kwargs": {"hidden": hidden}}
    return trunk | {"net_arch": []}


class SB3Learner:
    """It learns from one seat a game. Against `self`, a copy of the policy has the others."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.game = find_game(config.game)
        self.steps = self.iteration = 0
        self.learning_rate = config.ppo.learning_rate

        rng = np.random.default_rng(self._seed())
        tables = training_tables(config, rng)
        self.opponent_mix = OpponentMix(config, [table.players for table in tables], rng)
        self.seats = ManySeats(self.game, tables, len(tables), skip_forced=True)
        self._build(fit_encoding(self.game, tables, config.network.features))
        self._seat_opponents()
        self.seats.seed(self._seed())
        self.seats.deal(self.seats.rows)

    def _build(self, encoding: Encoding) -> None:
        ppo = self.config.ppo
        self.games = TrainingGames(self.seats, encoding, ppo.move_cost)
        # SB3 cannot normalise the advantages of a last minibatch that has a single row.
        minibatch = next(n for n in count(ppo.minibatch) if ppo.games * ppo.rollout % n != 1)
        self.model = MaskablePPO(
            "MlpPolicy",
            self.games,
            learning_rate=lambda _: self.learning_rate,
            n_steps=ppo.rollout,
            batch_size=minibatch,
            n_epochs=ppo.epochs,
            gamma=ppo.gamma,
            gae_lambda=ppo.gae_lambda,
            clip_range=ppo.clip,
            ent_coef=ppo.entropy,
            vf_coef=ppo.value_weight,
            max_grad_norm=ppo.max_grad_norm,
            policy_kwargs=shared_layers(self.config.network.hidden),
            seed=self._seed() % 2**32,
            device=find_device(self.config.device),
        )
        self.model.set_logger(Logger(folder=None, output_formats=[]))
        self.model.policy.action_net.register_forward_hook(_require_finite)

    def _seed(self) -> int:
        return derive(self.config.seed, Purpose.TRAINING, self.iteration)

    def _seat_opponents(self) -> None:
        network, seed = self.network(), self._seed()
        if self.opponent_mix.wants_newcomer(self.steps):
            self.opponent_mix.admit(network, self.steps)
        agents, seating = self.opponent_mix.seat(seed)
        choice = seating.max(axis=1, keepdims=True)
        choice[choice == CALLER] = len(agents)
        twin = NetworkAgent(self.game, SELF, network, temperature=1.0, seed=seed)
        self.seats.seat_opponents([*agents, twin], choice)

    def iterate(self, progress: float) -> Metrics:
        self.iteration += 1
        self.learning_rate = self.config.ppo.learning_rate * (1 - progress)
        self._seat_opponents()
        self.seats.seed_seats(self._seed())
        set_random_seed(self._seed() % 2**32)
        decisions = self.config.ppo.games * self.config.ppo.rollout
        try:
            self.model.learn(decisions)
        except FloatingPointError:
            return {"value_loss": math.nan}
        self.steps += decisions
        logged = {name: float(value) for name, value in self.model.logger.name_to_value.items()}
        metrics = self.games.metrics() | {
            "entropy": -logged["train/entropy_loss"],
            "kl": logged["train/approx_kl"],
            "clip_fraction": logged["train/clip_fraction"],
            "value_loss": logged["train/value_loss"],
        }
        if not math.isnan(explained := logged["train/explained_variance"]):  # Returns all alike.
            metrics["explained_variance"] = explained
        return metrics

    def network(self) -> Network:
        """With no critic: SB3's mixes the game's reward with the learner's costs."""
        policy, encoding = self.model.policy, self.games.encoding
        modules = (*policy.features_extractor.modules(), policy.action_net)
        first, *others = (
            Layer(*(part.detach().cpu().numpy().copy() for part in (module.weight, module.bias)))
            for module in modules
            if isinstance(module, nn.Linear)
        )
        with np.errstate(all="ignore"):  # The run looks for NaN and infinity itself.
            scaled = first.weight * encoding.scale
            first = Layer(scaled, first.bias - (scaled * encoding.mean).sum(axis=1))
        return encoding.network([first, *others])

    def snapshot(self) -> Snapshot:
        tensors, data = self.opponent_mix.snapshot()
        tensors |= torch_state.pack(self.model.policy, self.model.policy.optimizer)
        tensors |= self.games.encoding.tensors()
        data |= self.seats.snapshot() | {"steps": self.steps, "iteration": self.iteration}
        return Snapshot(tensors, data)

    def restore(self, snapshot: Snapshot) -> None:
        tensors, data = snapshot
        self.steps, self.iteration = data["steps"], data["iteration"]
        self._build(self.games.encoding.restored(tensors))
        torch_state.unpack(tensors, self.model.policy, self.model.policy.optimizer)
        self.opponent_mix.restore(snapshot)
        self.seats.restore(data)


def _require_finite(module: nn.Module, inputs: object, logits: Tensor) -> None:
    """Tell divergence apart from other faults, before torch meets it with a page of numbers."""
    if not torch.isfinite(logits.detach().sum()):
        raise FloatingPointError
