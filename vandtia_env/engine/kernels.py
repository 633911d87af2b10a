"""The compiled entry points, written once and built for each game.

There are two ways in. A *slot* is one game with all its outputs in a single struct, which makes
the cheapest call from Python. `Arrays` hold many games, and a call works on chosen rows of them.
"""

from collections.abc import Callable
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vandtia_env.engine import history, referee
from vandtia_env.engine.bits import prefetch, write_bits
from vandtia_env.engine.contract import Bot, Observer, Rules
from vandtia_env.engine.jit import Struct, index, inlined, kernel, specialized
from vandtia_env.engine.rng import STRIDE, next_shuffles, scramble
from vandtia_env.engine.state import MAX_PLAYERS, RUNNING, TRUNCATED, MoveSet, struct
from vandtia_env.support.arrays import Flags, Floats, Int8s, Int32s, Int64s, Rows, Structs

Slot = Structs

PLAY, DEAL, RESUME, FORFEIT = range(4)
"""Orders for `drive_slot`. RESUME goes on from a state that Python has filled in."""

DEAL_ONLY, SHOW_ONLY, REDEAL, SKIP_FORCED = 1, 2, 4, 8
"""Flags for `drive_rows`. In place of a move: deal; just write the outputs. After a move: deal
a game that has ended; go on while there is a single legal move."""

Listener = Any
"""The games' `RecentEvents` and an array of one `LOG` to work in, or None to keep no history."""

# A step goes over a block of games several times. Short loops of one job each keep their
# addresses in registers, and the block stays in the processor's nearest cache.
_BLOCK = 8
_FITS_IN_CACHE = 4_096
"""Games. In a larger batch, memory is asked for ahead, while the rules keep the processor busy."""


class Arrays(NamedTuple):
    """Many games, a row each."""

    states: Structs
    legal: Int64s
    observation: Int8s
    action_mask: Int8s
    player: Int64s
    always_asked: NDArray[np.uint8]
    """A bit for each seat whose forced moves `SKIP_FORCED` leaves to it."""
    rewards: Floats
    """Added to by each step, until the caller clears it."""
    terminated: Flags
    truncated: Flags
    # The rest is written only when a game ends.
    final_observation: Int8s
    final_player: Int64s
    winners: NDArray[np.uint8]
    length: Int32s


@inlined
def _advance(rules: Rules, arrays: Arrays, row: int, move: int, listener: Listener) -> None:
    game, rewards = arrays.states[row], arrays.rewards[row]
    if listener is None:
        referee.advance(rules, game, move, rewards, None)
    else:
        recent, logs = listener
        referee.advance(rules, game, move, rewards, logs[0])
        history.remember(recent, row, game.players, logs[0])


@inlined
def _play_block(
    rules: Rules,
    arrays: Arrays,
    block: Rows,
    moves: Rows,
    mode: int,
    words: int,
    listener: Listener,
) -> bool:
    """True if any game has ended. One that had ended before ignores its move."""
    has_ended = False
    for k in range(len(block)):
        row, move = index(block[index(k)]), moves[index(k)]
        game, legal = arrays.states[row], arrays.legal[row]
        if len(arrays.states) > _FITS_IN_CACHE:
            prefetch(arrays.states, row + _BLOCK)
            prefetch(arrays.observation, row)
            prefetch(arrays.action_mask, row)
        goes_on = referee.is_legal(legal, move)
        if not goes_on and game.status == RUNNING:
            referee.forfeit(game, arrays.rewards[row])
        while goes_on:
            _advance(rules, arrays, row, move, listener)
            goes_on = mode & SKIP_FORCED != 0 and not arrays.always_asked[row] >> game.turn & 1
            if goes_on:
                referee.list_moves(rules, game, legal, words)
                goes_on = referee.legal_count(legal, words) == 1
                move = referee.first_legal(legal) if goes_on else move
        has_ended |= game.status != RUNNING
    return has_ended


@inlined
def _end_block(observation: Observer, arrays: Arrays, block: Rows, listener: Listener) -> None:
    for row in block:
        game = arrays.states[index(row)]
        if game.status != RUNNING:
            arrays.truncated[row] = game.status == TRUNCATED
            arrays.terminated[row] = game.status != TRUNCATED
            arrays.winners[row] = game.winners
            arrays.length[row] = game.moves
            arrays.final_player[row] = game.turn
            observation.observe(game, game.turn, arrays.final_observation[row])
            if listener is not None:
                history.keep_final(listener[0], row, game.turn)


@inlined
def _deal_block(rules: Rules, arrays: Arrays, block: Rows, mode: int, listener: Listener) -> None:
    for row in block:
        game = arrays.states[index(row)]
        if mode & DEAL_ONLY or game.status != RUNNING:
            referee.start(rules, game)
            if listener is not None:
                history.clear(listener[0], row)


@inlined
def _write_full_words(legal: MoveSet, mask: Int8s, words: int) -> None:
    for word in range(words):
        write_bits(mask, 64 * word, 64, legal[word], 0)


@inlined
def _first(logs: Any) -> Any:
    if logs is None:
        return None
    return logs[0]


