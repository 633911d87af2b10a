"""The magnet: a slowly moving copy of the policy, which a KL penalty draws the policy towards.

Self-play goes round and round an equilibrium, since each best reply invites another. The pull damps
that, and as the magnet follows, it comes to rest where the policy does. This is magnetic mirror
descent (Sokota et al., 2023).
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from vandtia_env.learning.learner import as_arrays
from vandtia_env.learning.models.policy import Policy
from vandtia_env.learning.ppo.advantages import Experience
from vandtia_env.support.arrays import Tensors

_MEMORY = 0.1
"""The share of the updates so far that its average reaches back over."""


class Magnet:
    """A moving average of the weights, which keeps up with a new policy and slows as it ages."""

    def __init__(self, policy: Policy, weights: Sequence[Tensor]) -> None:
        self._policy, self._weights = policy, weights
        self._means = [weight.detach().clone() for weight in weights]

    @torch.no_grad()
    def follow(self, updates: int) -> None:
        for mean, weight in zip(self._means, self._weights, strict=True):
            mean.lerp_(weight, 1 / (1 + _MEMORY * updates))

    @torch.no_grad()
    def logits(self, batch: Experience) -> Tensor:
        """The policy is lent the average for this pass, as not every module can be copied."""
        own = [weight.clone() for weight in self._weights]
        try:
            _copy(self._means, self._weights)
            predict = self._policy.eval().predictor()
            return predict(batch.inputs, batch.masks, batch.histories).logits
        finally:
            _copy(own, self._weights)
            self._policy.train()

    def tensors(self) -> Tensors:
        return as_arrays({f"magnet.{number}": mean for number, mean in enumerate(self._means)})

    def restore(self, tensors: Tensors) -> None:
        """A run that has stored none begins one at its weights."""
        stored = [torch.tensor(tensors[name]) for name in self.tensors() if name in tensors]
        _copy(stored or self._weights, self._means)


@torch.no_grad()
def _copy(sources: Sequence[Tensor], targets: Sequence[Tensor]) -> None:
    for source, target in zip(sources, targets, strict=True):
        target.copy_(source.view_as(target))
