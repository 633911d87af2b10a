"""The actor-critic network in torch, and its export for playing without torch."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from vandtia_env.agents.network import Layer, Network
from vandtia_env.learning.inputs import Encoding
from vandtia_env.learning.models.passes import OUTCOME, VALUES, Weights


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

    def _unscaled(self, origin: Tensor | float) -> list[tuple[Tensor, Tensor]]:
        """Each layer's weight and bias, for inputs that are not scaled, less `origin`."""
        first, *others = self.layers
        scaled = first.weight * self.scale
        pairs = [(scaled, first.bias - scaled @ (self.mean - origin))]
        return pairs + [(layer.weight, layer.bias) for layer in others]

    def weights(self, dtype: torch.dtype) -> Weights:
        """For `forward`, with inputs less `encoding.usual`."""
        *hidden, last = self._unscaled(torch.from_numpy(self.encoding.usual).to(self.mean))
        parts = [part for weight, bias in hidden for part in (weight.T.contiguous(), bias)]
        return [part.to(dtype) for part in (*parts, *last)]

    def export(self) -> Network:
        """The same policy, with an output for each of the game's moves."""
        *hidden, (weight, bias) = (
            Layer(*(part.detach().cpu().numpy().copy() for part in pair))
            for pair in self._unscaled(0.0)
        )
        policy, outcome = Layer(weight[:-VALUES], bias[:-VALUES]), [OUTCOME - VALUES]
        return self.encoding.network([*hidden, policy], Layer(weight[outcome], bias[outcome]))
