"""Exact values of endgames between two players, of whom neither knows more than the other.

`_explore` lists every state that can be reached, by the game's own rules, and `_evaluate` works
back from the endings. Play can go round in circles, and endless play is worth 0. Value iteration
from 0 gets that right only if all that lies beyond a circle has its final value, since a passing
one would be kept alive inside it. So states are settled a *stage* at a time, the latest first.
"""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vandtia_env.engine import referee
from vandtia_env.engine.contract import Endgames
from vandtia_env.engine.game import Game, default_game, find_game
from vandtia_env.engine.jit import Struct, index, inlined, kernel
from vandtia_env.engine.rng import digest
from vandtia_env.engine.state import RUNNING, struct
from vandtia_env.errors import PositionError
from vandtia_env.support.arrays import Int16s, Int32s, Int64s, Structs
from vandtia_env.support.schema import whole_number

MAX_STATES = 1_000_000

_LARGEST_MAX_STATES = 10**8
_MOVES_A_STATE = 16
"""Room for the mean, which is about 3."""
_DECIMALS = 12

_EDGE = struct(
    ("target", np.int32),
    ("reward", np.float32),  # The mover's.
    ("move", np.int16),
    ("outcomes", np.int8),  # That many edges, this one first, are the move's, and equally likely.
    ("sign", np.int8),  # 1 if the mover goes again, -1 if the other does, and 0 if the game ends.
)


class _Graph(NamedTuple):
    keys: Int64s
    """A row for each state, the first being the position itself."""
    stages: Int16s
    first_edges: Int32s
    """For each state, and one more."""
    edges: Structs


class Solution(NamedTuple):
    values: dict[int, float]
    """By action, or nothing if a limit was reached."""
    moves: int
    """That the engine made."""


def solve(
    position: object,
    game: str | Game | None = None,
    *,
    max_states: int = MAX_STATES,
    **options: Any,
) -> dict[str, float]:
    """Each legal move's exact expected reward for the mover, with best play on both sides.

    The position is of two players with no stock and both hands `known`. Neither knows which cards
    lie face down where, and play that never ends is worth 0. Any other position, and one from which
    more than `max_states` can be reached, raises `PositionError`.
    """
    game = find_game(default_game() if game is None else game, options)
    max_states = whole_number("max_states", max_states, 1, _LARGEST_MAX_STATES)
    if game.endgames is None:
        raise _refusal(f"{game.title} has no endgames that can be solved")
    table = game.parse_options(options)
    seats = position.get("seats") if isinstance(position, Mapping) else None
    if (players := max(table.players, len(seats) if isinstance(seats, list) else 0)) != 2:
        raise _refusal(f"it is for two players, not {players}")
    game.read_position(position, table, states := game.blank_states(table))
    if states["status"][0] != RUNNING:
        raise _refusal("the game is over")
    if obstacle := game.endgames.obstacle(states[0]):
        raise _refusal(obstacle)
    values, _ = solution(game, states, max_states, _MOVES_A_STATE * max_states + len(game.moves))
    if not values:
        raise _refusal(f"it leads to more than max_states={max_states:,} states")
    return {game.moves[move]: round(value, _DECIMALS) + 0.0 for move, value in values.items()}


def solution(
    game: Game, states: Structs, max_states: int, max_moves: int, discount: float = 1.0
) -> Solution:
    """For the first of `states`, which is trusted, and in which the game finds no obstacle.

    A move that keeps a win need not bring it nearer. With a `discount` just below 1, the best does.
    """
    assert game.endgames
    keys = np.empty((max_states + 1, game.endgames.WORDS), np.int64)
    stages, first_edges = np.empty(max_states + 1, np.int16), np.empty(max_states + 1, np.int32)
    graph = _Graph(keys, stages, first_edges, np.empty(max_moves, _EDGE))
    slots = np.zeros(2 << max_states.bit_length(), np.int32)
    scratch = states[:1].repeat(2), np.zeros(game.kernels.words, np.int64), np.zeros(2)
    count, moves = _explore_kernel(game)(tuple(graph), slots, *scratch)
    if not count:
        return Solution({}, moves)
    values, of_moves = np.zeros(count), np.full(len(game.moves), np.nan)
    order = np.argsort(stages[:count], kind="stable")
    _evaluate(tuple(graph), order, discount, values, of_moves)
    legal = np.flatnonzero(~np.isnan(of_moves))
    return Solution(dict(zip(legal.tolist(), of_moves[legal].tolist(), strict=True)), moves)