class Kernels:
    """Each kernel is compiled, or loaded from the cache, when it is first called."""

    def __init__(
        self,
        game_id: str,
        rules: Rules,
        observation: Observer,
        state: np.dtype[np.void],
        columns: int,
        moves: int,
    ) -> None:
        words = self.words = -(-moves // 64)
        last = words - 1
        last_width = moves - 64 * last
        compiled = kernel(game_id)
        self.slot = struct(
            ("game", state),
            ("legal", np.int64, (words,)),
            ("rewards", np.float64, MAX_PLAYERS),
            ("observation", np.int8, (columns,)),
            ("mask", np.int8, (moves,)),
        )

        @compiled
        def drive_slot(slots: Slot, order: int, move: int, logs: Any) -> tuple[int, int, bool]:
            """Carry out an order. Returns the seat on turn, the status, and whether it paid.

            A move that is not legal changes nothing, and returns the seat -1. A legal one leaves
            its events in `logs`, an array of one `LOG`, unless that is None.
            """
            slot = slots[0]
            game, legal = slot.game, slot.legal
            paid = False
            if order == PLAY:
                if not referee.is_legal(legal, move):
                    return -1, RUNNING, False
                paid = referee.advance(rules, game, move, slot.rewards, _first(logs))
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
        def drive_rows(
            parts: tuple[Any, ...], rows: Rows, actions: Rows, mode: int, listener: Listener
        ) -> None:
            """Make `actions[k]` in game `rows[k]`. An illegal one forfeits its game."""
            arrays = Arrays(*parts)  # Numba is slow to type a named tuple.
            for first in range(0, len(rows), _BLOCK):
                block, moves = rows[first : first + _BLOCK], actions[first : first + _BLOCK]
                has_ended = mode & SHOW_ONLY != 0
                if not mode & (DEAL_ONLY | SHOW_ONLY):
                    has_ended = _play_block(rules, arrays, block, moves, mode, words, listener)
                if has_ended:
                    _end_block(observation, arrays, block, listener)
                if mode & DEAL_ONLY or (has_ended and mode & REDEAL):
                    _deal_block(rules, arrays, block, mode, listener)
                for k in range(len(block)):
                    row = index(block[k])
                    game, legal, mask = (
                        arrays.states[row],
                        arrays.legal[row],
                        arrays.action_mask[row],
                    )
                    arrays.player[row] = game.turn
                    referee.list_moves(rules, game, legal, words)
                    observation.observe(game, game.turn, arrays.observation[row])
                    _write_full_words(legal, mask, last)
                    write_bits(mask, 64 * last, last_width, legal[last], 0)

        @compiled
        def sample(legal: Int64s, first: int, key: np.uint64, out: Rows) -> None:
            """A random legal move for each row from `first` on, by `key` and the row's number.

            With `legal` flat and no branch, the processor can take several rows at once.
            """
            for k in range(len(out)):
                randomness = scramble(key + np.uint64(first + k) * STRIDE)
                out[k] = referee.random_legal(legal, (first + k) * words, words, randomness)

        self.drive_slot = drive_slot
        self.drive_rows = drive_rows
        self.observe = observe_kernel(observation)
        self.sample = sample

    @cached_property
    def drive_slot_unheard(self) -> Callable[..., tuple[int, int, bool]]:
        """`drive_slot` for a `slot` and no log. Typing its arguments takes longer than a move."""
        return specialized(self.drive_slot, np.zeros(1, self.slot), 0, 0, None)


@cache
def observe_kernel(observer: Observer) -> Callable[[Structs, Rows, Rows, Int8s], None]:
    @kernel(observer)
    def observe(states: Structs, rows: Rows, seats: Rows, out: Int8s) -> None:
        """Write the observation of `seats[k]` in game `rows[k]` to `out[k]`."""
        for k in range(len(rows)):
            observer.observe(states[rows[k]], np.uint8(seats[k]), out[k])  # type: ignore[arg-type]

    return observe


def seen_by(observer: Observer, states: Structs, seat: int) -> Int8s:
    """What a trusted seat sees of the first of `states`, in a fresh array."""
    out = np.empty((1, observer.LAYOUT.size), np.int8)
    observe_kernel(observer)(states, history.FIRST_ROW, np.array([seat]), out)
    return out[0]


@kernel()
def first_illegal(legal: Int64s, rows: Rows, actions: Rows) -> int:
    """The first k for which `actions[k]` is not legal in the running game `rows[k]`, or -1."""
    for k in range(len(rows)):
        moves = legal[index(rows[k])]
        if not referee.is_legal(moves, actions[k]) and referee.legal_count(moves, len(moves)):
            return k
    return -1


@cache
def script_kernel(bot: Bot) -> Callable[[Int8s, Int8s, Struct, Rows], None]:
    """Runs a scripted player's `choose` over a batch of observations."""

    @kernel(bot)
    def choose_all(observations: Int8s, masks: Int8s, rng: Struct, out: Rows) -> None:
        for k in range(len(out)):
            out[k] = bot.choose(observations[k], masks[k], rng[0])

    return choose_all
