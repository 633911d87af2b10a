"""A user's own object with `act` or `assess`, made to fit the interface of our agents."""

import json
import numbers
import operator
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any

import numpy as np

from vandtia_env.agents.base import Agent, Turns
from vandtia_env.agents.network import NetworkAgent
from vandtia_env.agents.onnx_agent import OnnxAgent
from vandtia_env.engine.game import Game
from vandtia_env.engine.history import MAX_LENGTH
from vandtia_env.engine.layout import as_numbers
from vandtia_env.engine.state import Options
from vandtia_env.errors import AgentError, brief
from vandtia_env.support.arrays import Actions, Floats, Int8s
from vandtia_env.support.homes import Home
from vandtia_env.support.schema import whole_number
from vandtia_env.support.user_code import call_user_code


class UserAgent(Agent):
    """It gets fresh arrays, keeps its own random state, and has every answer checked."""

    thread_safe = False

    def __init__(
        self, game: Game, actor: Any, name: str | None = None, home: Home | None = None
    ) -> None:
        super().__init__(game, str(getattr(actor, "name", name or type(actor).__name__)), seed=0)
        self.actor, self._home = actor, home
        self._assesses_batches: object = getattr(actor, "batched", None)
        # Anything else by these names, such as a list or a method, is the actor's own affair.
        remembers, history = (getattr(actor, name, None) for name in ("remembers", "history"))
        self.remembers = isinstance(remembers, numbers.Integral | np.bool_) and bool(remembers)
        if isinstance(history, numbers.Integral) and not isinstance(history, bool):
            self.history = whole_number(f"the history of {self.name}", history, 0, MAX_LENGTH)

    def choose(self, observations: Int8s, masks: Int8s) -> Actions:
        return self.decide_once(Turns(observations, masks))

    def decide(self, turns: Turns) -> Actions:
        count, row = len(turns.masks), None
        actions = np.empty(count, np.int64)
        try:
            with self._at_home():
                is_batched = getattr(self.actor, "batched", False)
                answers = self._answers(turns) if is_batched else None
                for row in range(count):
                    answer = self._ask(turns, row) if answers is None else answers[row]
                    actions[row] = self._checked(answer, turns, row)
        except (Exception, SystemExit) as fault:
            if turns.position:
                which = f"first of its {count} positions" if row is None else "position"
                fault.add_note(f"The {which}: {json.dumps(turns.position(row or 0))}")
            raise
        return actions

    def outputs(self, turns: Turns) -> tuple[Floats, Floats]:
        """What its `assess` gives, as logits and values.

        One that does not say whether it is `batched` is asked row by row if only that works.
        """
        turns = turns.with_history(self.history)
        with self._at_home():
            if self._assesses_batches is not None:
                return self._assessed(turns, bool(self._assesses_batches))
            try:
                return self._assessed(turns, at_once=True)
            except Exception:
                with suppress(Exception):
                    found, self._assesses_batches = self._assessed(turns, at_once=False), False
                    return found
                raise

    def check_table(self, table: Options) -> None:
        if isinstance(self.actor, Agent):
            self.actor.check_table(table)

    def forget(self, episode: int) -> None:
        if forget := getattr(self.actor, "forget", None):
            with self._at_home():
                call_user_code(f"the agent {self.name}", forget, episode)

    def _at_home(self) -> AbstractContextManager[None]:
        return self._home.entered() if self._home else nullcontext()

    def _ask(self, turns: Turns, rows: int | slice, method: str = "act") -> Any:
        observation: dict[str, Any] = {
            "observation": turns.observations[rows].copy(),
            "action_mask": turns.masks[rows].copy(),
        }
        if turns.history is not None:
            observation["history"] = turns.history[rows].copy()
        if turns.episodes is not None:
            episodes = turns.episodes[rows]
            observation["episode"] = episodes.copy() if episodes.ndim else int(episodes)
        return call_user_code(f"the agent {self.name}", getattr(self.actor, method), observation)

    def _assessed(self, turns: Turns, at_once: bool) -> tuple[Floats, Floats]:
        masks = turns.masks
        shares, values = np.empty(masks.shape), np.empty(len(masks), np.float32)
        for rows in [slice(None)] if at_once else range(len(masks)):
            answer = self._ask(turns, rows, "assess")
            is_pair = isinstance(answer, tuple | list) and len(answer) == 2
            policy, value = map(as_numbers, answer if is_pair else (None, None))
            shape, count = masks[rows].shape, values[rows].size
            if policy is None or value is None or (policy.shape, value.size) != (shape, count):
                raise AgentError(
                    f"the assess of {self.name} gave {brief(answer)}, not probabilities of the "
                    f"shape {shape} and {count} value{'s' * (count > 1)}"
                )
            shares[rows], values[rows] = policy, value.reshape(shape[:-1])
        shares[masks == 0] = 0
        if not (np.isfinite(shares).all() and shares.min() >= 0 and shares.any(axis=1).all()):
            raise AgentError(
                f"the assess of {self.name} gave probabilities that are negative, not finite, "
                "or 0 for every legal move"
            )
        with np.errstate(divide="ignore"):
            return np.log(shares).astype(np.float32), values

    def _answers(self, turns: Turns) -> list[Any]:
        given, count = self._ask(turns, slice(None)), len(turns.masks)
        try:
            answers: list[Any] = np.ravel(given).tolist()
        except (TypeError, ValueError, RuntimeError):
            raise AgentError(f"{self.name} answered {brief(given)}, not an array") from None
        if len(answers) != count:
            raise AgentError(f"{self.name} gave {len(answers)} actions for {count} games")
        return answers

    def _checked(self, answer: Any, turns: Turns, row: int) -> int:
        try:
            action = operator.index(answer)
        except TypeError:
            raise AgentError(f"{self.name} answered {brief(answer)}, not an action index") from None
        mask = turns.masks[row]
        if not (0 <= action < len(mask) and mask[action]):
            game = self.version_of(turns.observations, turns.masks)
            raise game.illegal_move(action, mask, f"the agent {self.name}")
        return action


Assessor = NetworkAgent | OnnxAgent | UserAgent
"""An agent whose `outputs` are what its `assess` gives, checked."""


def assessor(agent: Any, game: Game) -> Assessor | None:
    """For any object. None if it has no `assess`."""
    assess = getattr(agent.actor if isinstance(agent, UserAgent) else agent, "assess", None)
    if not callable(assess) or isinstance(agent, type):
        return None
    is_ours = isinstance(agent, NetworkAgent | OnnxAgent) and getattr(assess, "__func__", None) in (
        NetworkAgent.assess,
        OnnxAgent.assess,
    )
    return agent if is_ours or isinstance(agent, UserAgent) else UserAgent(game, agent)
