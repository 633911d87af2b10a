"""The actor-critic network in torch, and its export for playing without torch."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from vandtia_env.agents.network import Layer, Network
from vandtia_env.learning.inputs import Encoding

OUTCOME, COSTS = range(2)
VALUES = 2
"""The critic estimates the game's reward and the learner's own costs apart, so that a checkpoint
can tell how a game is going."""

Weights = list[tuple[Tensor, Tensor]]


class ActorCritic(nn.Module):
    """Hidden layers shared by the policy and the critic, and one output layer for both."""

    mean: Tensor
    scale: Tensor

    def __init__(self, encoding: Encoding, hidden: list[int], seed: int) -> None:
        super().__init__()
        self.encoding = encoding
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

    def weights(self, dtype: torch.dtype) -> Weights:
        """Each layer's weight and bias, with the scaling of the inputs folded into the first."""
        first, *others = self.layers
        scaled = first.weight * self.scale
        pairs = [(scaled, first.bias - scaled @ self.mean)]
        pairs += [(layer.weight, layer.bias) for layer in others]
        return [(weight.to(dtype), bias.to(dtype)) for weight, bias in pairs]

    def export(self) -> Network:
        """The same policy, with an output for each of the game's moves."""
        *hidden, (weight, bias) = (
            Layer(*(part.detach().cpu().numpy().copy() for part in pair))
            for pair in self.weights(torch.float32)
        )
        policy, outcome = Layer(weight[:-VALUES], bias[:-VALUES]), [OUTCOME - VALUES]
        return self.encoding.network([*hidden, policy], Layer(weight[outcome], bias[outcome]))


def forward(weights: Weights, inputs: Tensor) -> Tensor:
    """A row for each row of `inputs`: the logits, then the values, in float32."""
    signal = inputs.to(weights[0][0].dtype)
    for depth, (weight, bias) in enumerate(weights):
        if depth:  # A ReLU. On a CPU, torch's own has a far slower backward pass.
            signal = functional.leaky_relu_(signal, 0.0)
        signal = functional.linear(signal, weight).add_(bias)
    return signal.float()
