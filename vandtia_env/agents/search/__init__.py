"""`search`: a tree search over determinizations, which a network or any other guide steers.

`race.py` chooses among the moves at the root, by what `walks.py` finds in the tree of `tree.py`.
An endgame that is small enough is solved instead.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np

from vandtia_env.agents.base import Agent
from vandtia_env.agents.network import NetworkAgent, softmax
from vandtia_env.agents.search.guides import Guide, checked_guide, guide_for
from vandtia_env.agents.search.race import Race, new_race, revised, value_of, winner_of
from vandtia_env.agents.search.tree import Tree, tree_with_room
from vandtia_env.agents.search.tuning import LEAST_LOGIT, MOVES_A_PASS, SHARE_FOR_SOLVING
from vandtia_env.agents.search.walks import LEAST_WORK, WALKS, Effort, run_race
from vandtia_env.engine.contract import Weights
from vandtia_env.engine.determinization import Determinizer, checked_weights
from vandtia_env.engine.endgames import Solution, solution
from vandtia_env.engine.game import Game
from vandtia_env.engine.jit import Struct
from vandtia_env.engine.state import Options
from vandtia_env.errors import AgentError, OptionError, brief
from vandtia_env.support.arrays import Actions, Floats, Int8s
from vandtia_env.support.schema import whole_number
from vandtia_env.support.user_code import call_user_code

DEFAULT_BUDGET = 6_000
MAX_BUDGET = 10**7

_PASSES_A_RUNNER = 8
_WORLDS_FOR_A_VALUE = 64
_MOST_MOVES_TO_SOLVE = 2**23
_HASTE, _ROUNDING, _SAME_REWARD = 1e-9, 1e-13, 1e-5
"""The discount of a move in an exact endgame is 1 less the first."""

Belief = Callable[[Int8s], Any]


class Outset(NamedTuple):
    """A decision, and what the guide makes of it before any search."""

    root: Determinizer
    guide: Guide
    opinion: tuple[Floats, Floats]
    logits: Floats
    """Against its first choice, and minus infinity for a move that is not legal."""
    value: float


class _Thought(NamedTuple):
    logits: Floats
    """The guide's as the search revises them. The highest is the move to make."""
    value: float


