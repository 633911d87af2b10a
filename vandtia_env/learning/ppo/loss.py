"""The loss: PPO's clipped surrogate objective, the value loss and the entropy bonus."""

import numpy as np
import torch
from torch import Tensor

from vandtia_env.arrays import Floats
from vandtia_env.learning.models.policy import Prediction
from vandtia_env.learning.ppo.advantages import Experience
from vandtia_env.learning.settings import PPOSettings


def ppo_loss(
    prediction: Prediction,
    batch: Experience,
    importance: Floats,
    settings: PPOSettings,
    entropy_weight: float,
) -> tuple[Tensor, dict[str, Tensor]]:
    """Its mean over a minibatch, weighted by `importance`, and figures for the log."""
    rows, actions, logits, values = prediction
    taken = np.flatnonzero(actions == batch.actions[rows])
    row_of, is_taken, old_log_probs, advantages, returns, weights = (
        torch.from_numpy(part).to(logits.device)
        for part in (rows, taken, batch.log_probs, batch.advantages, batch.returns, importance)
    )
    log_probs = _log_softmax(logits, row_of, len(values))
    entropy = -(log_probs.exp() * log_probs * weights[row_of]).sum() / len(values)

    log_ratio = log_probs.index_select(0, is_taken) - old_log_probs
    ratio = log_ratio.exp()
    advantages = (advantages - advantages.mean()) / (advantages.std(correction=0) + 1e-8)
    clipped_ratio = ratio.clamp(1 - settings.clip, 1 + settings.clip)
    surrogate = (weights * torch.minimum(ratio * advantages, clipped_ratio * advantages)).mean()

    errors = values - returns
    value_loss = (weights[:, None] * errors.square()).sum() / len(values)

    loss = -surrogate - entropy_weight * entropy + settings.value_weight * value_loss

    with torch.no_grad():
        variance = returns.sum(dim=1).var(correction=0) + 1e-8
        return loss, {
            "entropy": entropy.detach(),
            "kl": (ratio - 1 - log_ratio).mean(),
            "clip_fraction": (ratio != clipped_ratio).float().mean(),
            "value_loss": value_loss.detach(),
            "explained_variance": 1 - errors.sum(dim=1).var(correction=0) / variance,
        }


def _log_softmax(logits: Tensor, rows: Tensor, height: int) -> Tensor:
    """Within each row."""
    zeros = logits.new_zeros(height)
    highest = zeros.scatter_reduce(0, rows, logits.detach(), "amax", include_self=False)
    logits = logits - highest.index_select(0, rows)
    return logits - zeros.scatter_add(0, rows, logits.exp()).log().index_select(0, rows)
