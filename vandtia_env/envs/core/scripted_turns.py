"""A scripted opponent's turns in compiled code, which spares a dozen NumPy calls a round."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from vandtia_env.agents.base import Agent
from vandtia_env.agents.scripted import ScriptedAgent
from vandtia_env.arrays import Rows
from vandtia_env.engine.contract import Bot
from vandtia_env.engine.events import LOG
from vandtia_env.engine.game import Game
from vandtia_env.engine.jit import Struct, index, kernel
from vandtia_env.engine.kernels import Arrays, Listener
from vandtia_env.engine.state import RUNNING
from vandtia_env.envs.core.many import CALLER, ManyGames, Seating

_ROUNDS_A_CALL = 100
"""Python sees a Ctrl-C only between calls."""


class GamesWithScriptedTurns(ManyGames):
    """It makes the moves that `ManyGames` makes, in the same order, so a seed gives the same."""

    def let_agents_play(
        self, agents: Sequence[Agent], seating: Seating, rows: Rows, mode: int = 0
    ) -> None:
        if len(agents) != 1 or type(agent := agents[0]) is not ScriptedAgent or self._has_memories:
            super().let_agents_play(agents, seating, rows, mode)
            return
        play_rounds = _rounds_kernel(self.game, agent.script)
        parts, listener = tuple(self.arrays), self.recent and (self.recent, np.empty(1, LOG))
        rows, moves = rows.copy(), np.empty_like(rows)
        while len(rows):
            rows = rows[: play_rounds(parts, seating, rows, moves, agent.rng, mode, listener)]


@cache
def _rounds_kernel(game: Game, bot: Bot) -> Callable[..., int]:
    drive_rows = game.kernels.drive_rows

    @kernel(f"{game.id}_{getattr(bot, '__name__', '')}")
    def play_rounds(
        parts: tuple[Any, ...],
        seating: Seating,
        rows: Rows,
        moves: Rows,
        rng: Struct,
        mode: int,
        listener: Listener,
    ) -> int:
        """Returns how many games may still wait for the bot. They are now the first of `rows`."""
        arrays, waiting = Arrays(*parts), len(rows)
        for _ in range(_ROUNDS_A_CALL):
            candidates, waiting = waiting, 0
            for k in range(candidates):
                row = index(rows[k])
                state = arrays.states[row]
                if state.status == RUNNING and seating[row, state.turn] != CALLER:
                    move = bot.choose(arrays.observation[row], arrays.action_mask[row], rng[0])
                    rows[waiting], moves[waiting] = row, move
                    waiting += 1
            drive_rows(parts, rows[:waiting], moves[:waiting], mode, listener)
        return waiting

    return play_rounds
