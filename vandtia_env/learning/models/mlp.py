"""Our own network in torch: a multilayer perceptron, which is saved as a checkpoint."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor, nn

from vandtia_env.learning.inputs import Encoding
from vandtia_env.learning.learner import Tensors
from vandtia_env.learning.models.passes import VALUES, Weights, forward
from vandtia_env.learning.models.policy import OUTCOME, Policy, Predictor
from vandtia_env.learning.runtime.devices import fast_dtype
from vandtia_env.learning.saved_agents import SavedAgent, checkpoint
from vandtia_env.nn.network import Layer, Network

_RISES, _LOGIT_RISE = 32, 0.25


class ActorCritic(Policy):
    """Hidden layers shared by the actor and the critics, and one output layer for all.

    The game's reward has a critic of its own, so that a checkpoint can tell how a game is going.
    """

    critics = VALUES
    mean: Tensor
    scale: Tensor

    def __init__(
        self,
        encoding: Encoding,
        hidden: list[int],
        seed: int,
        activation: Literal["relu", "tanh"] = "relu",
    ) -> None:
        super().__init__()
        self.encoding, self.hidden, self.activation = encoding, hidden, activation
        self.register_buffer("mean", torch.from_numpy(encoding.mean.copy()))
        self.register_buffer("scale", torch.from_numpy(encoding.scale.copy()))
        widths = [len(encoding.inputs), *hidden, len(encoding.outputs) + VALUES]
        generator = torch.Generator().manual_seed(seed)
        self.layers = [nn.Linear(*pair) for pair in pairwise(widths)]
        for index, layer in enumerate(self.layers):
            self.add_module(f"layer{index}", layer)
            gain = 2**0.5 if index < len(hidden) else 0.01
            nn.init.orthogonal_(layer.weight, gain, generator)
            nn.init.zeros_(layer.bias)

    def shaped_for(self, tensors: Tensors) -> "ActorCritic":
        return ActorCritic(self.encoding.restored(tensors), self.hidden, 0, self.activation)

    def hidden_matrices(self) -> list[Tensor]:
        return [layer.weight for layer in self.layers[:-1]]

    def predictor(self) -> Predictor:
        """It has its own copy of the weights, so it can play during an update."""
        weights = self.weights(fast_dtype(self.mean.device, max(self.hidden, default=0)))
        return lambda inputs, masks, _: forward(weights, inputs, masks, self.activation)

    def weights(self, dtype: torch.dtype) -> Weights:
        """For `forward`, with inputs less `encoding.usual`."""
        *hidden, last = self._unscaled(torch.from_numpy(self.encoding.usual).to(self.mean))
        parts = [part for weight, bias in hidden for part in (weight.T.contiguous(), bias)]
        return [part.to(dtype, copy=True) for part in (*parts, *last)]

    def _unscaled(self, origin: Tensor | float) -> list[tuple[Tensor, Tensor]]:
        """Each layer's weight and bias, for inputs that are not scaled, less `origin`."""
        first, *others = self.layers
        scaled = first.weight * self.scale
        pairs = [(scaled, first.bias - scaled @ (self.mean - origin))]
        return pairs + [(layer.weight, layer.bias) for layer in others]

    def export(self) -> Network:
        """The same policy, with an output for each of the game's moves."""
        *hidden, (weight, bias) = (
            Layer(*(part.detach().cpu().numpy().copy() for part in pair))
            for pair in self._unscaled(0.0)
        )
        policy, outcome = Layer(weight[:-VALUES], bias[:-VALUES]), [OUTCOME - VALUES]
        value = Layer(weight[outcome], bias[outcome])
        return self.encoding.network([*hidden, policy], value, self.activation)

    def saved_agent(
        self, temperature: float, epsilon: float, steps: int, config: Mapping[str, Any]
    ) -> SavedAgent:
        return checkpoint(self.encoding.game, self.export(), temperature, epsilon, steps, config)

    def start_from(self, network: Network) -> None:
        """The inverse of `export`, for a network of this shape whose inputs the encoding has."""
        width = network.policy.weight.shape[1]
        values = Layer(np.zeros((VALUES, width), np.float32), np.zeros(VALUES, np.float32))
        if network.value:
            values.weight[OUTCOME], values.bias[[OUTCOME]] = network.value
        copy_layers(self.encoding.layers_of(network, values), self.layers)

    def admit_new_moves(self, iteration: int) -> None:
        admit_new_moves(self.layers[-1].bias, self.encoding, iteration)


@torch.no_grad()
def copy_layers(layers: list[Layer], into: list[nn.Linear]) -> None:
    for layer, linear in zip(layers, into, strict=True):
        linear.weight.copy_(torch.from_numpy(layer.weight))
        linear.bias.copy_(torch.from_numpy(layer.bias))


@torch.no_grad()
def admit_new_moves(biases: Tensor, encoding: Encoding, iteration: int) -> None:
    """Moves that a network never had start as its last choice, where no gradient reaches them.
    So their logits are raised a little at a time, until the policy tries them now and then."""
    if iteration <= _RISES:
        biases[encoding.new_outputs.tolist()] += _LOGIT_RISE
