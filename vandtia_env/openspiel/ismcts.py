"""OpenSpiel's Python information-set Monte Carlo tree search, as an agent."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from open_spiel.python.algorithms.ismcts import ISMCTSBot

from vandtia_env.agents.base import Agent, ScriptedAgent
from vandtia_env.engine.determinization import Determinizer
from vandtia_env.engine.game import Game, find_game
from vandtia_env.engine.kernels import PLAY, RESUME
from vandtia_env.engine.rng import STRIDE
from vandtia_env.engine.state import RUNNING
from vandtia_env.openspiel.games import SpielState, load_game
from vandtia_env.support.arrays import Actions, Int8s
from vandtia_env.support.schema import whole_number

EXPLORATION = 1.0
MAX_SIMULATIONS = 10**7
MAX_ROLLOUT_MOVES = 500


class ISMCTSAgent(Agent):
    """Searches from states that agree with its observation, and values leaves by greedy play."""

    thread_safe = False
    is_slow = True

    def __init__(self, game: str | Game, simulations: int = 100, seed: int | None = None) -> None:
        self.simulations = whole_number("simulations", simulations, 2, MAX_SIMULATIONS)
        super().__init__(find_game(game), f"ismcts:{simulations}", seed)

    def choose(self, observations: Int8s, masks: Int8s) -> Actions:
        self.version_of(observations, masks)
        actions = np.where(masks.any(axis=1), masks.argmax(axis=1), -1)
        for row in np.flatnonzero(np.count_nonzero(masks, axis=1) > 1):
            seen = {"observation": observations[row], "action_mask": masks[row]}
            actions[row] = self._search(Determinizer(self.game, seen))
        return actions

    def _search(self, determinizer: Determinizer) -> int:
        self.rng["random"] += STRIDE
        rng = np.random.RandomState(self.rng.view(np.uint32))
        game = load_game(determinizer.game, history=0, **determinizer.options.model_dump())
        evaluator = _GreedyRollouts(determinizer.game, rng)
        bot = ISMCTSBot(game, evaluator, EXPLORATION, self.simulations, random_state=rng)
        bot.set_resampler(lambda state, player: state.resample_from_infostate(player, rng.rand))
        return int(bot.step(game.imagined_state(determinizer, rng.randint(2**31))))


class _GreedyRollouts:
    """An evaluator for OpenSpiel's searches. Its own plays at random, which seldom ends a game."""

    def __init__(self, game: Game, rng: np.random.RandomState) -> None:
        self._rng = rng
        self._greedy = ScriptedAgent(game, game.yardstick, rng.randint(2**31))
        self._drive = game.kernels.drive_slot
        self._slot = np.zeros(1, game.kernels.slot)

    def prior(self, state: SpielState) -> list[tuple[int, float]]:
        moves = state.legal_actions()
        return [(move, 1 / len(moves)) for move in moves]

    def evaluate(self, state: SpielState) -> NDArray[Any]:
        slot, earned = self._slot, state.node.rewards + state.earned
        slot["game"], slot["rewards"] = state.node.states(), 0
        slot["game"]["seed"] = self._rng.randint(2**31)
        observations, masks = slot["observation"][0][None], slot["mask"][0][None]
        self._drive(slot, RESUME, 0, None)
        for _ in range(MAX_ROLLOUT_MOVES):
            move = self._greedy.choose(observations, masks)[0]
            if self._drive(slot, PLAY, move, None)[1] != RUNNING:
                break
        return earned + slot["rewards"][0, : len(earned)]
