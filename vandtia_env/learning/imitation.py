"""Behaviour cloning: cross-entropy on the moves made, and a value fitted to the rewards."""

import copy
import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import Tensor
from torch.nn import functional

from vandtia_env.agents.checkpoint import Checkpoint
from vandtia_env.engine.game import Game
from vandtia_env.errors import ConfigError, InputError, RunError, printable
from vandtia_env.learning.budget import Interrupts
from vandtia_env.learning.config import NetworkSettings
from vandtia_env.learning.decisions import Data, Decisions, read_decisions
from vandtia_env.learning.inputs import fit_encoding
from vandtia_env.learning.learner import Metrics
from vandtia_env.learning.models.mlp import VALUES, ActorCritic
from vandtia_env.learning.models.policy import OUTCOME
from vandtia_env.learning.ppo.update import Muon
from vandtia_env.learning.run_folder import RunFolder
from vandtia_env.support.arrays import Rows
from vandtia_env.support.schema import Real, Schema, Whole
from vandtia_env.support.user_code import call_user_code

MINUTES = 1
HIDDEN = (128, 64)

_HELD_OUT, _VALIDATION = 0.1, 0.05
_FEWEST_GAMES = 3
_MINIBATCH, _ROWS_A_MEASUREMENT = 1_024, 2**16
_RATE, _WEIGHT_DECAY = 0.004, 0.1
_VALUE_WEIGHT = 0.2
_MAX_EPOCHS = 200
"""Under a budget of time. More would only learn the data by heart."""


class _Settings(Schema):
    minutes: Real | None = Field(gt=0, le=10**7)
    epochs: Whole | None = Field(ge=1, le=10**6)
    seed: Whole = Field(ge=0, lt=2**63)
    network: NetworkSettings


@dataclass(frozen=True)
class Imitation:
    agent: str
    """The path of its checkpoint."""
    game: str
    decisions: int
    """Those that it learned from. Forced moves count nowhere."""
    epochs: int
    seconds: float
    accuracy: float
    """The share of the held-out decisions in which its likeliest move is the one that was made."""
    random_accuracy: float
    """What a random legal move scores there."""
    held_out_decisions: int
    held_out_games: int
    signal: int = 0
    """The signal that stopped the fitting early."""
    kept_epoch: int = 0
    """The pass after which it was as it is saved: the one that did best on the validation games."""

    def __str__(self) -> str:
        return (
            f"Made {self.epochs:,} passes over {self.decisions:,} decisions "
            f"in {self.seconds:.0f} s\n"
            f"Saved {printable(self.agent)} as it was after pass {self.kept_epoch:,}, "
            "which did best on the validation games\n"
            f"Held-out accuracy {self.accuracy:.1%}, on {self.held_out_decisions:,} decisions in "
            f"{self.held_out_games:,} games (a random legal move scores {self.random_accuracy:.1%})"
        )


class _Examples(NamedTuple):
    inputs: Tensor
    allowed: Tensor
    actions: Tensor
    rewards: Tensor


def imitate(
    data: Data,
    out: str | os.PathLike[str],
    *,
    game: str | Game | None = None,
    minutes: float | None = None,
    epochs: int | None = None,
    hidden: Sequence[int] = HIDDEN,
    features: bool = True,
    seed: int = 0,
    on_progress: Callable[[float, Metrics], object] | None = None,
) -> Imitation:
    """Fit a network to decisions, and make the folder `out` its agent.

    The budget is `minutes` (one by default) or `epochs`. A twentieth of the games choose the epoch
    that is kept, and another tenth are held out to measure it.
    """
    if minutes is not None and epochs is not None:
        raise ConfigError("give the budget as minutes or as epochs, not both")
    network = {"hidden": list(hidden), "features": features}
    given = {"minutes": minutes, "epochs": epochs, "seed": seed, "network": network}
    settings = _Settings.parse(given, ConfigError)
    if not settings.network.hidden:
        raise ConfigError("hidden: give the width of at least one layer")
    folder = RunFolder(out)
    if folder.holds_run():
        raise RunError(f"{folder.path}: this folder holds an agent or a run; choose another --out")
    decisions = read_decisions(data, game, settings.network.features)
    rng = np.random.default_rng(settings.seed)
    held_out, validation, training = _split(decisions, rng)
    with folder.claimed(resume=False), Interrupts() as interrupts:
        fitting = _Fitting(decisions, settings)
        log = fitting.run(training, validation, rng, interrupts, on_progress)
        fitted = fitting.model.export()
        if decisions.rewards is None:
            fitted = replace(fitted, value=None)
        style, kept = settings.network, min(log, key=lambda row: row["loss"])
        agent = Checkpoint(
            decisions.game, fitted, style.temperature, int(kept["steps"]), epsilon=style.epsilon
        )
        folder.write_agent(agent)
        folder.write_log(log)
    return Imitation(
        agent=str(folder.agent),
        game=decisions.game.short_id,
        decisions=len(training),
        epochs=len(log),
        seconds=log[-1]["seconds"],
        accuracy=fitting.measure(held_out)["accuracy"],
        random_accuracy=float((1 / decisions.encoded.mask[held_out].sum(axis=1)).mean()),
        held_out_decisions=len(held_out),
        held_out_games=len(np.unique(decisions.games[held_out])),
        signal=interrupts.signal,
        kept_epoch=1 + log.index(kept),
    )


