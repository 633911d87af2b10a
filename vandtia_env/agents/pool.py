"""A learner's past selves, for self-play."""

from vandtia_env.agents.checkpoint import Checkpoint


class Pool:
    """The newest `size` snapshots of a policy, taken once in `every` steps."""

    def __init__(self, size: int, every: int) -> None:
        self.size, self.every = size, every
        self.members: list[Checkpoint] = []
        """The oldest first."""

    def is_due(self, steps: int) -> bool:
        return not self.members or steps - self.members[-1].steps >= self.every

    def add(self, snapshot: Checkpoint) -> None:
        self.members = [*self.members, snapshot][-self.size :]
