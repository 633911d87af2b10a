"""Imitation: cross-entropy to a teacher's policy or moves, and a fit to its values or rewards."""

import copy
import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import Tensor
from torch.nn import functional

from vandtia_env.agents.checkpoint import Checkpoint
from vandtia_env.agents.loading import AgentSpec, load_agent
from vandtia_env.agents.network import Network
from vandtia_env.agents.onnx_agent import OnnxAgent
from vandtia_env.engine.game import Game
from vandtia_env.engine.state import Options
from vandtia_env.errors import ConfigError, InputError, RunError, printable
from vandtia_env.graphs.policy import NEVER
from vandtia_env.learning.budget import Interrupts
from vandtia_env.learning.config import NetworkSettings
from vandtia_env.learning.decisions import Data, Decisions, Examples, joined, read_decisions
from vandtia_env.learning.inputs import Encoding, fit_encoding
from vandtia_env.learning.learner import Metrics
from vandtia_env.learning.models.mlp import VALUES, ActorCritic
from vandtia_env.learning.models.policy import OUTCOME
from vandtia_env.learning.ppo.update import Muon
from vandtia_env.learning.run_folder import RunFolder
from vandtia_env.learning.warm_start import settings_of, starting_network
from vandtia_env.support.arrays import Rows
from vandtia_env.support.schema import Real, Schema, Whole
from vandtia_env.support.user_code import call_user_code

MINUTES = 1
HIDDEN = (128, 64)

_HELD_OUT, _VALIDATION = 0.1, 0.05
_FEWEST_GAMES = 3
_MINIBATCH, _ROWS_A_MEASUREMENT = 1_024, 2**16
_RATE, _WEIGHT_DECAY = 0.004, 0.1
_RATE_FROM_A_START = 0.0005
"""A higher one loses more of what the network knew."""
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


class _Batch(NamedTuple):
    inputs: Tensor
    allowed: Tensor
    actions: Tensor
    policy: Tensor
    values: Tensor


def imitate(
    data: Data | Sequence[Data],
    out: str | os.PathLike[str],
    *,
    game: str | Game | None = None,
    init: AgentSpec | None = None,
    minutes: float | None = None,
    epochs: int | None = None,
    hidden: Sequence[int] | None = None,
    features: bool = True,
    seed: int = 0,
    on_progress: Callable[[float, Metrics], object] | None = None,
) -> Imitation:
    """Fit a network to the decisions in one file or several, and make the folder `out` its agent.

    It learns from `policy` and `value` where a file has them, and else from the moves and the
    rewards. With `init` it goes on from that agent's network, whose shape it keeps.

    The budget is `minutes` (one by default) or `epochs`. A twentieth of the games choose the epoch
    that is kept, and another tenth are held out to measure it.
    """
    if minutes is not None and epochs is not None:
        raise ConfigError("give the budget as minutes or as epochs, not both")
    if init is not None and (hidden is not None or not features):
        raise ConfigError("init gives the network its shape, so leave out hidden and features")
    network = {"hidden": list(HIDDEN if hidden is None else hidden), "features": features}
    given = {"minutes": minutes, "epochs": epochs, "seed": seed, "network": network}
    settings = _Settings.parse(given, ConfigError)
    if not settings.network.hidden:
        raise ConfigError("hidden: give the width of at least one layer")
    folder = RunFolder(out)
    if folder.holds_run():
        raise RunError(f"{folder.path}: this folder holds an agent or a run; choose another --out")
    files = read_decisions(data, game)
    game = max((file.game for file in files), key=attrgetter("version"))
    start, style = None, settings.network
    if init is not None:
        started = _started(init, game, files)
        game, start, style = started.game, started.network, settings_of(started)
    features = style.features and game.features is not None
    examples = joined([file.examples(game, features) for file in files])
    rng = np.random.default_rng(settings.seed)
    held_out, validation, training = _split(examples, rng)
    with folder.claimed(resume=False), Interrupts() as interrupts:
        encoding = fit_encoding(game, _tables(files, game), features, start)
        fitting = _Fitting(examples, encoding, style, start, settings)
        log = fitting.run(training, validation, rng, interrupts, on_progress)
        fitted = fitting.model.export()
        if np.isnan(examples.values).all() and not (start and start.value):
            fitted = replace(fitted, value=None)
        kept = min(log, key=lambda row: row["loss"])
        steps = int(kept["steps"])
        folder.write_agent(
            Checkpoint(game, fitted, style.temperature, steps, epsilon=style.epsilon)
        )
        folder.write_log(log)
    return Imitation(
        agent=str(folder.agent),
        game=game.short_id,
        decisions=len(training),
        epochs=len(log),
        seconds=log[-1]["seconds"],
        accuracy=fitting.measure(held_out)["accuracy"],
        random_accuracy=float((1 / examples.masks[held_out].sum(axis=1)).mean()),
        held_out_decisions=len(held_out),
        held_out_games=len(np.unique(examples.games[held_out])),
        signal=interrupts.signal,
        kept_epoch=1 + log.index(kept),
    )


