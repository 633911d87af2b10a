"""Stable-Baselines3's MaskablePPO as the learner of a run."""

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

from vandtia_env.agents.checkpoint import Checkpoint
from vandtia_env.agents.network import Layer
from vandtia_env.learning import learner
from vandtia_env.learning.config import SELF, Config
from vandtia_env.learning.inputs import Encoding, fit_encoding
from vandtia_env.learning.learner import DivergenceError, Learner, Metrics, MoveCosts, State
from vandtia_env.learning.machine import find_device
from vandtia_env.learning.models.mlp import admit_new_moves, as_layer, copy_layers
from vandtia_env.runner.many import CALLER
from vandtia_env.runner.seats import ManySeats
from vandtia_env.sb3.vec_env import Infos, SeatsVecEnv
from vandtia_env.support.arrays import Flags, Floats

_MAX_RATE = 1e37
"""Adam's first step is ten times its rate, and must be a float32."""


class SB3Learner(Learner):
    """It learns from one seat a game. Against `self`, a copy of the policy has the others."""

    def __init__(self, config: Config, init: Checkpoint | None = None) -> None:
        super().__init__(config)
        self.learning_rate = config.ppo.learning_rate
        self.seats = ManySeats(self.game, self.tables, len(self.tables), skip_forced=True)
        network = init.network if init else None
        self._build(fit_encoding(self.game, self.tables, config.network.features, network))
        if network:
            copy_layers(self.games.encoding.layers_of(network), self._layers())
        self._seat_opponents()
        self.seats.seed(self.seed)
        self.seats.deal(self.seats.rows)

    def _build(self, encoding: Encoding) -> None:
        ppo, network = self.config.ppo, self.config.network
        self.games = _TrainingGames(self.seats, encoding, MoveCosts(self.tables, ppo))
        self.model = MaskablePPO(
            "MlpPolicy",
            self.games,
            learning_rate=lambda _: self.learning_rate,
            n_steps=ppo.rollout,
            batch_size=ppo.games * ppo.rollout,
            n_epochs=ppo.epochs,
            gamma=ppo.gamma,
            gae_lambda=ppo.gae_lambda,
            clip_range=ppo.clip,
            ent_coef=ppo.entropy,
            vf_coef=ppo.value_weight,
            max_grad_norm=ppo.max_grad_norm,
            policy_kwargs=shared_layers(network.hidden, network.activation),
            seed=self.seed % 2**32,
            device=find_device(self.config.device),
        )
        self.model.set_logger(Logger(folder=None, output_formats=[]))
        self.model.policy.action_net.register_forward_hook(_require_finite)

    def _seat_opponents(self) -> None:
        agents, seating = self.opponents()
        itself = self.saved_agent(1.0, 0.0, {}).agent(SELF, self.seed)
        choice = seating.max(axis=1, keepdims=True)
        choice[choice == CALLER] = len(agents)
        self.seats.seat_opponents([*agents, itself], choice)

    def iterate(self, progress: float, length: int | None = None) -> Metrics:
        self.iteration += 1
        model, ppo = self.model, self.config.ppo
        model.n_steps = model.rollout_buffer.buffer_size = length or ppo.rollout
        decisions = ppo.games * model.n_steps
        # SB3 cannot normalise the advantages of a last minibatch that has a single row.
        model.batch_size = next(n for n in count(ppo.minibatch) if decisions % n != 1)
        factors = self.schedule(progress)
        self.learning_rate = min(ppo.learning_rate * factors.rate, _MAX_RATE)
        model.ent_coef = ppo.entropy * factors.entropy
        self._seat_opponents()
        self.seats.seed_seats(self.seed)
        set_random_seed(self.seed % 2**32)
        with np.errstate(all="ignore"):  # The run looks for NaN and infinity itself.
            model.learn(decisions)
        admit_new_moves(self._layers()[-1].bias, self.games.encoding, self.iteration)
        self.steps += decisions
        logged = {name: float(value) for name, value in model.logger.name_to_value.items()}
        if not math.isfinite(logged["train/loss"]):  # Clipping would turn its gradient into 0.
            raise DivergenceError
        metrics = learner.game_metrics(self.games.lengths, self.games.truncated) | {
            "entropy": -logged["train/entropy_loss"],
            "kl": logged["train/approx_kl"],
            "clip_fraction": logged["train/clip_fraction"],
            "value_loss": logged["train/value_loss"],
        }
        if not math.isnan(explained := logged["train/explained_variance"]):  # Returns all alike.
            metrics["explained_variance"] = explained
        return metrics

    def _layers(self) -> list[nn.Linear]:
        modules = (*self.model.policy.features_extractor.modules(), self.model.policy.action_net)
        return [module for module in modules if isinstance(module, nn.Linear)]

    def saved_agent(self, temperature: float, epsilon: float, config: dict[str, Any]) -> Checkpoint:
        """With no critic: SB3's mixes the game's reward with the learner's costs."""
        encoding = self.games.encoding
        first, *others = (as_layer(layer.weight, layer.bias) for layer in self._layers())
        with np.errstate(all="ignore"):
            scaled = first.weight * encoding.scale
            first = Layer(scaled, first.bias - (scaled * encoding.mean).sum(axis=1))
        network = encoding.network([first, *others], None, self.config.network.activation)
        learner.require_finite(network)
        return Checkpoint(self.game, network, temperature, self.steps, config, epsilon=epsilon)

    def state(self) -> State:
        tensors, data = super().state()
        tensors |= learner.pack(self.model.policy, self.model.policy.optimizer)
        tensors |= self.games.encoding.tensors()
        return State(tensors, data | self.seats.snapshot())

    def restore(self, state: State) -> None:
        super().restore(state)
        tensors, data = state
        self._build(self.games.encoding.restored(tensors))
        learner.unpack(tensors, self.model.policy, self.model.policy.optimizer)
        self.seats.restore(data)

    def close(self) -> None:
        self.seats.games.abandon()


