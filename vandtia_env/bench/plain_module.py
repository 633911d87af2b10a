"""The default network as a user would write it, for the row that trains a user's module."""

from itertools import pairwise

from torch import Tensor, nn

from vandtia_env.learning.settings import NetworkSettings


class PlainMLP(nn.Module):
    def __init__(self, inputs: int, actions: int) -> None:
        super().__init__()
        widths = [inputs, *NetworkSettings().hidden]
        layers = ((nn.Linear(*pair), nn.ReLU(inplace=True)) for pair in pairwise(widths))
        self.body = nn.Sequential(*(part for layer in layers for part in layer))
        self.policy, self.value = nn.Linear(widths[-1], actions), nn.Linear(widths[-1], 1)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.body(x)
        return self.policy(hidden), self.value(hidden)