def _started(init: AgentSpec, game: Game, files: Sequence[Decisions]) -> Checkpoint:
    agent = load_agent(init, game=game)
    if isinstance(agent, OnnxAgent):
        raise ConfigError(f"init: {agent.name} is an ONNX graph, and imitate needs a checkpoint")
    return starting_network(agent, game, _tables(files, game), agent.name)


def _tables(files: Sequence[Decisions], game: Game) -> list[Options]:
    return list(dict.fromkeys(table for file in files for table in file.tables(game)))


def _split(examples: Examples, rng: np.random.Generator) -> list[Rows]:
    """The rows with a choice, by whole games: held out, for validation, and to learn from."""
    rows = np.flatnonzero(examples.masks.sum(axis=1) > 1)
    games = rng.permutation(np.unique(examples.games[rows]))
    if len(games) < _FEWEST_GAMES:
        raise InputError(
            f"the data has choices from {len(games)} games, but {_FEWEST_GAMES} are needed, "
            "since some are held out; `episode` tells them apart"
        )
    sizes = [max(1, round(share * len(games))) for share in (_HELD_OUT, _VALIDATION)]
    return [rows[np.isin(examples.games[rows], part)] for part in np.split(games, np.cumsum(sizes))]


class _Fitting:
    def __init__(
        self,
        examples: Examples,
        encoding: Encoding,
        style: NetworkSettings,
        start: Network | None,
        settings: _Settings,
    ) -> None:
        features, masks, actions, policy, values, _ = examples
        outputs = np.union1d(encoding.outputs, np.flatnonzero(masks.any(axis=0)))
        column, floor, span = encoding.inputs.T
        floor, span = (bound.clip(max=127).astype(np.int8) for bound in (floor, span))
        inputs, allowed = (features[:, column] - floor).clip(0, span), masks[:, outputs] != 0
        parts = inputs, allowed, outputs.searchsorted(actions), policy[:, outputs], values
        self.examples = _Batch(*(torch.from_numpy(np.ascontiguousarray(x)) for x in parts))
        self.settings, self.rate = settings, _RATE_FROM_A_START if start else _RATE
        encoding = replace(encoding, outputs=outputs)
        self.model = ActorCritic(encoding, style.hidden, settings.seed, style.activation)
        if start:
            self.model.start_from(start)
        *hidden, last = self.model.layers
        self.optimisers = (
            Muon([layer.weight for layer in hidden], _WEIGHT_DECAY),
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
                self._step(rows, self.rate * (1 - progress))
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
            loss += functional.cross_entropy(logits, batch.policy, reduction="sum").item()
            hits += (logits.argmax(dim=1) == batch.actions).sum().item()
        return {"loss": loss / len(rows), "accuracy": hits / len(rows)}

    def _step(self, rows: Rows, rate: float) -> None:
        batch, logits, values = self._forward(rows)
        loss = functional.cross_entropy(logits, batch.policy)
        targets = torch.where(batch.values.isnan(), values.detach(), batch.values)
        loss += _VALUE_WEIGHT * functional.mse_loss(values, targets)
        self.model.zero_grad()
        loss.backward()
        for optimiser in self.optimisers:
            optimiser.param_groups[0]["lr"] = rate
            optimiser.step()

    def _forward(self, rows: Rows) -> tuple[_Batch, Tensor, Tensor]:
        batch = _Batch(*(part[torch.from_numpy(rows)] for part in self.examples))
        *hidden, last = self.model.layers
        is_relu = self.model.activation == "relu"
        signal = (batch.inputs - self.model.mean) * self.model.scale
        for layer in hidden:
            signal = layer(signal).relu() if is_relu else layer(signal).tanh()
        outputs = last(signal)
        logits = outputs[:, :-VALUES].masked_fill(~batch.allowed, NEVER)
        return batch, logits, outputs[:, OUTCOME - VALUES]


def _in_parts(rows: Rows, size: int) -> list[Rows]:
    return np.array_split(rows, -(-len(rows) // size))