def shared_layers(hidden: list[int], activation: str = "relu") -> dict[str, Any]:
    """The `policy_kwargs` for a network of the shape that self-play PPO has."""
    shape = {"hidden": hidden, "activation": activation}
    return {"features_extractor_class": _Trunk, "features_extractor_kwargs": shape, "net_arch": []}


class _Trunk(BaseFeaturesExtractor):
    """Hidden layers that the policy and the critic share, which SB3's `net_arch` cannot state."""

    def __init__(
        self, observation_space: "spaces.Box[np.float32]", hidden: list[int], activation: str
    ) -> None:
        widths = [observation_space.shape[0], *hidden]
        super().__init__(observation_space, widths[-1])
        self.layers = nn.ModuleList(nn.Linear(*pair) for pair in pairwise(widths))
        self.activate = torch.relu_ if activation == "relu" else torch.tanh_

    def forward(self, signal: Tensor) -> Tensor:
        for layer in self.layers:
            signal = self.activate(layer(signal))
        return signal


class _TrainingGames(SeatsVecEnv):
    """Only the inputs and moves of `encoding`, and rewards less the learner's own costs.

    A truncated game ends for good, with the reward that the rules give it.
    """

    def __init__(self, seats: ManySeats, encoding: Encoding, costs: MoveCosts) -> None:
        inputs, moves = len(encoding.inputs), len(encoding.outputs)
        super().__init__(seats, spaces.Box(-np.inf, np.inf, (inputs,)), spaces.Discrete(moves))
        self.encoding = encoding
        self._costs = costs
        self._inputs = np.zeros((seats.size, inputs), np.int8)
        self._allowed = np.zeros((seats.size, moves), np.int8)
        self.lengths: list[int] = []
        """Of the games that have ended since `reset`."""
        self.truncated: list[bool] = []

    def reset(self) -> Floats:
        """Go on with the games in progress, since every rollout is a `learn` call of its own."""
        self.lengths, self.truncated = [], []
        return self._encoded()

    def step_wait(self) -> tuple[Floats, Floats, Flags, Infos]:
        seats, moves = self.seats, self.seats.games.arrays.states["moves"]
        before = moves.copy()
        rewards, terminated, truncated = seats.play(
            seats.rows, self._moves_of[seats.rows, self._actions]
        )
        rewards -= self._costs.between(before, moves)
        dones = terminated | truncated
        self.lengths += seats.games.arrays.length[dones].tolist()
        self.truncated += truncated[dones].tolist()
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


def _require_finite(module: nn.Module, inputs: object, logits: Tensor) -> None:
    """Tell divergence apart from other faults, before torch meets it with a page of numbers."""
    if not torch.isfinite(logits.detach().sum()):
        raise DivergenceError
