"""A search that judges a move which somebody else has made."""

from typing import NamedTuple

import numpy as np

from vandtia_env.agents.search import Outset, SearchAgent, solved
from vandtia_env.agents.search.race import gap_of, new_race, value_of, winner_of
from vandtia_env.agents.search.tuning import DISCOUNT, MOVES_A_PASS
from vandtia_env.agents.search.walks import WALKS, Effort
from vandtia_env.support.arrays import Int8s

MOVES_FOR_SOLVING = 2**22
"""Of the engine. They reach a little over a million states, as `solve` does by default."""

_WORLDS_FOR_A_VALUE, _LEAST_SHARE = 128, 0.1
"""Of the budget. Near the end, that buys thousands of worlds."""
_WORTH_A_DUEL = 0.03
"""A smaller loss, in reward, could not stand out from the noise."""


class Criticism(NamedTuple):
    """Rewards are the mover's."""

    value: float
    """After the move that was made."""
    best: int
    loss: float
    """How much more the best move is worth."""
    noise: float
    """The standard error of the loss. It is 0 in a solved endgame, and only there."""


class Critic(SearchAgent):
    def judge(
        self, seen: Int8s, mask: Int8s, made: int, solving: int = MOVES_FOR_SOLVING
    ) -> Criticism:
        outset = self._outset(self.version_of(seen[None], mask[None]), seen, mask)
        if not mask[made]:
            raise outset.root.game.illegal_move(made, mask, "the player")
        if exact := solved(outset.root, solving).values:
            best = max(exact, key=exact.__getitem__)
            return Criticism(exact[made], best, exact[best] - exact[made], 0)

        moves = np.argsort(-outset.logits, kind="stable")[: min(np.count_nonzero(mask), WALKS)]
        moves[-1] = moves[-1] if made in moves else made
        race, ours = new_race(moves, outset.logits[moves], WALKS), moves.tolist().index(made)
        race.runners["is_kept"][ours] = True
        self._run(race, outset, self._effort())
        value, best = value_of(race, ours, outset.value), int(moves[winner_of(race)])
        loss, noise = value_of(race, winner_of(race), value) - value, np.inf
        if loss >= _WORTH_A_DUEL:
            loss, noise = self._duel(outset, best, made)
        return Criticism(value / DISCOUNT, best, loss / DISCOUNT, noise)  # Undoes this move's.

    def _duel(self, outset: Outset, best: int, made: int) -> tuple[float, float]:
        """A race's winner owes some of its lead to luck, so the two meet again, in other worlds and
        in a new tree."""
        race = new_race(np.array([best, made]), np.zeros(2, np.float32), WALKS)
        race.runners["is_kept"] = True
        self._trees.clear()
        return gap_of(race, self._run(race, outset, self._effort()))

    def _effort(self) -> Effort:
        work = self.budget * MOVES_A_PASS
        return Effort(work, self.budget, _WORLDS_FOR_A_VALUE, False, int(_LEAST_SHARE * work))
