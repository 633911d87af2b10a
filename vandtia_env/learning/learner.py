"""What all learning algorithms share: their tables and opponents, their schedule, and the forms in
which they store a policy."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Collection, Sequence
from functools import cached_property
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch.optim import Optimizer

from vandtia_env.agents.base import Agent
from vandtia_env.agents.checkpoint import Checkpoint
from vandtia_env.agents.loading import SavedAgent, load_agent
from vandtia_env.agents.network import Network
from vandtia_env.agents.onnx_agent import Graph
from vandtia_env.engine.game import find_game
from vandtia_env.engine.rng import Purpose, derive
from vandtia_env.engine.state import MAX_PLAYERS, Options
from vandtia_env.learning.config import POOL, SELF, Config, PPOSettings
from vandtia_env.learning.references import usable
from vandtia_env.runner.many import CALLER, Seating
from vandtia_env.runner.opponents import reseeded
from vandtia_env.support.arrays import Floats, Int32s, Tensors

_MAGNET_WITH_INIT = 1.0
_MOST_COST = 0.5
"""Of the least loss at the table."""

Metrics = dict[str, float]


class State(NamedTuple):
    """All that is needed to go on, in a form that is stored without pickle."""

    tensors: Tensors
    data: dict[str, Any]
    """Plain JSON data."""


class Schedule(NamedTuple):
    rate: float
    entropy: float
    """Those two are factors on the config's values."""
    magnet: float


class MoveCosts:
    """The learner's own part of the reward, which keeps games brisk. All seats pay alike, and less
    in a whole game than they would lose by losing it, so a draw is always the better of the two."""

    def __init__(self, tables: Sequence[Options], settings: PPOSettings) -> None:
        self._free = settings.free_moves
        self._rates = np.array([settings.move_cost / table.players for table in tables])
        self._most = np.array([_MOST_COST * table.least_loss for table in tables])

    def between(self, before: Int32s, after: Int32s) -> Floats:
        """What each seat pays from one count of moves to another. The last axis is the games'."""
        return (self._after(after) - self._after(before)).astype(np.float32)

    def _after(self, moves: Int32s) -> NDArray[np.float64]:
        return np.clip(self._rates * (moves - self._free), 0, self._most)


class DivergenceError(Exception):
    """The learner has met NaN or infinity. A user's `FloatingPointError` is another matter."""


class Learner(ABC):
    """An iteration's random numbers all follow from the config's seed, the iteration's number and
    the worker's `rank`, so none is stored. Any method may raise `DivergenceError`."""

    def __init__(self, config: Config, *rank: int) -> None:
        self.config, self._rank = config, rank
        self.game = find_game(config.game)
        self.steps = 0
        """The decisions learned from so far, by all workers together."""
        self.iteration = 0
        self._rng = np.random.default_rng(self.seed)
        self.tables = _training_tables(config, self._rng)
        self.pool = deque[SavedAgent](maxlen=config.pool.size)
        """Its past selves, the oldest first."""
        self._pool_agents: dict[SavedAgent, Agent] = {}

    @abstractmethod
    def iterate(self, progress: float, length: int | None = None) -> Metrics:
        """Play a rollout and learn from it. `progress` is the spent share of the budget.

        `length`, which is 2 or more, asks for fewer decisions a game than the config does.
        """

    @abstractmethod
    def saved_agent(self, temperature: float, epsilon: float, config: dict[str, Any]) -> SavedAgent:
        """A copy of the policy as it is now."""

    @abstractmethod
    def close(self) -> None:
        """Give up the games in progress, so that opponents with a memory can forget them."""

    def player(self, saved: SavedAgent, name: str) -> Agent:
        """The fastest way to play one of its own saved agents."""
        return saved.agent(name)

    @property
    def seed(self) -> int:
        return derive(self.config.seed, Purpose.TRAINING, self.iteration, *self._rank)

    def schedule(self, progress: float) -> Schedule:
        """The rates fall evenly to 0. A network that knows something is handled more gently, most
        of all at first, while the optimisers have no moments and the critic no estimates. The
        magnet holds on to what it knows, whereas it would only slow a beginner down."""
        config, tuning = self.config, self.config.fine_tuning
        rate = 1 - progress
        entropy = 1 - config.ppo.entropy_fade * progress * (config.algorithm == "selfplay")
        if config.init is None:
            return Schedule(rate, entropy, config.ppo.magnet or 0.0)
        warmth = min(1, self.iteration / tuning.warm_up)
        magnet = _MAGNET_WITH_INIT if config.ppo.magnet is None else config.ppo.magnet
        return Schedule(rate * tuning.rate_share * warmth, entropy * tuning.entropy_share, magnet)

    @cached_property
    def opponent_mix(self) -> "OpponentMix":
        """Not loaded before the policy is made, so that an own network keeps its modules' names."""
        return OpponentMix(self.config, self.tables, self._rng)

    def opponents(self) -> tuple[list[Agent], Seating]:
        """This iteration's, and where they sit. The policy joins the pool if that is due."""
        pool, mix, known = self.pool, self.opponent_mix, self._pool_agents
        if mix.has_pool and (not pool or self.steps - pool[-1].steps >= self.config.pool.every):
            pool.append(self.saved_agent(1.0, 0.0, {}))
        self._pool_agents = {past: known.get(past) or self.player(past, POOL) for past in pool}
        agents = [*mix.fixed, *self._pool_agents.values()]
        return reseeded(agents, self.seed), mix.seating(len(pool))

    def state(self) -> State:
        """An algorithm adds its weights, and its own worker's games as the list `games`."""
        tensors = {f"pool.{index}": as_tensor(past) for index, past in enumerate(self.pool)}
        counters = {"pool_size": len(self.pool), "steps": self.steps, "iteration": self.iteration}
        return State(tensors, counters)

    def restore(self, state: State) -> None:
        tensors, data = state
        self.steps, self.iteration = data["steps"], data["iteration"]
        self.pool.clear()
        for index in range(data["pool_size"]):
            self.pool.append(from_tensor(tensors[f"pool.{index}"], self.config, "the pool"))


