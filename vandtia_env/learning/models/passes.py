"""The network's forward and backward passes, for the legal moves only.

A GPU multiplies whole matrices, and so does a CPU in bfloat16. In float32, a CPU is about twice as
fast if it skips their zeros.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from vandtia_env.arrays import Int8s
from vandtia_env.learning.models.policy import Prediction, legal_actions
from vandtia_env.nn.products import Picks, gate, picked_gradients, picked_product, sparse_product

VALUES = 2
"""The last outputs: an estimate for each part of the reward."""

Weights = list[Tensor]
"""Each layer's weight and then its bias. Hidden weights are inputs by outputs; the last is
outputs by inputs."""


def forward(weights: Weights, inputs: Int8s, masks: Int8s, activation: str = "relu") -> Prediction:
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


def dense_pass(inputs: Int8s, picks: Picks, *weights: Tensor, activation: str = "relu") -> Tensor:
    *hidden, last_weight, last_bias = weights
    signal = torch.from_numpy(inputs).to(last_weight)
    for weight, bias in zip(hidden[::2], hidden[1::2], strict=True):
        sums = torch.addmm(bias, signal, weight)
        signal = sums.relu_() if activation == "relu" else sums.tanh_()
    return torch.addmm(last_bias, signal, last_weight.T)[picks].float()


class _SparsePass(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Int8s, picks: Picks, *weights: Tensor) -> Tensor:
        *hidden, last_weight, last_bias = arrays = [part.detach().numpy() for part in weights]
        signals: list[Any] = [inputs]
        for weight, bias in zip(hidden[::2], hidden[1::2], strict=True):
            sums = sparse_product(signals[-1], weight, bias)
            signals.append(torch.from_numpy(sums).relu_().numpy())
        context.kept = signals, picks, arrays[::2]
        return torch.from_numpy(picked_product(signals[-1], last_weight, last_bias, picks))

    @staticmethod
    def backward(context: Any, of_outputs: Tensor) -> tuple[Tensor | None, ...]:
        signals, picks, weights = context.kept
        gradient, *found = picked_gradients(
            signals[-1], weights[-1], picks, of_outputs.contiguous().numpy()
        )
        for depth in reversed(range(len(weights) - 1)):
            of_bias = np.zeros(gradient.shape[1], np.float32)
            gate(gradient, signals[depth + 1], of_bias)
            if depth:  # Whichever has the more zeros goes first.
                of_weight = sparse_product(gradient.T, signals[depth]).T
                gradient = sparse_product(gradient, weights[depth].T)
            else:
                of_weight = sparse_product(signals[0].T, gradient)
            found = [of_weight, of_bias, *found]
        return None, None, *map(torch.from_numpy, found)


sparse_pass: Callable[..., Tensor] = _SparsePass.apply
