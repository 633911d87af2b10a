"""What an agent is, what it is given when it is asked for a move, and the scripted ones."""

import copy
import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from itertools import chain
from typing import Any, NamedTuple, Protocol, Self, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from vandtia_env.engine.contract import Bot
from vandtia_env.engine.determinization import game_of_width
from vandtia_env.engine.game import Game, all_games, find_game, versions_of
from vandtia_env.engine.history import WIDTH
from vandtia_env.engine.jit import kernel
from vandtia_env.engine.kernels import script_kernel
from vandtia_env.engine.layout import as_int8, as_numbers, is_within
from vandtia_env.engine.rng import Purpose, new_rng
from vandtia_env.engine.state import Options
from vandtia_env.errors import AgentError, InputError, brief
from vandtia_env.support.arrays import Actions, Int8s, Int16s, Int64s


def compatible_versions(game: Game) -> list[Game]:
    """Itself first, then those that it extends or that extend it."""
    related = (other for other in versions_of(game.name) if other.oldest is game.oldest)
    return [game, *(other for other in related if other is not game)]


def made_for(width: object, name: str | None, digest: object, wanted: Game | None) -> Game:
    """The version that a file's observations are of, which must be compatible with `wanted`.

    It goes by the game's `name` and the layout's `digest` if the file states them, else by `width`.
    """
    allowed = compatible_versions(wanted) if wanted else []
    game = find_game(name) if name else game_of_width(width, chain(allowed, all_games()))
    if game is None:
        sizes = ", ".join(f"{it.id} has {it.layout.size}" for it in allowed or all_games())
        raise InputError(f"it is made for observations of {width} numbers; {sizes}")
    if wanted and game not in allowed:
        raise InputError(f"it is made for {game.title}, not for {wanted.title}")
    if digest not in (None, game.layout.digest):
        raise InputError(f"it is made for another layout of the {game.id} observation")
    return game


def converted(
    observations: Int8s, masks: Int8s, given: Game, wanted: Game, agent: str
) -> tuple[Int8s, Int8s]:
    """Rows of the version `given` as the version `wanted` has them, if that hides no rule."""
    if given is wanted:
        return observations, masks
    if given.version < wanted.version:
        return wanted.widen(observations, masks)
    _refuse(given.rules_in_tail(observations), wanted, agent)
    return (
        np.ascontiguousarray(observations[:, : wanted.layout.size]),
        np.ascontiguousarray(masks[:, : len(wanted.moves)]),
    )


def refuse_unseen_rules(table: Options, reads: Game, agent: str) -> None:
    """For an agent that sees only what the version `reads` shows."""
    for version in compatible_versions(reads)[1:]:
        if version.version > reads.version and type(table) is version.options:
            _refuse(version.rules_beyond(reads, table), reads, agent)


def _refuse(rules: list[str], reads: Game, agent: str) -> None:
    if rules:
        raise AgentError(
            f"{agent} was made for {reads.id}, and cannot see the rule{'s' * (len(rules) > 1)} "
            f"{', '.join(rules)}. Choose another agent, or train this one on at this table "
            "with vandtia train --init",
            keys=rules,
        )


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

    def with_history(self, length: int) -> Self:
        """For an agent that reads that many events. Turns that have no past get an empty one."""
        if not length or self.history is not None:
            return self
        return self._replace(history=np.zeros((len(self.masks), length, WIDTH), np.int16))


