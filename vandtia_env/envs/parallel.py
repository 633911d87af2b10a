"""The PettingZoo parallel view, for libraries that take nothing else."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pettingzoo import ParallelEnv

from vandtia_env.engine.game import Game
from vandtia_env.envs.aec import CardEnv, NamedPlayers
from vandtia_env.errors import IllegalMoveError, NotResetError, UnknownMoveError, brief
from vandtia_env.runner.arguments import flag
from vandtia_env.runner.view import LearnerView

Observations = dict[str, Any]
Infos = dict[str, dict[str, Any]]
Flags = dict[str, bool]


class CardParallelEnv(NamedPlayers, ParallelEnv):  # type: ignore[misc]
    """Everybody may give an action at every step, and only that of the player on turn counts.

    It takes the options of the AEC environment, which is `aec`. A player who waits has the
    all-zero mask in its observation, as there. The mask in its info allows action 0 alone, so
    that a masked softmax over it is defined. With `flat`, an observation is as in the Gymnasium
    environment, and the mask is in the info only.
    """

    metadata: dict[str, Any] = CardEnv.metadata.copy()

    def __init__(
        self, game: str | Game, *, flat: bool = False, history: int | None = None, **options: Any
    ) -> None:
        self.aec = CardEnv(game, history=history, **options)
        self.metadata = self.aec.metadata = self.aec.metadata | self.metadata
        self.render_mode = self.aec.render_mode
        self.possible_agents, self._playing = self.aec.possible_agents, self.aec._playing
        self._flat = LearnerView(self.aec.game, history=history) if flag("flat", flat) else None
        self.observation_spaces = {
            name: self._flat.spaces()[0] if self._flat else space
            for name, space in self.aec.observation_spaces.items()
        }
        self.action_spaces = self.aec.action_spaces
        self.state_space = self.aec.state_space
        self.agents: list[str] = []

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, Infos]:
        self.aec.reset(seed, options)
        return self._publish()

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[Observations, dict[str, float], Flags, Flags, Infos]:
        aec = self.aec
        if not aec.agents:
            raise NotResetError
        if not self.agents:
            raise IllegalMoveError("the game is over; call reset")
        if not isinstance(actions, Mapping) or aec.agent_selection not in actions:
            raise UnknownMoveError(
                f"step takes a dict with an action for {aec.agent_selection}, who is on turn, "
                f"not {brief(actions)}"
            )
        aec.step(actions[aec.agent_selection])
        observations, infos = self._publish()
        return observations, dict(aec.rewards), dict(aec.terminations), dict(aec.truncations), infos

    def _publish(self) -> tuple[Observations, Infos]:
        observations, infos = {}, {}
        for name in self.possible_agents:
            seen = self.aec.observe(name)
            flat = self._flat and self._flat.observation(seen["observation"], seen.get("history"))
            observations[name] = seen if flat is None else flat
            mask = seen["action_mask"].copy()
            is_on_turn = bool(mask.any())
            mask[0] |= not is_on_turn
            infos[name] = self.aec.infos[name] | {"action_mask": mask, "on_turn": is_on_turn}
        is_over = any(self.aec.terminations.values()) or any(self.aec.truncations.values())
        self.agents = [] if is_over else self.possible_agents.copy()
        return observations, infos

    def state(self) -> NDArray[np.int8]:
        return self.aec.state()

    def render(self) -> Any:
        return self.aec.render()

    def close(self) -> None:
        self.aec.close()
