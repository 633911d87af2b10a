"""What a training run needs of a learning algorithm, and the forms in which it stores a policy."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from numpy.typing import NDArray

from vandtia_env.agents.base import Agent
from vandtia_env.agents.checkpoint import Checkpoint
from vandtia_env.agents.network import Network
from vandtia_env.agents.onnx_agent import OnnxAgent
from vandtia_env.engine.game import Game
from vandtia_env.learning.config import Config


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


Metrics = dict[str, float]
Tensors = dict[str, NDArray[Any]]


class State(NamedTuple):
    """All that is needed to go on, in a form that is stored without pickle."""

    tensors: Tensors
    data: dict[str, Any]
    """Plain JSON data."""


class Learner(Protocol):
    """Any method may raise `DivergenceError`."""

    steps: int
    """The decisions learned from so far, by all workers together."""

    def iterate(self, progress: float, length: int | None = None) -> Metrics:
        """Play a rollout and learn from it. `progress` is the spent share of the budget.

        `length`, which is 2 or more, asks for fewer decisions a game than the config does.
        """

    def saved_agent(
        self, temperature: float, epsilon: float, config: Mapping[str, Any]
    ) -> SavedAgent:
        """A copy of the policy as it is now."""

    def player(self, saved: SavedAgent, name: str) -> Agent:
        """The fastest way to play one of its own saved agents."""

    def state(self) -> State:
        """Its list `games` is this worker's own. A run joins those of all its workers."""

    def restore(self, state: State) -> None: ...

    def close(self) -> None:
        """Give up the games in progress, so that opponents with a memory can forget them."""


class Schedule(NamedTuple):
    """Factors on the config's values."""

    rate: float
    entropy: float


def schedule(config: Config, iteration: int, progress: float) -> Schedule:
    """The rates fall evenly to 0. A network that knows something already is handled more gently,
    most of all at first, while the optimisers have no moments and the critic no estimates."""
    rate = 1 - progress
    entropy = 1 - config.ppo.entropy_fade * progress * (config.algorithm == "selfplay")
    if config.init is None:
        return Schedule(rate, entropy)
    tuning = config.fine_tuning
    warmth = min(1, iteration / tuning.warm_up)
    return Schedule(rate * tuning.rate_share * warmth, entropy * tuning.entropy_share)
