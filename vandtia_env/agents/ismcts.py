"""OpenSpiel's Python information-set Monte Carlo tree search, as an agent."""

from typing import Any

import numpy as np
import pyspiel
from numpy.typing import NDArray
from open_spiel.python.algorithms.ismcts import ISMCTSBot

from vandtia_env.agents.base import Actions, Agent, Int8s
from vandtia_env.agents.scripted import ScriptedAgent
from vandtia_env.agents.spiel_games import SpielState
from vandtia_env.games import find_game
from vandtia_env.games.chance import STRIDE
from vandtia_env.games.common import RUNNING
from vandtia_env.games.game import Game
from vandtia_env.games.imagining import Sight
from vandtia_env.games.kernels import PLAY, RESUME
from vandtia_env.schema import whole_number

EXPLORATION = 1.0
MOST_SIMULATIONS = 10**7
MOST_ROLLOUT_MOVES = 500


class ISMCTSAgent(Agent):
    """Searches from states that agree with its observation, and values leaves by greedy play."""

    thread_safe = False
    is_slow = True

    def __init__(self, game: str | Game, simulations: int = 100, seed: int | None = None) -> None:
        self.simulations = whole_number("simulations", simulations, 2, MOST_SIMULATIONS)
        super().__init__(find_game(game), f"ismcts:{simulations}", seed)

    def choose(self, observations: Int8s, masks: Int8s) -> Actions:
        actions = np.where(masks.any(axis=1), masks.argmax(axis=1), -1)
        for row in np.flatnonzero(np.count_nonzero(masks, axis=1) > 1):
            seen = {"observation": observations[row], "action_mask": masks[row]}
            actions[row] = self._search(Sight(self.game, seen))
        return actions

    def _search(self, sight: Sight) -> int:
        self.dice["random"] += STRIDE
        dice = np.random.RandomState(self.dice.view(np.uint32))
        game = pyspiel.load_game(self.game.name, sight.options.model_dump(exclude_none=True))
        evaluator = _GreedyRollouts(self.game, dice)
        bot = ISMCTSBot(game, evaluator, EXPLORATION, self.simulations, random_state=dice)
        bot.set_resampler(lambda state, player: state.resample_from_infostate(player, dice.rand))
        return int(bot.step(game.imagined_state(sight, dice.randint(2**31))))


class _GreedyRollouts:
    """An evaluator for OpenSpiel's searches. Its own plays at random, which seldom ends a game."""

    def __init__(self, game: Game, dice: np.random.RandomState) -> None:
        self._dice = dice
        self._greedy = ScriptedAgent(game, "greedy", dice.randint(2**31))
        self._drive = game.kernels.drive_slot
        self._slot = np.zeros(1, game.kernels.slot)

    def prior(self, state: SpielState) -> list[tuple[int, float]]:
        moves = state.legal_actions()
        return [(move, 1 / len(moves)) for move in moves]

    def evaluate(self, state: SpielState) -> NDArray[Any]:
        slot, earned = self._slot, state.node.rewards + state.earned
        slot["game"], slot["rewards"] = state.node.states(), 0
        slot["game"]["seed"] = self._dice.randint(2**31)
        observations, masks = slot["observation"][0][None], slot["mask"][0][None]
        self._drive(slot, RESUME, 0)
        for _ in range(MOST_ROLLOUT_MOVES):
            if self._drive(slot, PLAY, self._greedy.choose(observations, masks)[0])[1] != RUNNING:
                break
        return earned + slot["rewards"][0, : len(earned)]
