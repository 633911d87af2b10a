"""What PPO needs of a network."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from vandtia_env.agents.base import Agent
from vandtia_env.agents.loading import SavedAgent
from vandtia_env.learning.inputs import Encoding
from vandtia_env.support.arrays import Int8s, Int16s, Int64s, Tensors

OUTCOME = 0
"""The critic of the game's own reward. A second has the costs that the learner adds to it."""


class Prediction(NamedTuple):
    """The first three have an entry for each legal action, row after row."""

    rows: Int64s
    actions: Int64s
    logits: Tensor
    values: Tensor
    """Rows by critics."""


Predictor = Callable[[Int8s, Int8s, Int16s], Prediction]
"""Takes a row for each decision of inputs, of masks and of history."""


class Policy(nn.Module, ABC):
    """An actor and a critic, which read the inputs of `encoding` less their usual values."""

    encoding: Encoding
    history = 0
    """How many of the latest events it reads."""
    critics = 1
    """With two, it estimates the parts of the reward apart, and with one their sum."""

    @abstractmethod
    def predictor(self) -> Predictor:
        """Good until the weights change."""

    @abstractmethod
    def hidden_matrices(self) -> list[Tensor]:
        """The weights that Muon suits: not those of an embedding or of an output layer."""

    @abstractmethod
    def saved_agent(self, **details: Any) -> SavedAgent:
        """`details` are its `temperature`, `epsilon`, `steps` and `config`."""

    def move_to(self, device: torch.device) -> None:
        self.to(device)

    def player(self, saved: SavedAgent, name: str) -> Agent:
        """The fastest way to play one of its own saved agents."""
        return saved.agent(name)

    def shaped_for(self, tensors: Tensors) -> "Policy":
        """A policy that the weights of a stored run fit."""
        return self

    def statistics(self) -> list[Tensor]:
        """What it learns without gradients, such as a batch norm's means."""
        return []

    def admit_new_moves(self, iteration: int) -> None:
        """Called after each update, for the sake of `encoding.new_outputs`."""


def legal_actions(masks: Int8s) -> tuple[Int64s, Int64s]:
    """The row and the column of each."""
    return np.divmod(np.flatnonzero(masks.view(np.bool_)), masks.shape[1])
