"""Who the policy plays against: itself, its past selves, and fixed agents, in set shares."""

from collections.abc import Callable, Sequence
from typing import Generic, Protocol, TypeVar

import numpy as np

from vandtia_env.agents.base import Agent
from vandtia_env.agents.loading import load_agent
from vandtia_env.engine.options import Options
from vandtia_env.engine.registry import find_game
from vandtia_env.engine.state import MAX_PLAYERS
from vandtia_env.learning.config import POOL, SELF, Config
from vandtia_env.learning.learner import SavedAgent, State, saved_kind
from vandtia_env.learning.references import usable
from vandtia_env.runner.many import CALLER, Seating
from vandtia_env.runner.opponents import reseeded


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


class OpponentMix:
    """Each of the games that run side by side keeps its kind of opponent and the learner's seat.

    Against `self` the learner has every seat; against the others, one.
    """

    def __init__(self, config: Config, tables: Sequence[Options], rng: np.random.Generator) -> None:
        self.config = config
        self.game = find_game(config.game)
        shares = {name: share for name, share in config.opponents.items() if share}
        names = [name for name in shares if name not in (SELF, POOL)]
        self.fixed = [load_agent(usable(name), game=self.game) for name in names]
        for table in set(tables):
            for agent in self.fixed:
                agent.check_table(table)
        self.pool = Pool[SavedAgent](config.pool.size, config.pool.every)
        self._pool_agents: dict[SavedAgent, Agent] = {}

        edges = np.cumsum(list(shares.values())) / sum(shares.values())
        spots = (rng.permutation(len(tables)) + 0.5) / len(tables)
        kinds = np.searchsorted(edges, spots)
        self._against_pool = np.flatnonzero(np.array([name == POOL for name in shares])[kinds])
        self._opponent = np.array([names.index(n) if n in names else CALLER for n in shares])[kinds]
        self.has_others = any(list(shares)[kind] != SELF for kind in kinds)
        """Whether there is a game in which the learner has a single seat."""
        seats = rng.integers([table.players for table in tables])
        self._is_learners = np.arange(MAX_PLAYERS) == seats[:, None]

    def needs_member(self, steps: int) -> bool:
        """Whether the policy should join the pool now."""
        return len(self._against_pool) > 0 and self.pool.is_due(steps)

    def seat(
        self, seed: int, player: Callable[[SavedAgent, str], Agent]
    ) -> tuple[list[Agent], Seating]:
        """The opponents, with rngs from `seed`, and where they sit."""
        opponent, members, known = self._opponent.copy(), self.pool.members, self._pool_agents
        if members:
            in_turn = np.arange(len(self._against_pool)) % len(members)
            opponent[self._against_pool] = len(self.fixed) + in_turn
        self._pool_agents = {
            member: known.get(member) or player(member, POOL) for member in members
        }
        agents = [*self.fixed, *self._pool_agents.values()]
        return reseeded(agents, seed), np.where(self._is_learners, CALLER, opponent[:, None])

    def state(self) -> State:
        members = (np.frombuffer(member.to_bytes(), np.uint8) for member in self.pool.members)
        tensors = {f"pool.{index}": member for index, member in enumerate(members)}
        return State(tensors, {"pool_size": len(tensors)})

    def restore(self, state: State) -> None:
        read = saved_kind(self.config).from_bytes
        members = (state.tensors[f"pool.{i}"] for i in range(state.data["pool_size"]))
        self.pool.members = [read(member.tobytes(), "the pool", self.game) for member in members]
