"""A policy as a run stores it: our network as a checkpoint, and a user's as an ONNX graph."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from vandtia_env.agents.checkpoint import Checkpoint
from vandtia_env.agents.onnx_agent import OnnxAgent
from vandtia_env.engine.game import Game
from vandtia_env.learning.config import Config
from vandtia_env.nn.network import Network


class DivergenceError(Exception):
    """The learner has met NaN or infinity. A user's `FloatingPointError` is another matter."""


@dataclass(frozen=True, eq=False)
class Graph:
    """What a run uses of a `Checkpoint`, for the content of an `.onnx` file."""

    game: Game
    content: bytes
    steps: int
    config: Mapping[str, Any]
    temperature: float
    epsilon: float

    @classmethod
    def from_bytes(cls, content: bytes, source: object, game: Game | None) -> "Graph":
        agent = OnnxAgent.from_bytes(content, source, game)
        known = agent.graph.metadata
        sampling = (known.temperature, known.epsilon) if known else (1.0, 0.0)
        return cls(agent.game, content, agent.steps, agent.config, *sampling)

    def to_bytes(self) -> bytes:
        return self.content

    def agent(self, name: str) -> OnnxAgent:
        return OnnxAgent.from_bytes(self.content, name, self.game)


SavedAgent = Checkpoint | Graph


def saved_kind(config: Config) -> type[SavedAgent]:
    return Checkpoint if config.network.module is None else Graph


def checkpoint(
    game: Game,
    network: Network,
    temperature: float,
    epsilon: float,
    steps: int,
    config: Mapping[str, Any],
) -> Checkpoint:
    if not network.is_finite():
        raise DivergenceError
    return Checkpoint(game, network, temperature, steps, dict(config), epsilon=epsilon)
