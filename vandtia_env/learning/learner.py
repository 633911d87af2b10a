"""What a training run needs of a learning algorithm."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

from numpy.typing import NDArray

from vandtia_env.agents.base import Agent
from vandtia_env.learning.saved_agents import SavedAgent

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
