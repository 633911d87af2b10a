"""The PPO update."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from vandtia_env.learning.config import PPOSettings
from vandtia_env.learning.learner import Metrics
from vandtia_env.learning.model import VALUES, ActorCritic, forward
from vandtia_env.learning.rollout import Experience
from vandtia_env.learning.team import Team

_FORBIDDEN = -1e9


def update(
    model: ActorCritic,
    optimiser: torch.optim.Optimizer,
    experience: Experience,
    usable: NDArray[np.int64],
    settings: PPOSettings,
    dtype: torch.dtype,
    team: Team,
    dice: np.random.Generator,
) -> Metrics:
    """Learn from the `usable` rows of `experience`. Every worker takes the same number of steps."""
    device = model.mean.device
    minibatches = max(1, len(experience.actions) // settings.minibatch)
    measured = []
    for _ in range(settings.epochs):
        for rows in np.array_split(dice.permutation(usable), minibatches):
            chosen = torch.from_numpy(rows)
            batch = Experience(
                *(column.index_select(0, chosen).to(device) for column in experience)
            )
            loss, metrics = _loss(forward(model.weights(dtype), batch.inputs), batch, settings)
            optimiser.zero_grad()
            loss.backward()
            team.average_gradients(model)
            metrics["grad_norm"] = torch.nn.utils.clip_grad_norm_(
                model.parameters(), settings.max_grad_norm
            )
            optimiser.step()
            measured.append(torch.stack(list(metrics.values())).detach())
    return dict(zip(metrics, torch.stack(measured).mean(dim=0).tolist(), strict=True))


def _loss(
    outputs: Tensor, batch: Experience, settings: PPOSettings
) -> tuple[Tensor, dict[str, Tensor]]:
    logits, values = outputs.split([outputs.shape[1] - VALUES, VALUES], dim=1)
    logits = logits.where(batch.allowed, _FORBIDDEN)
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