class OpponentMix:
    """Each of the games that run side by side keeps its kind of opponent and the learner's seat.

    Against `self` the learner has every seat; against the others, one.
    """

    def __init__(self, config: Config, tables: Sequence[Options], rng: np.random.Generator) -> None:
        shares = {name: share for name, share in config.opponents.items() if share}
        names = [name for name in shares if name not in (SELF, POOL)]
        self.fixed = [load_agent(usable(name), game=config.game) for name in names]
        for table in set(tables):
            for agent in self.fixed:
                agent.check_table(table)

        edges = np.cumsum(list(shares.values())) / sum(shares.values())
        spots = (rng.permutation(len(tables)) + 0.5) / len(tables)
        kinds = np.searchsorted(edges, spots)
        self._against_pool = np.flatnonzero(np.array([name == POOL for name in shares])[kinds])
        self._opponent = np.array([names.index(n) if n in names else CALLER for n in shares])[kinds]
        self.has_pool = len(self._against_pool) > 0
        self.has_others = any(list(shares)[kind] != SELF for kind in kinds)
        """Whether there is a game in which the learner has a single seat."""
        seats = rng.integers([table.players for table in tables])
        self._is_learners = np.arange(MAX_PLAYERS) == seats[:, None]

    def seating(self, pool_size: int) -> Seating:
        """For the `fixed` agents followed by those of the pool."""
        opponent = self._opponent.copy()
        if pool_size:
            in_turn = np.arange(len(self._against_pool)) % pool_size
            opponent[self._against_pool] = len(self.fixed) + in_turn
        return np.where(self._is_learners, CALLER, opponent[:, None])


def as_tensor(agent: SavedAgent) -> NDArray[np.uint8]:
    return np.frombuffer(agent.to_bytes(), np.uint8)


def from_tensor(tensor: NDArray[Any], config: Config, name: str) -> SavedAgent:
    read = Checkpoint.from_bytes if config.network.module is None else Graph
    return read(tensor.tobytes(), name, config.game)


def require_finite(network: Network) -> None:
    if not all(np.isfinite(part).all() for layer in network.layers.values() for part in layer):
        raise DivergenceError


def pack(model: torch.nn.Module, *optimisers: Optimizer) -> Tensors:
    """A model and its optimisers as plain arrays."""
    named = {f"model.{name}": value for name, value in model.state_dict().items()}
    for number, optimiser in enumerate(optimisers):
        for index, moments in optimiser.state_dict()["state"].items():
            named |= {f"optimiser{number}.{index}.{name}": value for name, value in moments.items()}
    return as_arrays(named)


def as_arrays(named: dict[str, torch.Tensor]) -> Tensors:
    named |= {name: value.float() for name, value in named.items() if value.dtype == torch.bfloat16}
    return {name: value.detach().cpu().numpy().copy() for name, value in named.items()}


def unpack(tensors: Tensors, model: torch.nn.Module, *optimisers: Optimizer) -> None:
    def under(prefix: str) -> dict[str, torch.Tensor]:
        names = (name for name in tensors if name.startswith(prefix))
        return {name.removeprefix(prefix): torch.tensor(tensors[name]) for name in names}

    model.load_state_dict(under("model."))
    for number, optimiser in enumerate(optimisers):
        weights = [weight for group in optimiser.param_groups for weight in group["params"]]
        state: dict[int, dict[str, torch.Tensor]] = {}
        for key, value in under(f"optimiser{number}.").items():
            index, name = key.split(".", 1)
            if value.ndim and value.shape != weights[int(index)].shape:
                raise ValueError(f"the optimiser's {key} has the wrong shape")
            state.setdefault(int(index), {})[name] = value
        optimiser.load_state_dict(optimiser.state_dict() | {"state": state})


def game_metrics(lengths: Collection[int], truncated: Collection[bool]) -> Metrics:
    """Of the training games that have ended."""
    if not len(lengths):
        return {}
    return {"game_length": fmean(lengths), "truncated_share": fmean(truncated)}


def limited(table: Options, move_limit: int) -> Options:
    """It stops at the learner's `move_limit` a deal, if the rules' own limit is not lower."""
    limit = min(table.settings()["max_moves"], move_limit * table.deal_count)
    return table.model_copy(update={"max_moves": limit})


def _training_tables(config: Config, rng: np.random.Generator) -> list[Options]:
    """A table for each game that runs side by side, spread evenly over the config's mix.

    All but the share `rule_variety` have the first value of each rule.
    """
    mix = config.tables()
    order = np.resize(rng.permutation(len(mix)), config.ppo.games)
    plain = round(len(order) * (1 - config.rule_variety))
    sizes = [table.players for table in mix]
    order[:plain] = np.resize([sizes.index(size) for size in config.players] or [0], plain)
    return [limited(mix[index], config.ppo.move_limit) for index in order]