def new_episodes(count: int) -> Int64s:
    """Numbers for seats of games, which this process has not given out before."""
    return np.fromiter(_episodes, np.int64, count)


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
        turns = turns.with_history(self.history)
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
        if hasattr(observation, "terminated"):
            has_ended = observation.terminated | observation.truncated
            if not observation.action_mask[has_ended].any(axis=1).all():
                return self._act_in_running_games(observation)
        turns, is_single = self.unpack(observation)
        if self.remembers:
            turns = turns._replace(episodes=self._episodes_in(observation, len(turns.masks)))
        actions = self.decide(turns)
        return int(actions[0]) if is_single else actions

    def reseeded(self, seed: int | None) -> Self:
        """The same player with a new rng."""
        twin = copy.copy(self)
        twin.rng = new_rng(seed, Purpose.AGENT)
        return twin

    def unpack(self, observation: Any) -> tuple[Turns, bool]:
        """What `act` takes, checked and in rows, and whether it was a single observation."""
        numbers, mask = _array(observation, "observation"), _array(observation, "action_mask")
        if numbers is None or mask is None:
            raise AgentError(
                "act takes a dict with the arrays 'observation' and 'action_mask', "
                f"or a batch's result, not {brief(observation)}"
            )
        is_single = numbers.ndim == 1
        rows, mask = (numbers[None], mask[None]) if is_single else (numbers, mask)
        layout = self.version_of(rows, mask).layout
        observations, masks = as_int8(rows), as_int8(mask)
        if (row := _first_bad_row(observations, layout.high, masks)) >= 0:
            layout.checked(numbers, self._refusal)
            raise self._refusal(("" if is_single else f"row {row}: ") + _mask_fault(mask[row]))
        history = self._history_in(observation, len(masks)) if self.history else None
        return Turns(observations, masks, history), is_single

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

    def _act_in_running_games(self, result: Any) -> Actions:
        is_running = result.action_mask.any(axis=1) | ~(result.terminated | result.truncated)
        arrays = {key: _array(result, key) for key in ("observation", "action_mask", "history")}
        running = {key: array[is_running] for key, array in arrays.items() if array is not None}
        actions = np.zeros(len(is_running), np.int64)
        actions[is_running] = self.act(running) if is_running.any() else 0
        return actions

    def _history_in(self, observation: Any, rows: int) -> Int16s:
        events, length = _array(observation, "history"), self.history
        if events is not None and events.ndim == 2:
            events = events[None]
        if events is None or events.shape[::2] != (rows, WIDTH) or events.shape[1] < length:
            found = "none" if events is None else f"one of shape {events.shape}"
            raise AgentError(
                f"{self.name} reads a history of {length} events, but was given {found}; "
                f"make the environment with history={length}"
            )
        if not ((events >= 0) & (events < 2**15)).all() or (events % 1).any():
            raise self._refusal("a history that is not the environment's whole numbers")
        return np.ascontiguousarray(events[:, -length:], np.int16)

    def _episodes_in(self, observation: Any, rows: int) -> Int64s:
        episodes = _array(observation, "episode")
        if episodes is None or episodes.size != rows or episodes.dtype.kind not in "iu":
            raise AgentError(
                f"{self.name} remembers, so each observation needs an 'episode': "
                "an integer that stands for one seat of one game"
            )
        return episodes.astype(np.int64).ravel()

    def _refusal(self, fault: str) -> AgentError:
        return AgentError(f"{self.name} cannot act on this: {fault}")


class Episodes:
    """An episode is one agent's seat in one game. It opens when the agent is first asked there."""

    def __init__(self) -> None:
        self._open: dict[int, dict[tuple[int, object], tuple[Agent, int]]] = {}
        """By the game's row, then by the seat and the agent's identity."""

    def __bool__(self) -> bool:
        return bool(self._open)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """In another process, which counts from 0, these numbers must not be given out again."""
        self.__dict__.update(state)
        numbers = (episode for game in self._open.values() for _, episode in game.values())
        last = max(numbers, default=0)
        while next(_episodes) < last:
            pass

    def numbers(self, agent: Agent, rows: Iterable[int], seats: Iterable[int]) -> Int64s:
        found = []
        for row, seat in zip(rows, seats, strict=True):
            game, key = self._open.setdefault(row, {}), (seat, agent.identity)
            if key not in game:
                game[key] = agent, int(new_episodes(1)[0])
            found.append(game[key][1])
        return np.array(found, np.int64)

    def close(self, rows: Iterable[int] | None = None) -> None:
        """Let the agents forget these games, or all. None is told twice."""
        for row in list(self._open) if rows is None else rows:
            while self._open.get(row):
                _, (agent, episode) = self._open[row].popitem()
                agent.forget(episode)
            self._open.pop(row, None)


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


def _array(given: Any, key: str) -> NDArray[Any] | None:
    """None if there is no array of numbers by that name."""
    is_mapping = type(given) is dict or isinstance(given, Mapping)
    return as_numbers(given.get(key) if is_mapping else getattr(given, key, None))


@kernel()
def _first_bad_row(observations: Int8s, high: Int8s, masks: Int8s) -> int:
    for row in range(len(masks)):
        flags = np.uint8(0)
        for move in range(masks.shape[1]):
            flags = np.uint8(flags | np.uint8(masks[row, move]))
        if flags != 1 or not is_within(observations[row], high):
            return row
    return -1


def _mask_fault(mask: NDArray[Any]) -> str:
    for action in np.flatnonzero((mask != 0) & (mask != 1)):
        return f"an action mask with {mask[action]:g} at action {action}, where 0 or 1 belongs"
    return "an action mask with no legal move: the game is over, or it is another player's turn"
