"""What an agent is, and the checks that stand between a caller and an agent's compiled code."""

import copy
import operator
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np

from vandtia_env.arrays import Actions, Int8s
from vandtia_env.engine.game import Game
from vandtia_env.engine.rng import Purpose, new_rng
from vandtia_env.errors import AgentError, brief


@runtime_checkable
class Actor(Protocol):
    """Anything that can play: `act` maps one observation dict to an action index.

    With an attribute `batched = True`, it is given many at once and returns an index for each.
    """

    def act(self, observation: Any) -> Any: ...


class Agent(ABC):
    """An agent of this package: it knows its game, takes batches, and has rng of its own."""

    batched = True
    thread_safe = True
    """Whether copies made by `reseeded` may play at the same time."""
    is_slow = False
    """Whether a move takes milliseconds, so that work is best handed out in small pieces."""

    def __init__(self, game: Game, name: str, seed: int | None) -> None:
        self.game = game
        self.name = name
        self.rng = new_rng(seed, Purpose.AGENT)

    @abstractmethod
    def choose(self, observations: Int8s, masks: Int8s) -> Actions:
        """An action for each row of arrays that are known to be contiguous and of this game."""

    def act(self, observation: Any) -> Any:
        """A legal action index for an observation dict, or an array of them for a batch."""
        observations, masks, is_single = self.unpack(observation)
        actions = self.choose(observations, masks)
        if (actions[0] if is_single else actions.min(initial=0)) < 0:
            raise AgentError(
                f"{self.name} was given an action mask with no legal move: "
                "the game is over, or it is another player's turn"
            )
        return int(actions[0]) if is_single else actions

    def reseeded(self, seed: int | None) -> Self:
        """The same player with new rng."""
        twin = copy.copy(self)
        twin.rng = new_rng(seed, Purpose.AGENT)
        return twin

    def unpack(self, observation: Any) -> tuple[Int8s, Int8s, bool]:
        """Checked observations and masks, a row each, and whether a single one was given."""
        try:
            if type(observation) is dict or isinstance(observation, Mapping):
                numbers, mask = observation["observation"], observation["action_mask"]
            else:
                numbers, mask = observation.observation, observation.action_mask
            numbers = np.ascontiguousarray(numbers, np.int8)
            mask = np.ascontiguousarray(mask, np.int8)
        except (KeyError, AttributeError, TypeError, ValueError, OverflowError):
            raise AgentError(
                "act takes a dict with the arrays 'observation' and 'action_mask', "
                f"or a batch's result, not {brief(observation)}"
            ) from None
        size, moves, rows = self.game.layout.size, len(self.game.moves), numbers.shape[:-1]
        if len(rows) > 1 or numbers.shape[-1] != size or mask.shape != (*rows, moves):
            raise AgentError(
                f"{self.name} plays {self.game.title}, with observations of {size} numbers and "
                f"masks of {moves}, but was given the shapes {numbers.shape} and {mask.shape}"
            )
        return (numbers, mask, False) if rows else (numbers[None], mask[None], True)

    def __repr__(self) -> str:
        return f"<{self.game.title} agent {self.name}>"


class UserAgent(Agent):
    """A user's own object with `act`. It gets fresh arrays, and keeps its own random state."""

    thread_safe = False

    def __init__(self, game: Game, actor: Actor) -> None:
        super().__init__(game, str(getattr(actor, "name", type(actor).__name__)), seed=0)
        self.actor = actor

    def choose(self, observations: Int8s, masks: Int8s) -> Actions:
        def ask(rows: int | slice) -> Any:
            numbers, mask = observations[rows].copy(), masks[rows].copy()
            return self.actor.act({"observation": numbers, "action_mask": mask})

        if getattr(self.actor, "batched", False):
            answers = np.ravel(ask(slice(None))).tolist()
        else:
            answers = [ask(row) for row in range(len(masks))]
        if len(answers) != len(masks):
            raise AgentError(f"{self.name} gave {len(answers)} actions for {len(masks)} games")
        return np.array(
            [self._checked(*pair) for pair in zip(answers, masks, strict=True)], np.int64
        )

    def _checked(self, answer: Any, mask: Int8s) -> int:
        try:
            action = operator.index(answer)
        except TypeError:
            raise AgentError(f"{self.name} answered {brief(answer)}, not an action index") from None
        if not (0 <= action < len(mask) and mask[action]):
            raise self.game.illegal_move(action, mask, f"the agent {self.name}")
        return action
