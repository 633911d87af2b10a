"""The rollout: play many games with the policy, and record each decision."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from vandtia_env.agents.base import Agent
from vandtia_env.engine import history
from vandtia_env.engine.game import Game
from vandtia_env.engine.jit import Struct, kernel
from vandtia_env.engine.kernels import SHOW_ONLY, SKIP_FORCED
from vandtia_env.engine.rng import fraction
from vandtia_env.engine.state import Options
from vandtia_env.errors import ConfigError, brief
from vandtia_env.learning.learner import limited
from vandtia_env.learning.models.policy import Policy, Predictor
from vandtia_env.learning.references import at_home, load_function
from vandtia_env.runner.many import ManyGames, Seating
from vandtia_env.support.arrays import Floats, Int8s, Int64s, Rows, Structs
from vandtia_env.support.user_code import call_user_code

Potential = Callable[[Int8s], Floats]
"""From observations, a row each, to a number for each."""

_ENDGAME_MOVES = 80
"""One endgame in eight is a draw, and with a whole game's limit those would get most decisions."""


class TrainingGames(ManyGames):
    """An `endgame_share` of those with two players are dealt as endgames, which are a small part of
    ordinary play, and the part where a mistake costs most. They are spread evenly over the rows,
    since the house rules and the opponents go by row."""

    def __init__(
        self, game: Game, tables: Sequence[Options], history: int, endgame_share: float
    ) -> None:
        of_two = np.flatnonzero([table.players == 2 for table in tables])
        picks = np.linspace(0, len(of_two), round(endgame_share * len(of_two)), False, dtype=int)
        self._is_endgame = np.isin(np.arange(len(tables)), of_two[picks])
        tables = [
            limited(table, _ENDGAME_MOVES) if is_endgame else table
            for table, is_endgame in zip(tables, self._is_endgame, strict=True)
        ]
        super().__init__(game, tables, np.zeros(len(tables), np.uint64), history)

    def deal(self, rows: Rows) -> None:
        super().deal(rows)
        if len(rows := rows[self._is_endgame[rows]]):
            _endgames_kernel(self.game.oldest)(self.arrays.states, rows)
            self._drive(rows, rows, SHOW_ONLY)


def with_short_matches(tables: Sequence[Options], move_limit: int) -> list[Options]:
    """Every fourth match has one deal. A beginner learns too little from a reward that is several
    deals away, and drifts into games that never end."""
    return [
        table if row % 4 else limited(table.with_one_deal(), move_limit)
        for row, table in enumerate(tables)
    ]


@cache
def _endgames_kernel(game: Game) -> Callable[[Structs, Rows], None]:
    endgames = game.endgames
    assert endgames

    @kernel(game.id)
    def deal_endgames(states: Structs, rows: Rows) -> None:
        for row in rows:
            endgames.deal(states[row])

    return deal_endgames


