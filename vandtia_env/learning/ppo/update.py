"""The update: epochs of gradient steps on minibatches of a rollout, by PPO's clipped loss."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.optim import Optimizer

from vandtia_env.learning.config import PPOSettings
from vandtia_env.learning.learner import Metrics, Schedule
from vandtia_env.learning.machine import muon_dtype
from vandtia_env.learning.models.policy import Policy, Prediction
from vandtia_env.learning.ppo.advantages import Experience
from vandtia_env.learning.ppo.magnet import Magnet
from vandtia_env.learning.process_group import ProcessGroup
from vandtia_env.support.arrays import Floats, Int64s

_FLOOR = 0.25
"""Of the mean priority, added to each, so that no row gets a very large weight."""
_MAGNET_EVERY = 4
"""The magnet pulls on one minibatch in so many, that much harder, to save most of its passes."""
_MOMENTUM = 0.95
_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
_ITERATIONS = 5


class _Regularisers(NamedTuple):
    entropy_weight: float
    magnet_weight: float
    magnet_logits: Tensor | None


class PPO:
    """Muon trains the weights of the hidden layers, and Adam all the rest."""

    def __init__(self, policy: Policy, settings: PPOSettings, group: ProcessGroup) -> None:
        self.policy = policy
        self.settings = settings
        self.group = group
        self.weights = [weight for weight in policy.parameters() if weight.requires_grad]
        self.magnet = Magnet(policy, self.weights)
        matrices = policy.hidden_matrices()
        rest = [weight for weight in self.weights if id(weight) not in map(id, matrices)]
        rest.sort(key=lambda weight: -weight.ndim)  # Stored runs have their moments in this order.
        can_fuse = all(weight.is_contiguous() and weight.is_floating_point() for weight in rest)
        self.optimisers: tuple[Optimizer, Optimizer] = (
            Muon(matrices, settings.weight_decay),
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
        pulls = np.arange(minibatches) % _MAGNET_EVERY == 0
        pulls = schedule.magnet * pulls / pulls.mean()
        entropy, measured = settings.entropy * schedule.entropy, []
        for _ in range(settings.epochs):
            drawn, importance = prioritised_sample(experience.advantages, usable, share, rng)
            parts = np.array_split(rng.permutation(drawn), minibatches)
            for rows, pull in zip(parts, pulls.tolist(), strict=True):
                rows.sort()  # Which makes them quicker to fetch.
                batch = Experience._make(part.take(rows, 0) for part in experience)
                metrics = self._step(batch, importance[rows], entropy, pull)
                measured.append(torch.stack(list(metrics.values())))
        return dict(zip(metrics, torch.stack(measured).mean(dim=0).tolist(), strict=True))

    def _step(
        self, batch: Experience, importance: Floats, entropy_weight: float, magnet_weight: float
    ) -> dict[str, Tensor]:
        magnet = self.magnet.logits(batch) if magnet_weight else None
        prediction = self.policy.predictor()(batch.inputs, batch.masks, batch.histories)
        regularisers = _Regularisers(entropy_weight, magnet_weight, magnet)
        loss, metrics = _loss(prediction, batch, importance, self.settings, regularisers)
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


def prioritised_sample(
    advantages: Floats, usable: Int64s, share: float, rng: np.random.Generator
) -> tuple[Int64s, Floats]:
    """This share of the `usable` rows, drawn by the size of their advantage, and a weight for
    every row. The weights undo the bias of the draw, so the expected gradient stays the same."""
    importance = np.ones(len(advantages), np.float32)
    if share == 1:
        return usable, importance
    sizes = np.abs(advantages[usable], dtype=np.float64)
    priorities = sizes + _FLOOR * sizes.mean() + 1e-8
    importance[usable] = priorities.mean() / priorities
    # Evenly spaced draws take each row about as often as its priority says.
    draws = np.ceil(share * len(usable))
    points = (np.arange(draws) + rng.random()) * priorities.sum() / draws
    return usable[np.searchsorted(priorities.cumsum()[:-1], points)], importance


def _loss(
    prediction: Prediction,
    batch: Experience,
    importance: Floats,
    settings: PPOSettings,
    regularisers: _Regularisers,
) -> tuple[Tensor, dict[str, Tensor]]:
    """Its mean over a minibatch, weighted by `importance`, and figures for the log."""
    rows, actions, logits, values = prediction
    taken = np.flatnonzero(actions == batch.actions[rows])
    row_of, is_taken, old_log_probs, advantages, returns, weights = (
        torch.from_numpy(part).to(logits.device)
        for part in (rows, taken, batch.log_probs, batch.advantages, batch.returns, importance)
    )
    log_probs = _log_softmax(logits, row_of, len(values))
    shares = log_probs.exp() * weights[row_of] / len(values)
    entropy = -(shares * log_probs).sum()
    penalty = -regularisers.entropy_weight * entropy
    if regularisers.magnet_logits is not None:
        magnet_log_probs = _log_softmax(regularisers.magnet_logits, row_of, len(values))
        penalty += regularisers.magnet_weight * (shares * (log_probs - magnet_log_probs)).sum()

    log_ratio = log_probs.index_select(0, is_taken) - old_log_probs
    ratio = log_ratio.exp()
    advantages = (advantages - advantages.mean()) / (advantages.std(correction=0) + 1e-8)
    clipped_ratio = ratio.clamp(1 - settings.clip, 1 + settings.clip)
    surrogate = (weights * torch.minimum(ratio * advantages, clipped_ratio * advantages)).mean()

    errors = values - returns
    value_loss = (weights[:, None] * errors.square()).sum() / len(values)

    loss = -surrogate + penalty + settings.value_weight * value_loss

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


class Muon(Optimizer):
    """For matrices. At a given `lr`, its steps are about as large as Adam's.

    torch's own Muon computes in bfloat16, which is very slow on a CPU that has to emulate it.
    """

    def __init__(self, matrices: list[Tensor], weight_decay: float) -> None:
        super().__init__([{"params": matrices}], {"lr": 0.0})
        self.weight_decay = weight_decay

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for weight in group["params"]:
            if weight.grad is None:
                continue
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
            momentum.lerp_(weight.grad, 1 - _MOMENTUM)
            direction = _orthogonal(weight.grad.lerp(momentum, _MOMENTUM).to(muon_dtype(weight)))
            weight.mul_(1 - group["lr"] * self.weight_decay)
            length = group["lr"] * 0.2 * max(weight.shape) ** 0.5
            weight.add_(direction, alpha=-min(length, torch.finfo(weight.dtype).max))


def _orthogonal(matrix: Tensor) -> Tensor:
    """The matrix with all its singular values brought near to 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    a, b, c = _NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(_ITERATIONS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix
