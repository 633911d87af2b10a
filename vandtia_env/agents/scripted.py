"""Agents that follow hand-written rules. The rules themselves are in each game's folder."""

import numpy as np

from vandtia_env.agents.base import Agent
from vandtia_env.arrays import Actions, Int8s
from vandtia_env.engine.contract import Bot
from vandtia_env.engine.game import Game
from vandtia_env.engine.kernels import script_kernel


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
