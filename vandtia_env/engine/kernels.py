"""The compiled entry points, written once and built for each game.

There are two ways in. A *slot* is one game with all its outputs in a single record, which makes
the cheapest call from Python. `Arrays` hold many games, and a call works on chosen rows of them.
"""

from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vandtia_env.arrays import Int8s, Rows
from vandtia_env.engine import referee
from vandtia_env.engine.bits import write_bits
from vandtia_env.engine.jit import Struct, index, inlined, kernel
from vandtia_env.engine.rng import STRIDE, next_shuffles, scramble
from vandtia_env.engine.state import MAX_PLAYERS, RUNNING, TRUNCATED, MoveSet, struct

if TYPE_CHECKING:
    from vandtia_env.engine.game import Game

Slot = NDArray[np.void]

PLAY, DEAL, RESUME, FORFEIT = range(4)
"""Orders for `drive_slot`. RESUME goes on from a state that Python has filled in."""

DEAL_ONLY, SHOW_ONLY, REDEAL, SKIP_FORCED = 1, 2, 4, 8
"""Flags for `drive_rows`. In place of a move: deal; just write the outputs. After a move: deal
a game that has ended; go on while there is a single legal move."""


class Arrays(NamedTuple):
    """Many games, a row each."""

    states: NDArray[np.void]
    legal: NDArray[np.int64]
    observation: Int8s
    action_mask: Int8s
    player: NDArray[np.int64]
    rewards: NDArray[np.float32]
    """Added to by each step, until the caller clears it."""
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    # The rest is written only when a game ends.
    final_observation: Int8s
    final_player: NDArray[np.int64]
    winners: NDArray[np.uint8]
    length: NDArray[np.int32]


# A step goes over a block of games several times. Short loops of one job each keep their
# addresses in registers, and the block stays in the processor's nearest cache.
_BLOCK = 16


@inlined
def _play_block(
    rules: ModuleType, arrays: Arrays, block: Rows, moves: Rows, mode: int, words: int
) -> bool:
    """True if any game has ended."""
    has_ended = False
    for k in range(len(block)):
        row, move = index(block[index(k)]), moves[index(k)]
        game, legal, rewards = arrays.states[row], arrays.legal[row], arrays.rewards[row]
        if referee.is_legal(legal, move):
            referee.advance(rules, game, move, rewards)
        else:
            referee.forfeit(game, rewards)
        has_ended |= game.status != RUNNING
    if mode & SKIP_FORCED:
        for row in block:
            game, legal, rewards = arrays.states[row], arrays.legal[row], arrays.rewards[row]
            referee.make_forced_moves(rules, game, legal, words, rewards)
            has_ended |= game.status != RUNNING
    return has_ended


@inlined
def _end_block(observation: ModuleType, arrays: Arrays, block: Rows) -> None:
    for row in block:
        game = arrays.states[index(row)]
        if game.status != RUNNING:
            arrays.truncated[row] = game.status == TRUNCATED
            arrays.terminated[row] = game.status != TRUNCATED
            arrays.winners[row] = game.winners
            arrays.length[row] = game.moves
            arrays.final_player[row] = game.turn
            observation.observe(game, game.turn, arrays.final_observation[row])


@inlined
def _deal_block(rules: ModuleType, arrays: Arrays, block: Rows, mode: int) -> None:
    for row in block:
        game = arrays.states[index(row)]
        if mode & DEAL_ONLY or game.status != RUNNING:
            referee.start(rules, game)


@inlined
def _write_full_words(legal: MoveSet, mask: Int8s, words: int) -> None:
    for word in range(words):
        write_bits(mask, 64 * word, 64, legal[word], 0)


