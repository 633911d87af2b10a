"""The update: epochs of gradient steps on minibatches of a rollout."""

import numpy as np
import torch
from torch import Tensor
from torch.optim import Optimizer

from vandtia_env.arrays import Floats, Int64s
from vandtia_env.learning.learner import Metrics
from vandtia_env.learning.models.muon import Muon
from vandtia_env.learning.models.policy import Policy
from vandtia_env.learning.ppo.advantages import Experience
from vandtia_env.learning.ppo.loss import ppo_loss
from vandtia_env.learning.ppo.sampling import prioritised_sample
from vandtia_env.learning.runtime.devices import fast_dtype
from vandtia_env.learning.runtime.process_group import ProcessGroup
from vandtia_env.learning.schedule import Schedule
from vandtia_env.learning.settings import PPOSettings


class PPO:
    """Muon trains the weights of the hidden layers, and Adam all the rest."""

    def __init__(self, policy: Policy, settings: PPOSettings, group: ProcessGroup) -> None:
        self.policy = policy
        self.settings = settings
        self.group = group
        self.weights = [weight for weight in policy.parameters() if weight.requires_grad]
        matrices = policy.hidden_matrices()
        rest = [weight for weight in self.weights if id(weight) not in map(id, matrices)]
        rest.sort(key=lambda weight: -weight.ndim)  # Stored runs have their moments in this order.
        dtype = fast_dtype(self.weights[0].device, max(map(len, matrices), default=0))
        can_fuse = all(weight.is_contiguous() and weight.is_floating_point() for weight in rest)
        self.optimisers: tuple[Optimizer, Optimizer] = (
            Muon([{"params": matrices}], settings.weight_decay, dtype),
            torch.optim.Adam([{"params": rest}], eps=1e-5, fused=can_fuse),
        )

    def update(
        self, experience: Experience, usable: Int64s, schedule: Schedule, rng: np.random.Generator
    ) -> Metrics:
        """Learn from the `usable` rows. Every worker takes the same number of steps."""
        settings, share = self.settings, self.settings.sample_share
        rates = settings.muon_rate, settings.learning_rate
        for optimiser, rate in zip(self.optimisers, rates, strict=True):
            optimiser.param_groups[0]["lr"] = rate * schedule.rate
        minibatches = max(1, int(len(experience.actions) * share) // settings.minibatch)
        measured = []
        for _ in range(settings.epochs):
            drawn, importance = prioritised_sample(experience.advantages, usable, share, rng)
            for rows in np.array_split(rng.permutation(drawn), minibatches):
                batch = Experience._make(part.take(rows, 0) for part in experience)
                metrics = self._step(batch, importance[rows], settings.entropy * schedule.entropy)
                measured.append(torch.stack(list(metrics.values())))
        return dict(zip(metrics, torch.stack(measured).mean(dim=0).tolist(), strict=True))

    def _step(
        self, batch: Experience, importance: Floats, entropy_weight: float
    ) -> dict[str, Tensor]:
        prediction = self.policy.predictor()(batch.inputs, batch.masks, batch.histories)
        loss, metrics = ppo_loss(prediction, batch, importance, self.settings, entropy_weight)
        self.policy.zero_grad()
        loss.backward()
        for weight in self.weights:
            if weight.grad is not None and weight.grad.is_sparse:
                weight.grad = weight.grad.to_dense()
        self.group.average_gradients(self.weights)
        norm = torch.nn.utils.clip_grad_norm_(self.weights, self.settings.max_grad_norm)
        for optimiser in self.optimisers:
            optimiser.step()
        return metrics | {"grad_norm": norm}