class SearchAgent(Agent):
    """Improves on `guide`, with at most the work of `budget` passes through it for a move.

    `guide` is a `Network`, or anything whose `assess` gives probabilities and a value. `belief`
    maps a batch of observations to the weights that `Batch.imagine` takes.

    The budget counts work and not time, so the same seed gives the same moves in the same games.
    """

    is_slow = True

    def __init__(
        self,
        game: Game,
        guide: object,
        budget: int = DEFAULT_BUDGET,
        seed: int | None = None,
        belief: Belief | None = None,
    ) -> None:
        self.budget = whole_number("the budget of search", budget, 1, MAX_BUDGET)
        super().__init__(game, "search" if budget == DEFAULT_BUDGET else f"search:{budget}", seed)
        if self.game.determinization is None:
            raise AgentError(f"search cannot play {self.game.title}, which has no determinization")
        if not (belief is None or callable(belief)):
            raise AgentError(f"a belief is a function of observations, not {brief(belief)}")
        self.guide, self.belief = checked_guide(guide, self.game), belief
        self.thread_safe = self.guide.thread_safe and belief is None
        self._trees: dict[Game, Tree] = {}

    def reseeded(self, seed: int | None) -> Self:
        """It starts with no tree."""
        twin = super().reseeded(seed)
        twin._trees = {}
        return twin

    def check_table(self, table: Options) -> None:
        if not isinstance(self.guide, NetworkAgent):
            self.guide.check_table(table)

    def choose(self, observations: Int8s, masks: Int8s) -> Actions:
        game, choices = self.version_of(observations, masks), np.count_nonzero(masks, axis=1)
        actions: Actions = np.where(choices, (masks != 0).argmax(axis=1), -1)
        for row in np.flatnonzero(choices > 1):
            actions[row] = self._think(game, observations[row], masks[row], 0, True).logits.argmax()
        return actions

    def assess(self, observation: Any) -> tuple[Floats, Any]:
        """The guide's probability for each move as the search revises it, and the expected reward
        of the best move. Takes what `act` takes."""
        turns, is_single = self.unpack(observation)
        _, policy, values = self.deliberate(turns.observations, turns.masks, is_real=False)
        return (policy[0], float(values[0])) if is_single else (policy, values)

    def deliberate(
        self, observations: Int8s, masks: Int8s, is_real: bool = True
    ) -> tuple[Actions, Floats, Floats]:
        """For rows as `choose` takes them: its moves, and what `assess` gives, from one search."""
        game = self.version_of(observations, masks)
        logits, values = np.empty(masks.shape, np.float32), np.empty(len(masks), np.float32)
        for row, decision in enumerate(zip(observations, masks, strict=True)):
            logits[row], values[row] = self._think(game, *decision, _WORLDS_FOR_A_VALUE, is_real)
        return logits.argmax(axis=1), softmax(logits), values

    def _think(
        self, game: Game, seen: Int8s, mask: Int8s, least_worlds: int, is_real: bool
    ) -> _Thought:
        outset = self._outset(game, seen, mask)
        root, logits, value = outset.root, outset.logits, outset.value
        work = (self.budget - 1) * MOVES_A_PASS
        exact, spent = solved(root, min(int(SHARE_FOR_SOLVING * work), _MOST_MOVES_TO_SOLVE))
        if exact:
            value, least_worlds = max(exact.values()), 0
            # When ahead, only the quickest. Otherwise the tree picks where the other may err.
            margin = _ROUNDING if value > _SAME_REWARD else _SAME_REWARD
            logits[[move for move in exact if exact[move] < value - margin]] = -np.inf
        count = min(np.isfinite(logits).sum(), 2 + self.budget // _PASSES_A_RUNNER, WALKS)
        if work - spent >= LEAST_WORK and (count > 1 or least_worlds):
            moves = np.argsort(-logits, kind="stable")[:count]
            race = new_race(moves, logits[moves], WALKS)
            self._run(race, outset, Effort(work - spent, self.budget, least_worlds, is_real))
            logits = revised(race, logits)
            value = value if exact else value_of(race, winner_of(race), value)
        least, most = root.options.reward_range
        return _Thought(logits, min(max(round(value, 6), least), most))

    def _outset(self, game: Game, seen: Int8s, mask: Int8s) -> Outset:
        mask = (mask != 0).view(np.int8)
        root = Determinizer(game, {"observation": seen, "action_mask": mask})
        guide = guide_for(self.guide, game, root.observation, mask)
        opinion = guide(root.observation[None], mask[None])
        logits = np.where(mask, opinion[0][0], -np.inf)
        if not np.isfinite(highest := logits.max()):
            raise AgentError(f"the guide of {self.name} gives logits that are not finite")
        logits = np.where(mask, np.maximum(logits - highest, LEAST_LOGIT), -np.inf)
        return Outset(root, guide, opinion, logits, float(opinion[1][0]))

    def _run(self, race: Race, outset: Outset, effort: Effort) -> Struct:
        """Returns the manner in which it searched."""
        root, guide, opinion = outset.root, outset.guide, outset.opinion
        # It is put back only when it is whole, and so no two threads ever share it.
        tree = tree_with_room(self._trees.pop(root.game, None), self.budget, len(root.game.moves))
        manner = run_race(race, tree, root, opinion, guide, self._weights(root), effort, self.rng)
        self._trees[root.game] = tree
        return manner

    def _weights(self, root: Determinizer) -> Weights | None:
        if self.belief is None:
            return None
        who = f"the belief of {self.name}"
        weights = call_user_code(who, self.belief, root.observation[None].copy())
        try:
            return checked_weights(root.game, weights, 1, root.options.players)
        except OptionError as fault:
            raise AgentError(f"{who}: {fault}") from None


def solved(root: Determinizer, moves: int) -> Solution:
    """With no values, unless it is an endgame that takes no more than that many moves to solve."""
    endgames, state = root.game.endgames, root.example[0]
    if not endgames or root.options.players != 2 or endgames.obstacle(state):
        return Solution({}, 0)
    if endgames.likely_states(state) > moves:
        return Solution({}, 0)
    return solution(root.game, root.example, moves, moves, 1 - _HASTE)