def _refusal(cause: str) -> PositionError:
    return PositionError(f"this position cannot be solved: {cause}", reason=cause)


@cache
def _explore_kernel(description: Game) -> Callable[..., tuple[int, int]]:
    rules, endgames = description.rules, description.endgames
    assert endgames

    @kernel(description.oldest.id)
    def explore(
        parts: tuple[Any, ...], slots: Int32s, games: Struct, legal: Int64s, rewards: Any
    ) -> tuple[int, int]:
        """Returns the number of states, or 0 if there is no room for them, and of moves made."""
        graph, before, after = _Graph(*parts), games[0], games[1]
        count, made, state = _find(endgames, graph, slots, before, 0) + 1, 0, 0
        while state < count:
            endgames.unpack(graph.keys[state], before)
            graph.first_edges[state] = made
            referee.list_moves(rules, before, legal, len(legal))
            while referee.legal_count(legal, len(legal)):
                move = referee.take_first(legal)
                outcomes = endgames.outcomes(before, move)
                for outcome in range(outcomes):
                    if made == len(graph.edges):
                        return 0, made
                    games[1] = games[0]
                    endgames.arrange(after, move, outcome)
                    rules.play(after, move, None)
                    rewards[0] = rewards[1] = 0
                    referee.settle(rules, after, rewards)
                    edge, made = graph.edges[made], made + 1
                    edge.move, edge.outcomes, edge.reward = move, outcomes, rewards[before.turn]
                    edge.target = edge.sign = 0
                    if after.status == RUNNING:
                        edge.target = _find(endgames, graph, slots, after, count)
                        edge.sign = 1 if after.turn == before.turn else -1
                        count += edge.target == count
                        if count == len(graph.keys):
                            return 0, made
            state += 1
        graph.first_edges[count] = made
        return count, made

    return explore


@inlined
def _find(endgames: Endgames, graph: _Graph, slots: Int32s, game: Struct, count: int) -> int:
    """The number of this state. If it is not among the first `count`, it is added after them."""
    key = graph.keys[count]
    endgames.pack(game, key)
    slot = digest(key) & (len(slots) - 1)
    while slots[slot]:
        found, is_same = slots[slot] - 1, True
        for word in range(endgames.WORDS):
            is_same &= graph.keys[index(found), word] == key[word]
        if is_same:
            return found
        slot = (slot + 1) & (len(slots) - 1)
    slots[slot], graph.stages[count] = count + 1, endgames.stage(game)
    return count


@kernel()
def _evaluate(
    parts: tuple[Any, ...],
    order: Int64s,
    discount: float,
    values: NDArray[np.float64],
    of_moves: NDArray[np.float64],
) -> None:
    """Fill `values`, which are 0, for each state's mover, and `of_moves` for the first state."""
    graph, start = _Graph(*parts), 0
    while start < len(order):
        stop, has_changed = start, True
        while stop < len(order) and graph.stages[order[stop]] == graph.stages[order[start]]:
            stop += 1
        while has_changed:
            has_changed = False
            for place in range(stop - 1, start - 1, -1):
                state, best = order[place], -np.inf
                at = graph.first_edges[state]
                while at < graph.first_edges[state + 1]:
                    value = discount * _expected(graph.edges, at, values)
                    if state == 0:
                        of_moves[graph.edges[at].move] = value
                    best, at = max(best, value), at + graph.edges[at].outcomes
                has_changed |= best != values[state]
                values[state] = best
        start = stop


@inlined
def _expected(edges: Structs, first: int, values: NDArray[np.float64]) -> float:
    total = 0.0
    for at in range(first, first + edges[first].outcomes):
        edge = edges[index(at)]
        total += edge.reward + edge.sign * values[index(edge.target)]
    return total / edges[first].outcomes
