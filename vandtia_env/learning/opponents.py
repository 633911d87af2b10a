"""Who the policy plays against: itself, its past selves, and fixed agents, in set shares."""

import numpy as np

from vandtia_env.agents.base import Agent
from vandtia_env.agents.checkpoint import Checkpoint
from vandtia_env.agents.loading import load_agent
from vandtia_env.agents.network import Network
from vandtia_env.engine.registry import find_game
from vandtia_env.engine.state import MAX_PLAYERS
from vandtia_env.envs.core.many import CALLER, Seating
from vandtia_env.envs.core.opponents import reseeded
from vandtia_env.learning.config import POOL, SELF, Config
from vandtia_env.learning.learner import Snapshot


class OpponentMix:
    """Each of the games that run side by side keeps its kind of opponent and the learner's seat.

    Against `self` the learner has every seat; against the others, one.
    """

    def __init__(self, config: Config, players: list[int], rng: np.random.Generator) -> None:
        self.game = find_game(config.game)
        self.settings = config.pool
        shares = {name: share for name, share in config.opponents.items() if share}
        names = [name for name in shares if name not in (SELF, POOL)]
        self.fixed = [load_agent(name, game=self.game) for name in names]
        self.pool: list[Checkpoint] = []

        edges = np.cumsum(list(shares.values())) / sum(shares.values())
        spots = (rng.permutation(len(players)) + 0.5) / len(players)
        kinds = np.array(list(shares))[np.searchsorted(edges, spots)]
        self._against_pool = np.flatnonzero(kinds == POOL)
        self._opponent = np.array([names.index(k) if k in names else CALLER for k in kinds])
        self._is_learners = np.arange(MAX_PLAYERS) == rng.integers(players)[:, None]

    def wants_newcomer(self, steps: int) -> bool:
        is_due = not self.pool or steps - self.pool[-1].steps >= self.settings.every
        return is_due and len(self._against_pool) > 0

    def admit(self, network: Network, steps: int) -> None:
        """Add the policy as it is now to the pool, which drops its oldest member when full."""
        self.pool = [*self.pool, Checkpoint(self.game, network, steps=steps)][-self.settings.size :]

    def seat(self, seed: int) -> tuple[list[Agent], Seating]:
        """The opponents, with rng from `seed`, and where they sit."""
        opponent = self._opponent.copy()
        if self.pool:
            members = np.arange(len(self._against_pool)) % len(self.pool)
            opponent[self._against_pool] = len(self.fixed) + members
        agents = [*self.fixed, *(member.agent(POOL) for member in self.pool)]
        return reseeded(agents, seed), np.where(self._is_learners, CALLER, opponent[:, None])

    def snapshot(self) -> Snapshot:
        members = (np.frombuffer(member.to_bytes(), np.uint8) for member in self.pool)
        tensors = {f"pool.{index}": member for index, member in enumerate(members)}
        return Snapshot(tensors, {"pool_size": len(self.pool)})

    def restore(self, snapshot: Snapshot) -> None:
        members = (snapshot.tensors[f"pool.{i}"] for i in range(snapshot.data["pool_size"]))
        self.pool = [Checkpoint.from_bytes(m.tobytes(), "the pool", self.game) for m in members]
