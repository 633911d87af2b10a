"""The PPO update."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from vandtia_env.learning.config import PPOSettings
from vandtia_env.learning.learner import Metrics
from vandtia_env.learning.models.mlp import ActorCritic
from vandtia_env.learning.models.muon import Muon
from vandtia_env.learning.models.passes import NetworkOutputs, forward
from vandtia_env.learning.ppo.rollout import Experience
from vandtia_env.learning.runtime.process_group import ProcessGroup


class PPO:
    """Muon trains the weights of the hidden layers, and Adam all the rest."""

    def __init__(
        self, model: ActorCritic, settings: PPOSettings, dtype: torch.dtype, group: ProcessGroup
    ) -> None:
        self.model = model
        self.settings = settings
        self.dtype = dtype
        self.group = group
        *hidden, last = model.layers
        rest = [last.weight, *(layer.bias for layer in model.layers)]
        self.optimisers = (
            Muon([layer.weight for layer in hidden], settings.weight_decay, dtype),
            torch.optim.Adam(rest, eps=1e-5, fused=True),
        )

    def update(
        self,
        experience: Experience,
        usable: NDArray[np.int64],
        progress: float,
        rng: np.random.Generator,
    ) -> Metrics:
        """Learn from the `usable` rows. Every worker takes the same number of steps."""
        settings = self.settings
        rates = settings.muon_rate, settings.learning_rate
        for optimiser, rate in zip(self.optimisers, rates, strict=True):
            optimiser.param_groups[0]["lr"] = rate * (1 - progress)
        entropy_weight = settings.entropy * (1 - settings.entropy_fade * progress)
        minibatches = max(1, len(experience.actions) // settings.minibatch)
        measured = []
        for _ in range(settings.epochs):
            for rows in np.array_split(rng.permutation(usable), minibatches):
                batch = Experience._make(part.take(rows, 0) for part in experience)
                metrics = self._step(batch, entropy_weight)
                measured.append(torch.stack(list(metrics.values())).detach())
        return dict(zip(metrics, torch.stack(measured).mean(dim=0).tolist(), strict=True))

    def _step(self, batch: Experience, entropy_weight: float) -> dict[str, Tensor]:
        model, settings = self.model, self.settings
        predicted = forward(model.weights(self.dtype), batch.inputs, batch.allowed)
        loss, metrics = _loss(predicted, batch, settings, entropy_weight)
        model.zero_grad()
        loss.backward()
        self.group.average_gradients(model)
        norm = torch.nn.utils.clip_grad_norm_(model.parameters(), settings.max_grad_norm)
        for optimiser in self.optimisers:
            optimiser.step()
        return metrics | {"grad_norm": norm}


def _loss(
    predicted: NetworkOutputs, batch: Experience, settings: PPOSettings, entropy_weight: float
) -> tuple[Tensor, dict[str, Tensor]]:
    rows, outputs, logits, values = predicted
    taken = np.flatnonzero(outputs == batch.actions[rows])
    row_of, is_taken, old_log_probs, advantages, returns = (
        torch.from_numpy(part).to(logits.device)
        for part in (rows, taken, batch.log_probs, batch.advantages, batch.returns)
    )
    log_probs = _log_softmax(logits, row_of, len(values))
    entropy = -(log_probs.exp() * log_probs).sum() / len(values)

    log_ratio = log_probs.index_select(0, is_taken) - old_log_probs
    ratio = log_ratio.exp()
    advantages = (advantages - advantages.mean()) / (advantages.std(correction=0) + 1e-8)
    clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
    policy_loss = -torch.minimum(ratio * advantages, clipped * advantages).mean()

    errors = values - returns
    value_loss = errors.square().sum() / len(values)
    loss = policy_loss - entropy_weight * entropy + settings.value_weight * value_loss

    with torch.no_grad():
        variance = returns.sum(dim=1).var(correction=0) + 1e-8
        return loss, {
            "entropy": entropy,
            "kl": (ratio - 1 - log_ratio).mean(),
            "clip_fraction": (ratio != clipped).float().mean(),
            "value_loss": value_loss,
            "explained_variance": 1 - errors.sum(dim=1).var(correction=0) / variance,
        }


def _log_softmax(logits: Tensor, rows: Tensor, height: int) -> Tensor:
    """Within each row."""
    zeros = logits.new_zeros(height)
    highest = zeros.scatter_reduce(0, rows, logits.detach(), "amax", include_self=False)
    logits = logits - highest.index_select(0, rows)
    return logits - zeros.scatter_add(0, rows, logits.exp()).log().index_select(0, rows)
