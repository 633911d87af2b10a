"""What an agent is, what it is given when it is asked for a move, and the scripted ones."""

import copy
import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, Self, runtime_checkable

import numpy as np

from vandtia_env.agents.observations import (
    read_episodes,
    read_history,
    read_observations,
    running_rows,
    take_rows,
)
from vandtia_env.agents.versions import compatible_versions
from vandtia_env.engine.contract import Bot
from vandtia_env.engine.game import Game
from vandtia_env.engine.history import WIDTH
from vandtia_env.engine.kernels import script_kernel
from vandtia_env.engine.options import Options
from vandtia_env.engine.registry import find_game
from vandtia_env.engine.rng import Purpose, new_rng
from vandtia_env.errors import AgentError
from vandtia_env.support.arrays import Actions, Int8s, Int16s, Int64s

_episodes = itertools.count()


@runtime_checkable
class Actor(Protocol):
    """Anything that can play: `act` maps one observation dict to an action index.

    It may have the attributes `name`, `batched`, `history`, `remembers` and `forget` of an `Agent`.
    """

    def act(self, observation: Any) -> Any: ...


class Turns(NamedTuple):
    """Games in which an agent is to move, a row each."""

    observations: Int8s
    masks: Int8s
    history: Int16s | None = None
    """For an agent with a `history`: exactly that many events of each game."""
    episodes: Int64s | None = None
    """For an agent that `remembers`: numbers from `new_episodes`."""
    position: Callable[[int], object] | None = None
    """Gives a row's position, for the report of a failure."""


def new_episodes(count: int) -> Int64s:
    """Numbers for seats of games, which this process has not given out before."""
    return np.fromiter(_episodes, np.int64, count)


def reserve_episodes(last: int) -> None:
    """Never give out a number up to `last` from now on."""
    while next(_episodes) < last:
        pass


class Agent(ABC):
    """An agent of this package: it knows its game, takes batches, and has an rng of its own."""

    batched = True
    """Whether `act` takes many observations at once."""
    history = 0
    """How many of the latest events it reads."""
    remembers = False
    """Whether it keeps something from turn to turn. It is then asked even for forced moves."""
    thread_safe = True
    """Whether copies made by `reseeded` may play at the same time."""
    is_slow = False
    """Whether a move takes milliseconds, so that work is best handed out in small pieces."""

    def __init__(self, game: Game, name: str, seed: int | None) -> None:
        self.game = find_game(game)
        """The version that it was made or loaded for. It takes observations of the others too."""
        versions = compatible_versions(self.game)
        self._versions = {((v.layout.size,), (len(v.moves),)): v for v in versions}
        """By the shapes of an observation and a mask."""
        self.name = name
        self.identity = object()
        """Shared with the copies that `reseeded` makes, as its memory is."""
        self.rng = new_rng(seed, Purpose.AGENT)

    @abstractmethod
    def choose(self, observations: Int8s, masks: Int8s) -> Actions:
        """An action for each row of an environment's own arrays, and -1 where none is legal."""

    def decide(self, turns: Turns) -> Actions:
        """How an agent is asked in a game. One with a history or a memory overrides this."""
        return self.choose(turns.observations, turns.masks)

    def decide_once(self, turns: Turns) -> Actions:
        """Ask outside any game: each row is an episode of one turn, by default with no history."""
        if self.history and turns.history is None:
            nothing = np.zeros((len(turns.masks), self.history, WIDTH), np.int16)
            turns = turns._replace(history=nothing)
        if not self.remembers:
            return self.decide(turns)
        episodes = new_episodes(len(turns.masks))
        actions = self.decide(turns._replace(episodes=episodes))
        for episode in episodes.tolist():
            self.forget(episode)
        return actions

    def forget(self, episode: int) -> None:  # noqa: B027
        """Called once for each episode that it was asked in, when that game ends or is given up."""

    def check_table(self, table: Options) -> None:  # noqa: B027
        """Raise an `AgentError` if it cannot play by these rules."""

    def act(self, observation: Any) -> Any:
        """A legal action index for an observation dict, or an array of them for a batch.

        In a batch's result, a game that has ended and is not dealt again gets action 0.
        """
        if (running := running_rows(observation)) is not None:
            actions = np.zeros(len(observation.action_mask), np.int64)
            actions[running] = self.act(take_rows(observation, running)) if len(running) else 0
            return actions
        observations, masks, is_single = self.unpack(observation)
        history = episodes = None
        if self.history:
            history = read_history(observation, len(masks), self.history, self.name)
        if self.remembers:
            episodes = read_episodes(observation, len(masks), self.name)
        actions = self.decide(Turns(observations, masks, history, episodes))
        return int(actions[0]) if is_single else actions

    def reseeded(self, seed: int | None) -> Self:
        """The same player with a new rng."""
        twin = copy.copy(self)
        twin.rng = new_rng(seed, Purpose.AGENT)
        return twin

    def unpack(self, observation: Any) -> tuple[Int8s, Int8s, bool]:
        """Checked observations and masks, a row each, and whether a single one was given."""
        return read_observations(observation, self.version_of, self.name)

    def version_of(self, observations: Any, masks: Any) -> Game:
        """The version of its game that these rows are of. Any other shapes are refused."""
        game = self._versions.get((observations.shape[1:], masks.shape[1:]))
        if game and len(observations) == len(masks):
            return game
        sizes = " or ".join(f"{size} and {moves}" for (size,), (moves,) in self._versions)
        raise AgentError(
            f"{self.name} plays {self.game.title}, whose observations and masks have {sizes} "
            f"numbers, but was given the shapes {observations.shape} and {masks.shape}"
        )

    def __repr__(self) -> str:
        return f"<{self.game.title} agent {self.name}>"


class ScriptedAgent(Agent):
    def __init__(self, game: Game, name: str, seed: int | None) -> None:
        super().__init__(game, name, seed)
        self._script = name  # A caller may give the agent another name.

    @property
    def script(self) -> Bot:
        """The module with its compiled `choose`, which reads any version's observations."""
        return self.game.scripted[self._script]

    def choose(self, observations: Int8s, masks: Int8s) -> Actions:
        self.version_of(observations, masks)
        actions = np.empty(len(masks), np.int64)
        script_kernel(self.script)(observations, masks, self.rng, actions)
        return actions