class Kernels:
    """Each kernel is compiled, or loaded from the cache, when it is first called."""

    def __init__(self, description: "Game") -> None:
        rules, observation = description.rules, description.observation
        words = self.words = -(-len(description.moves) // 64)
        last = words - 1
        last_width = len(description.moves) - 64 * last
        compiled = kernel(description.id)
        self.slot = struct(
            ("game", description.state),
            ("legal", np.int64, words),
            ("rewards", np.float64, MAX_PLAYERS),
            ("observation", np.int8, description.layout.size),
            ("mask", np.int8, len(description.moves)),
        )

        @compiled
        def drive_slot(slots: Slot, order: int, move: int) -> tuple[int, int, bool]:
            """Carry out an order. Returns the seat on turn, the status, and whether it paid.

            A move that is not legal changes nothing, and returns the seat -1.
            """
            slot = slots[0]
            game, legal = slot.game, slot.legal
            paid = False
            if order == PLAY:
                if not referee.is_legal(legal, move):
                    return -1, RUNNING, False
                paid = referee.advance(rules, game, move, slot.rewards)
            elif order == DEAL:
                referee.start(rules, game)
            elif order == RESUME:
                next_shuffles(game)
                paid = referee.settle(rules, game, slot.rewards)
            else:
                referee.forfeit(game, slot.rewards)
                paid = True
            referee.list_moves(rules, game, legal, words)
            observation.observe(game, game.turn, slot.observation)
            _write_full_words(legal, slot.mask, last)
            write_bits(slot.mask, 64 * last, last_width, legal[last], 0)
            return np.int64(game.turn), np.int64(game.status), paid  # type: ignore[return-value]

        @compiled
        def drive_rows(arrays: Arrays, rows: Rows, actions: Rows, mode: int) -> None:
            """Make `actions[k]` in game `rows[k]`. An illegal one forfeits its game."""
            for first in range(0, len(rows), _BLOCK):
                block, moves = rows[first : first + _BLOCK], actions[first : first + _BLOCK]
                has_ended = False
                if not mode & (DEAL_ONLY | SHOW_ONLY):
                    has_ended = _play_block(rules, arrays, block, moves, mode, words)
                if has_ended:
                    _end_block(observation, arrays, block)
                if mode & DEAL_ONLY or (has_ended and mode & REDEAL):
                    _deal_block(rules, arrays, block, mode)
                for row in block:
                    game, legal = arrays.states[index(row)], arrays.legal[index(row)]
                    mask = arrays.action_mask[index(row)]
                    arrays.player[index(row)] = game.turn
                    referee.list_moves(rules, game, legal, words)
                    observation.observe(game, game.turn, arrays.observation[index(row)])
                    _write_full_words(legal, mask, last)
                    write_bits(mask, 64 * last, last_width, legal[last], 0)

        @compiled
        def observe(states: NDArray[np.void], rows: Rows, seats: Rows, out: Int8s) -> None:
            """Write what `seats[k]` sees of game `rows[k]` to `out[k]`."""
            for k in range(len(rows)):
                observation.observe(states[rows[k]], seats[k], out[k])

        @compiled
        def sample(legal: NDArray[np.int64], rows: Rows, key: np.uint64, out: Rows) -> None:
            """A random legal move for each row, from nothing but `key` and the row's number."""
            for k in range(len(rows)):
                randomness = scramble(key + np.uint64(rows[k]) * STRIDE)
                out[k] = referee.random_legal(legal[index(rows[k])], words, randomness)

        self.drive_slot = drive_slot
        self.drive_rows = drive_rows
        self.observe = observe
        self.sample = sample


@kernel()
def first_illegal(legal: NDArray[np.int64], rows: Rows, actions: Rows) -> int:
    """The first k for which `actions[k]` is not legal in game `rows[k]`, or -1."""
    for k in range(len(rows)):
        if not referee.is_legal(legal[index(rows[k])], actions[k]):
            return k
    return -1


@cache
def script_kernel(player: ModuleType) -> Callable[[Int8s, Int8s, Struct, Rows], None]:
    """Runs a scripted player's `choose` over a batch of observations."""

    @kernel(player.__name__)
    def choose_all(observations: Int8s, masks: Int8s, rng: Struct, out: Rows) -> None:
        for k in range(len(out)):
            out[k] = player.choose(observations[k], masks[k], rng[0])

    return choose_all