class Rollout:
    """The policy makes one decision in every game at each step. Forced moves are made for it.

    The arrays are steps by games.
    """

    def __init__(
        self, games: ManyGames, policy: Policy, length: int, potential: Potential | None = None
    ) -> None:
        def per_decision(dtype: type, *shape: int) -> Any:
            return np.zeros((length, len(games.rows), *shape), dtype)

        self.games = games
        self.encoding = policy.encoding
        self.potential = potential
        # Before the decision.
        self.players = per_decision(np.int64)
        self.moves_before = per_decision(np.int32)
        self.inputs = per_decision(np.int8, len(self.encoding.inputs))
        self.masks = per_decision(np.int8, len(self.encoding.outputs))
        self.histories = per_decision(np.int16, policy.history, history.WIDTH)
        self.potentials = per_decision(np.float32)
        # The decision.
        self.actions = per_decision(np.int64)
        self.log_probs = per_decision(np.float32)
        self.values = per_decision(np.float32, policy.critics)
        # From there to the policy's next decision in that game.
        self.rewards = per_decision(np.float32, games.arrays.rewards.shape[1])
        self.ended = per_decision(np.bool_)
        self.truncated = per_decision(np.bool_)
        self.moves_after = per_decision(np.int32)

    def collect(
        self, predict: Predictor, opponents: Sequence[Agent], seating: Seating, rng: Struct
    ) -> None:
        """Fill the arrays. Every game must be waiting for the policy, and is left so."""
        for t in range(len(self.actions)):
            move_of_action = self._observe(t)
            self._decide(t, predict, rng)
            moves = move_of_action[self.games.rows, self.actions[t]].astype(np.int64)
            self._play(t, moves, opponents, seating)

    def _observe(self, t: int) -> Any:
        games, arrays = self.games, self.games.arrays
        self.players[t], self.moves_before[t] = arrays.player, arrays.states["moves"]
        move_of_action = self.encoding.encode(
            arrays.observation, arrays.action_mask, self.inputs[t], self.masks[t]
        )
        self.inputs[t] -= self.encoding.usual
        if events := self.histories.shape[2]:
            self.histories[t] = games.history(games.rows, arrays.player, events)
        if self.potential:
            self.potentials[t] = self.potential(arrays.observation)
        return move_of_action

    def _decide(self, t: int, predict: Predictor, rng: Struct) -> None:
        rows, actions, logits, values = predict(self.inputs[t], self.masks[t], self.histories[t])
        _sample(rows, actions, logits.cpu().numpy(), rng, self.actions[t], self.log_probs[t])
        self.values[t] = values.cpu().numpy()

    def _play(self, t: int, moves: Int64s, opponents: Sequence[Agent], seating: Seating) -> None:
        games, arrays = self.games, self.games.arrays
        games.clear_results()
        games.step(games.rows, moves, SKIP_FORCED)
        games.let_agents_play(opponents, seating, games.rows, SKIP_FORCED)
        self.rewards[t], self.moves_after[t] = arrays.rewards, arrays.states["moves"]
        self.ended[t], self.truncated[t] = games.ended(), arrays.truncated
        games.deal_to_caller(opponents, seating, games.rows[self.ended[t]], SKIP_FORCED)


@kernel()
def _sample(
    rows: Int64s, legal: Int64s, logits: Floats, rng: Struct, actions: Int64s, log_probs: Floats
) -> None:
    """Draw from the softmax over each row's logits."""
    end = 0
    for row in range(len(actions)):
        start, highest = end, logits[end]
        while end < len(rows) and rows[end] == row:
            highest = max(highest, logits[end])
            end += 1
        total, chosen = np.float32(0), start
        for k in range(start, end):
            weight = np.exp(logits[k] - highest)
            total += weight
            if fraction(rng[0]) * total < weight:
                chosen = k
        actions[row] = legal[chosen]
        log_probs[row] = logits[chosen] - highest - np.log(total)


def load_potential(reference: Any) -> Potential | None:
    """The function that a config's `shaping` stands for, with its answers checked."""
    if reference is None:
        return None
    function = load_function(reference, "shaping")

    def potential(observations: Int8s) -> Floats:
        with at_home(reference):
            answer = call_user_code("the shaping potential", function, observations.copy())
        return _checked(answer, len(observations))

    return potential


def _checked(answer: Any, count: int) -> Floats:
    try:
        with np.errstate(over="ignore"):
            potentials = np.asarray(answer, np.float32)
    except (TypeError, ValueError, RuntimeError):
        raise ConfigError(f"shaping: the potential gave {brief(answer)}, not numbers") from None
    if potentials.shape not in ((count,), (count, 1)):
        raise ConfigError(
            f"shaping: the potential must give a number for each of its {count} observations, "
            f"but gave the shape {potentials.shape}"
        )
    if not np.isfinite(potentials).all():
        raise ConfigError("shaping: the potential gave NaN or infinity")
    return potentials.ravel()
