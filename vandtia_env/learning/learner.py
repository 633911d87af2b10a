"""What a training run needs of a learning algorithm."""

from typing import Any, NamedTuple, Protocol

from numpy.typing import NDArray

from vandtia_env.agents.network import Network

Metrics = dict[str, float]


class Snapshot(NamedTuple):
    """All that is needed to go on, in a form that is stored without pickle."""

    tensors: dict[str, NDArray[Any]]
    data: dict[str, Any]
    """Plain JSON data."""


class Learner(Protocol):
    steps: int
    """The decisions learned from so far, by all workers together."""

    def iterate(self, progress: float) -> Metrics:
        """Play and learn for a moment. `progress` is the spent share of the budget, from 0 to 1."""

    def network(self) -> Network:
        """A copy of the policy as it is now."""

    def snapshot(self) -> Snapshot: ...

    def restore(self, snapshot: Snapshot) -> None: ...
