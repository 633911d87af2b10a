"""Runs a game by its rules: starts it, counts its moves, stops it and pays it. Compiled.

The argument `rules` is a game's rules module, which Numba resolves while it compiles.
"""

import numpy as np

from vandtia_env.engine.bits import lowest_bit, nth_bit, popcount
from vandtia_env.engine.contract import Rules
from vandtia_env.engine.events import Log, begin_move
from vandtia_env.engine.jit import Struct, inlined, offset
from vandtia_env.engine.rng import scaled
from vandtia_env.engine.state import FORFEITED, RUNNING, TRUNCATED, MoveSet, Rewards


@inlined
def is_legal(legal: MoveSet, move: int) -> bool:
    """True for a move in the set. Any integer is safe to ask about."""
    return 0 <= move < 64 * len(legal) and legal[move >> 6] >> (move & 63) & 1 == 1


@inlined
def legal_count(legal: MoveSet, words: int) -> int:
    count = 0
    for word in range(words):
        count += popcount(legal[word])
    return count


@inlined
def first_legal(legal: MoveSet) -> int:
    word = 0
    while legal[word] == 0:
        word += 1
    return 64 * word + lowest_bit(legal[word])


@inlined
def take_first(legal: MoveSet) -> int:
    """Remove the first move from a set that has one, and return it."""
    move = first_legal(legal)
    legal[move >> 6] ^= np.int64(1) << (move & 63)
    return move


@inlined
def random_legal(sets: MoveSet, first: int, words: int, randomness: np.uint64) -> int:
    """From the set that starts at `sets[first]`, or 0 if that is empty."""
    count = 0
    for word in range(words):
        count += popcount(sets[offset(first + word)])
    skip, bits, at = scaled(randomness, count), sets[offset(first)], 0
    for word in range(1, words):
        left, later = skip - popcount(bits), sets[offset(first + word)]
        skip, bits, at = (left, later, 64 * word) if left >= 0 else (skip, bits, at)
    return (at + nth_bit(bits, skip)) * (count > 0)


@inlined
def list_moves(rules: Rules, game: Struct, legal: MoveSet, words: int) -> None:
    """Fill `legal` with the moves of the player on turn. A game that has ended has none."""
    for word in range(words):
        legal[word] = 0
    if game.status == RUNNING:
        rules.legal_moves(game, legal)


@inlined
def start(rules: Rules, game: Struct) -> None:
    game.moves = 0
    game.status = RUNNING
    game.due = False
    game.winners = 0
    rules.deal(game)


@inlined
def advance(rules: Rules, game: Struct, move: int, rewards: Rewards, log: Log) -> bool:
    """Make a legal move, and add what it earns to `rewards`. True if anything was paid."""
    begin_move(log, game.turn, move)
    rules.play(game, move, log)
    game.moves += 1
    if game.moves >= game.max_moves and game.status == RUNNING:
        truncate(game)
    return settle(rules, game, rewards)


@inlined
def truncate(game: Struct) -> None:
    game.status = TRUNCATED
    game.due = True


@inlined
def settle(rules: Rules, game: Struct, rewards: Rewards) -> bool:
    if not game.due:
        return False
    rules.pay(game, rewards)
    game.due = False
    return True


@inlined
def forfeit(game: Struct, rewards: Rewards) -> None:
    """End the game as lost by the player on turn."""
    game.status = FORFEITED
    game.winners = ((1 << game.players) - 1) ^ (1 << game.turn)
    for seat in range(game.players):
        rewards[seat] += -1.0 if seat == game.turn else 1 / (game.players - 1)
