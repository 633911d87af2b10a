"""A player's chances after a move, by playing out games that agree with what the player sees."""

import numpy as np
from numpy.typing import NDArray

from vandtia_env.agents.loading import load_agent
from vandtia_env.arrays import Actions, Int8s, Structs
from vandtia_env.engine.determinization import determinize_all
from vandtia_env.engine.game import Game
from vandtia_env.engine.kernels import SKIP_FORCED
from vandtia_env.engine.options import Options
from vandtia_env.engine.rng import Purpose, new_rng
from vandtia_env.envs.core.many import ManyGames

Chances = NDArray[np.float64]

PLAYER = "heuristic"
"""It plays every seat: it is quick, and it knows every rule."""
_GAMES_AT_ONCE = 4_096
_MOVES_A_SEAT, _MAX_MOVES_A_SEAT = 40, 400
"""In a deal: about how many a play-out takes, and after how many it is stopped."""


class PlayOuts:
    """The chance is that of winning or, where only the loser counts, of not coming last."""

    def __init__(self, game: Game, options: Options, seat: int) -> None:
        seats = options.players * options.deal_count
        self.length = _MOVES_A_SEAT * seats
        self.is_about_last = getattr(options, "reward", None) == "loser"
        self._game, self._seat = game, seat
        self._table = options.model_copy(update={"max_moves": _MAX_MOVES_A_SEAT * seats})
        self._player = load_agent(PLAYER, game=game, seed=0)
        self._rng = new_rng(0, Purpose.DETERMINIZATION)

    def compare(self, observations: Int8s, made: Actions, other: Actions, deals: int) -> Chances:
        """The outcomes of two moves for each observation, in the same `deals` of the unseen cards.

        The result is moves by observations by deals.
        """
        rows = np.arange(len(observations)).repeat(deals)
        outcomes = np.empty((2, len(rows)))
        for first in range(0, len(rows), _GAMES_AT_ONCE):
            part = slice(first, first + _GAMES_AT_ONCE)
            states = determinize_all(self._game, self._table, observations[rows[part]], self._rng)
            ours, theirs = made[rows[part]], other[rows[part]]
            outcomes[:, part] = self._play_out(states, ours)
            if (differ := ours != theirs).any():
                outcomes[1, part][differ] = self._play_out(states[differ], theirs[differ])
        return outcomes.reshape(2, len(observations), deals)

    def outcome(self, winners: NDArray[np.uint8], rewards: NDArray[np.float32]) -> Chances:
        """Of games that have ended. Joint winners share, and so does everybody if nobody won."""
        players = self._table.players
        if self.is_about_last:
            return ((rewards[:, self._seat] + 1.0) * (players - 1) / players).astype(np.float64)
        has_won = np.unpackbits(winners[:, None], axis=1, count=players, bitorder="little")
        has_won[winners == 0] = 1
        return has_won[:, self._seat] / has_won.sum(axis=1)

    def _play_out(self, states: Structs, moves: Actions) -> Chances:
        games = ManyGames(self._game, [self._table], np.zeros(len(states), np.uint64))
        games.take_up(states)
        games.step(games.rows, moves, SKIP_FORCED)
        seating = np.zeros((len(states), self._table.players), np.int64)
        games.let_agents_play([self._player], seating, games.rows, SKIP_FORCED)
        return self.outcome(games.arrays.winners, games.arrays.rewards)
