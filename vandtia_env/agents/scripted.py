"""Agents that follow hand-written rules. The rules themselves are in each game's folder."""

import numpy as np

from vandtia_env.agents.base import Actions, Agent, Int8s
from vandtia_env.games.kernels import script_kernel


class ScriptedAgent(Agent):
    def choose(self, observations: Int8s, masks: Int8s) -> Actions:
        actions = np.empty(len(masks), np.int64)
        script_kernel(self.game.scripted[self.name])(observations, masks, self.dice, actions)
        return actions
