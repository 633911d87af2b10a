"""The PPO update."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from vandtia_env.learning.config import PPOSettings
from vandtia_env.learning.learner import Metrics
from vandtia_env.learning.model import VALUES, ActorCritic, forward
from vandtia_env.learning.muon import Muon
from vandtia_env.learning.rollout import Experience
from vandtia_env.learning.team import Team

_FORBIDDING = 1e9
"""Taken off the logit of a move that is not allowed."""


class PPO:
    """Muon trains the weights of the hidden layers, and Adam all the rest."""

    def __init__(
        self, model: ActorCritic, settings: PPOSettings, dtype: torch.dtype, team: Team
    ) -> None:
        self.model = model
        self.settings = settings
        self.dtype = dtype
        self.team = team
        *hidden, last = model.layers
        rest = [last.weight, *(layer.bias for layer in model.layers)]
        self.optimisers = (
            Muon([layer.weight for layer in hidden], dtype),
            torch.optim.Adam(rest, eps=1e-5, fused=True),
        )

    def update(
        self,
        experience: Experience,
        usable: NDArray[np.int64],
        progress: float,
        dice: np.random.Generator,
    ) -> Metrics:
        """Learn from the `usable` rows. Every worker takes the same number of steps."""
        settings, device = self.settings, self.model.mean.device
        rates = settings.muon_rate, settings.learning_rate
        for optimiser, rate in zip(self.optimisers, rates, strict=True):
            optimiser.param_groups[0]["lr"] = rate * (1 - progress)
        minibatches = max(1, len(experience.actions) // settings.minibatch)
        measured = []
        for _ in range(settings.epochs):
            for rows in np.array_split(dice.permutation(usable), minibatches):
                chosen = torch.from_numpy(rows)
                batch = Experience(
                    *(part.index_select(0, chosen).to(device) for part in experience)
                )
                metrics = self._step(batch)
                measured.append(torch.stack(list(metrics.values())).detach())
        return dict(zip(metrics, torch.stack(measured).mean(dim=0).tolist(), strict=True))

    def _step(self, batch: Experience) -> dict[str, Tensor]:
        model, settings = self.model, self.settings
        loss, metrics = _loss(forward(model.weights(self.dtype), batch.inputs), batch, settings)
        model.zero_grad()
        loss.backward()
        self.team.average_gradients(model)
        norm = torch.nn.utils.clip_grad_norm_(model.parameters(), settings.max_grad_norm)
        for optimiser in self.optimisers:
            optimiser.step()
        return metrics | {"grad_norm": norm}


def _loss(
    outputs: Tensor, batch: Experience, settings: PPOSettings
) -> tuple[Tensor, dict[str, Tensor]]:
    logits, values = outputs.split([outputs.shape[1] - VALUES, VALUES], dim=1)
    logits = logits.add(batch.allowed - 1, alpha=_FORBIDDING)
    log_probs = logits.log_softmax(dim=1)
    entropy = -(logits.softmax(dim=1) * log_probs).sum(dim=1).mean()

    log_ratio = log_probs.gather(1, batch.actions[:, None])[:, 0] - batch.log_probs
    ratio = log_ratio.exp()
    spread = batch.advantages.std(correction=0) + 1e-8
    advantages = (batch.advantages - batch.advantages.mean()) / spread
    clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
    policy_loss = -torch.minimum(ratio * advantages, clipped * advantages).mean()

    errors = values - batch.returns
    value_loss = errors.square().sum(dim=1).mean()
    loss = policy_loss - settings.entropy * entropy + settings.value_weight * value_loss

    with torch.no_grad():
        variance = batch.returns.sum(dim=1).var(correction=0) + 1e-8
        return loss, {
            "entropy": entropy,
            "kl": (ratio - 1 - log_ratio).mean(),
            "clip_fraction": (ratio != clipped).float().mean(),
            "value_loss": value_loss,
            "explained_variance": 1 - errors.sum(dim=1).var(correction=0) / variance,
        }
