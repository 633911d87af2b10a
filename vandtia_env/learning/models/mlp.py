"""Our own network in torch: a multilayer perceptron, which is saved as a checkpoint.

A GPU multiplies whole matrices, and so does a CPU in bfloat16. In float32, a CPU is much faster if
it skips their zeros.
"""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from vandtia_env.agents.checkpoint import Checkpoint
from vandtia_env.agents.network import Layer, Network
from vandtia_env.learning.inputs import Encoding
from vandtia_env.learning.learner import require_finite
from vandtia_env.learning.machine import fast_dtype
from vandtia_env.learning.models.policy import OUTCOME, Policy, Prediction, Predictor, legal_actions
from vandtia_env.learning.models.sparse import SparsePass
from vandtia_env.support.arrays import Int8s, Tensors

VALUES = 2
"""The last outputs: an estimate for each part of the reward."""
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
        dtype = fast_dtype(self.mean.device, max(self.hidden, default=0))
        exact = self._unscaled(torch.from_numpy(self.encoding.usual).to(self.mean))
        layers = [
            (weight.to(dtype, copy=True), bias.to(dtype, copy=True)) for weight, bias in exact
        ]
        if (
            self.mean.is_cpu
            and dtype == torch.float32
            and self.activation == "relu"
            and self.hidden
        ):
            return SparsePass(layers)
        return partial(dense_pass, layers, self.activation)

    def _unscaled(self, origin: Tensor | float) -> list[tuple[Tensor, Tensor]]:
        """Each layer's weight and bias, for inputs that are not scaled, less `origin`."""
        first, *others = self.layers
        scaled = first.weight * self.scale
        pairs = [(scaled, first.bias - scaled @ (self.mean - origin))]
        return pairs + [(layer.weight, layer.bias) for layer in others]

    def export(self) -> Network:
        """The same policy, with an output for each of the game's moves."""
        *hidden, (weight, bias) = (as_layer(*pair) for pair in self._unscaled(0.0))
        policy, outcome = Layer(weight[:-VALUES], bias[:-VALUES]), [OUTCOME - VALUES]
        value = Layer(weight[outcome], bias[outcome])
        return self.encoding.network([*hidden, policy], value, self.activation)

    def saved_agent(self, **details: Any) -> Checkpoint:
        require_finite(network := self.export())
        return Checkpoint(self.encoding.game, network, **details)

    def start_from(self, network: Network) -> None:
        """The inverse of `export`, for a network of this shape whose inputs the encoding has."""
        width = network.policy.weight.shape[1]
        values = Layer(np.zeros((VALUES, width), np.float32), np.zeros(VALUES, np.float32))
        if network.value:
            values.weight[OUTCOME], values.bias[[OUTCOME]] = network.value
        copy_layers(self.encoding.layers_of(network, values), self.layers)

    def admit_new_moves(self, iteration: int) -> None:
        admit_new_moves(self.layers[-1].bias, self.encoding, iteration)


def as_layer(weight: Tensor, bias: Tensor) -> Layer:
    return Layer(weight.numpy(force=True).copy(), bias.numpy(force=True).copy())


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


def dense_pass(
    layers: Sequence[tuple[Tensor, Tensor]],
    activation: str,
    inputs: Int8s,
    masks: Int8s,
    *_: object,
) -> Prediction:
    """As `SparsePass`, by whole matrices."""
    *hidden, (last_weight, last_bias) = layers
    signal = torch.from_numpy(inputs).to(last_weight.device).to(last_weight.dtype)
    for weight, bias in hidden:
        sums = functional.linear(signal, weight, bias)
        signal = sums.relu_() if activation == "relu" else sums.tanh_()
    outputs, picks = functional.linear(signal, last_weight, last_bias), legal_actions(masks)
    return Prediction(*picks, outputs[picks].float(), outputs[:, masks.shape[1] :].float())
