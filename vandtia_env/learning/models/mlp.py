"""Our own network in torch: a multilayer perceptron, which is saved as a checkpoint.

A GPU multiplies whole matrices, and so does a CPU in bfloat16. In float32, a CPU is about twice as
fast if it skips their zeros.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor, nn

from vandtia_env.agents.checkpoint import Checkpoint
from vandtia_env.agents.network import Layer, Network
from vandtia_env.learning.inputs import Encoding
from vandtia_env.learning.learner import require_finite
from vandtia_env.learning.machine import fast_dtype
from vandtia_env.learning.models import products
from vandtia_env.learning.models.policy import OUTCOME, Policy, Prediction, Predictor, legal_actions
from vandtia_env.support.arrays import Int8s, Tensors

VALUES = 2
"""The last outputs: an estimate for each part of the reward."""
_RISES, _LOGIT_RISE = 32, 0.25

Weights = list[Tensor]
"""Each layer's weight and then its bias. Hidden weights are inputs by outputs; the last is
outputs by inputs."""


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
        return lambda inputs, masks, _: _forward(weights, inputs, masks, self.activation)

    def weights(self, dtype: torch.dtype) -> Weights:
        """For the passes, with inputs less `encoding.usual`."""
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


def _forward(weights: Weights, inputs: Int8s, masks: Int8s, activation: str = "relu") -> Prediction:
    height, width = masks.shape
    rows, actions = legal_actions(masks)
    value_rows, values = np.divmod(np.arange(height * VALUES), VALUES)
    picks = np.concatenate([rows, value_rows]), np.concatenate([actions, width + values])
    has_zeros = activation == "relu" and len(weights) > 2
    if weights[0].is_cpu and weights[0].dtype == torch.float32 and has_zeros:
        picked = sparse_pass(inputs, picks, *weights)
    else:
        picked = dense_pass(inputs, picks, *weights, activation=activation)
    logits, estimates = picked.split([len(rows), len(values)])
    return Prediction(rows, actions, logits, estimates.view(height, VALUES))


def dense_pass(
    inputs: Int8s, picks: products.Picks, *weights: Tensor, activation: str = "relu"
) -> Tensor:
    *hidden, last_weight, last_bias = weights
    signal = torch.from_numpy(inputs).to(last_weight)
    for weight, bias in zip(hidden[::2], hidden[1::2], strict=True):
        sums = torch.addmm(bias, signal, weight)
        signal = sums.relu_() if activation == "relu" else sums.tanh_()
    return torch.addmm(last_bias, signal, last_weight.T)[picks].float()


class _SparsePass(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Int8s, picks: products.Picks, *weights: Tensor) -> Tensor:
        *hidden, last_weight, last_bias = arrays = [part.detach().numpy() for part in weights]
        signals: list[Any] = [inputs]
        for weight, bias in zip(hidden[::2], hidden[1::2], strict=True):
            sums = products.sparse_product(signals[-1], weight, bias)
            signals.append(torch.from_numpy(sums).relu_().numpy())
        context.kept = signals, picks, arrays[::2]
        return torch.from_numpy(products.picked_product(signals[-1], last_weight, last_bias, picks))

    @staticmethod
    def backward(context: Any, of_outputs: Tensor) -> tuple[Tensor | None, ...]:
        signals, picks, weights = context.kept
        gradient, *found = products.picked_gradients(
            signals[-1], weights[-1], picks, of_outputs.contiguous().numpy()
        )
        for depth in reversed(range(len(weights) - 1)):
            of_bias = np.zeros(gradient.shape[1], np.float32)
            products.gate(gradient, signals[depth + 1], of_bias)
            if depth:  # Whichever has the more zeros goes first.
                of_weight = products.sparse_product(gradient.T, signals[depth]).T
                gradient = products.sparse_product(gradient, weights[depth].T)
            else:
                of_weight = products.sparse_product(signals[0].T, gradient)
            found = [of_weight, of_bias, *found]
        return None, None, *map(torch.from_numpy, found)


sparse_pass: Callable[..., Tensor] = _SparsePass.apply
