"""A learner's past selves, for self-play."""

from typing import Generic, Protocol, TypeVar


class _Trained(Protocol):
    @property
    def steps(self) -> int: ...


Member = TypeVar("Member", bound=_Trained)


class Pool(Generic[Member]):
    """The newest `size` snapshots of a policy, taken once in `every` steps."""

    def __init__(self, size: int, every: int) -> None:
        self.size, self.every = size, every
        self.members: list[Member] = []
        """The oldest first."""

    def is_due(self, steps: int) -> bool:
        return not self.members or steps - self.members[-1].steps >= self.every

    def add(self, snapshot: Member) -> None:
        self.members = [*self.members, snapshot][-self.size :]