def _split(decisions: Decisions, rng: np.random.Generator) -> list[Rows]:
    """The rows with a choice, by whole games: held out, for validation, and to learn from."""
    rows = np.flatnonzero(decisions.encoded.mask.sum(axis=1) > 1)
    games = rng.permutation(np.unique(decisions.games[rows]))
    if len(games) < _FEWEST_GAMES:
        raise InputError(
            f"the data has choices from {len(games)} games, but {_FEWEST_GAMES} are needed, "
            "since some are held out; `episode` tells them apart"
        )
    sizes = [max(1, round(share * len(games))) for share in (_HELD_OUT, _VALIDATION)]
    return [
        rows[np.isin(decisions.games[rows], part)] for part in np.split(games, np.cumsum(sizes))
    ]


class _Fitting:
    def __init__(self, decisions: Decisions, settings: _Settings) -> None:
        features, masks = decisions.encoded.features, decisions.encoded.mask
        encoding = fit_encoding(decisions.game, decisions.tables, decisions.features)
        outputs = np.union1d(encoding.outputs, np.flatnonzero(masks.any(axis=0)))
        column, floor, span = encoding.inputs.T
        inputs = (features[:, column] - floor.astype(np.int8)).clip(0, span.astype(np.int8))
        rewards = (
            np.zeros(len(masks), np.float32) if decisions.rewards is None else decisions.rewards
        )
        parts = inputs, masks[:, outputs] != 0, outputs.searchsorted(decisions.actions), rewards
        self.examples = _Examples(*(torch.from_numpy(np.ascontiguousarray(x)) for x in parts))
        self.settings = settings
        self.model = ActorCritic(
            replace(encoding, outputs=outputs), settings.network.hidden, settings.seed
        )
        *hidden, last = self.model.layers
        self.optimisers = (
            Muon([layer.weight for layer in hidden], _WEIGHT_DECAY, torch.float32),
            torch.optim.Adam([last.weight, *(layer.bias for layer in self.model.layers)]),
        )

    def run(
        self,
        training: Rows,
        validation: Rows,
        rng: np.random.Generator,
        interrupts: Interrupts,
        on_progress: Callable[[float, Metrics], object] | None,
    ) -> list[Metrics]:
        """Returns a row for each epoch, and leaves the model as it was after the best."""
        epochs, minutes = self.settings.epochs, self.settings.minutes or MINUTES
        all_steps = len(training) * (epochs or _MAX_EPOCHS)
        log: list[Metrics] = []
        start, steps, progress = time.monotonic(), 0, 0.0
        while progress < 1:
            for rows in _in_parts(rng.permutation(training), _MINIBATCH):
                self._step(rows, _RATE * (1 - progress))
                steps, seconds = steps + len(rows), time.monotonic() - start
                time_used = 0 if epochs else seconds / (60 * minutes)
                progress = max(steps / all_steps, time_used, bool(interrupts.signal))
                if progress >= 1:
                    break
            row = {"steps": steps, "seconds": seconds, **self.measure(validation)}
            if all(row["loss"] < earlier["loss"] for earlier in log):
                best = copy.deepcopy(self.model.state_dict())
            log.append(row)
            if on_progress:
                call_user_code("on_progress", on_progress, min(progress, 1), dict(row))
        self.model.load_state_dict(best)
        return log

    @torch.no_grad()
    def measure(self, rows: Rows) -> Metrics:
        loss = hits = 0.0
        for part in _in_parts(rows, _ROWS_A_MEASUREMENT):
            batch, logits, _ = self._forward(part)
            loss += functional.cross_entropy(logits, batch.actions, reduction="sum").item()
            hits += (logits.argmax(dim=1) == batch.actions).sum().item()
        return {"loss": loss / len(rows), "accuracy": hits / len(rows)}

    def _step(self, rows: Rows, rate: float) -> None:
        batch, logits, values = self._forward(rows)
        loss = functional.cross_entropy(logits, batch.actions)
        loss += _VALUE_WEIGHT * functional.mse_loss(values, batch.rewards)
        self.model.zero_grad()
        loss.backward()
        for optimiser in self.optimisers:
            optimiser.param_groups[0]["lr"] = rate
            optimiser.step()

    def _forward(self, rows: Rows) -> tuple[_Examples, Tensor, Tensor]:
        batch = _Examples(*(part[torch.from_numpy(rows)] for part in self.examples))
        *hidden, last = self.model.layers
        signal = (batch.inputs - self.model.mean) * self.model.scale
        for layer in hidden:
            signal = layer(signal).relu()
        outputs = last(signal)
        logits = outputs[:, :-VALUES].masked_fill(~batch.allowed, -torch.inf)
        return batch, logits, outputs[:, OUTCOME - VALUES]


def _in_parts(rows: Rows, size: int) -> list[Rows]:
    return np.array_split(rows, -(-len(rows) // size))
