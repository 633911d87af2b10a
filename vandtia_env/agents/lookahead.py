"""Playing a move out in an imagined game, with a network in every seat. Compiled.

A play-out stops after some decisions. Its result blends the network's values along the way, as
TD(lambda) does, which has far less noise than the end of a card game.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vandtia_env.agents.inference import Packed, Scratch, new_scratch, output, run
from vandtia_env.engine import referee
from vandtia_env.engine.bits import lowest_bit
from vandtia_env.engine.contract import Encoder, Observer, Rules
from vandtia_env.engine.game import Game
from vandtia_env.engine.jit import Struct, inlined
from vandtia_env.engine.rng import RNG, STRIDE, fraction, scramble
from vandtia_env.engine.state import MAX_PLAYERS, RUNNING, struct

MOVES_AN_EVALUATION = 16
"""Work is counted in moves of the engine, and a pass through the network counts as this many."""

_HORIZON = 48
"""In decisions."""
_DECAY = 0.96
"""Lambda: how much of the weight each decision passes on to later values."""
_COST_OF_A_REPEAT = 0.05
"""For coming back to a position. Without it, a player who is behind would stall for ever."""
_MAX_MOVES = 400
_TEMPERATURE = 0.5
_MEMORY_SIZE = 2**13

_CACHE_ENTRY = struct(
    ("key", np.uint64),
    ("met_in", np.int64),  # The last play-out that met it.
    ("value", np.float32),
    ("best", np.int16),
    ("second", np.int16),
    ("second_probability", np.float32),
)
"""What the network makes of an observation. Many play-outs meet the same ones, endgames most."""


class RolloutMemory(NamedTuple):
    """The memory that play-outs work in."""

    network: Packed
    scratch: Scratch
    cache: NDArray[np.void]
    state: NDArray[np.void]
    rng: NDArray[np.void]
    legal: NDArray[np.int64]
    rewards: NDArray[np.float64]
    observation: NDArray[np.int8]
    observation_words: NDArray[np.uint64]
    work: NDArray[np.int64]


def new_rollout_memory(game: Game, network: Packed) -> RolloutMemory:
    words = np.zeros(-(-game.layout.size // 8), np.uint64)
    return RolloutMemory(
        network,
        new_scratch(network),
        cache=np.zeros(_MEMORY_SIZE, _CACHE_ENTRY),
        state=np.zeros(1, game.state),
        rng=np.zeros(1, RNG),
        legal=np.zeros(game.kernels.words, np.int64),
        rewards=np.zeros(MAX_PLAYERS),
        observation=words.view(np.int8),
        observation_words=words,
        work=np.zeros(1, np.int64),
    )


@inlined
def play_out(
    rules: Rules,
    observation: Observer,
    encoder: Encoder,
    memory: RolloutMemory,
    move: int,
) -> float:
    """What `move` earns the player on turn in `memory.state`, which this uses up."""
    game, legal, rewards = memory.state[0], memory.legal, memory.rewards
    me, decisions, estimate = game.turn, 0, 0.0
    result, weight_left, weight_ahead = 0.0, 1.0, 1.0
    rewards[me] = 0
    number = memory.work[0] + 1
    referee.list_moves(rules, game, legal, len(legal))
    entry = _look_up(observation, encoder, memory)
    entry.met_in = number
    as_i_see_it = as_they_see_it = entry.value
    for _ in range(_MAX_MOVES):
        referee.advance(rules, game, move, rewards, None)
        memory.work[0] += 1
        if game.status != RUNNING:
            estimate = rewards[me]
            break
        referee.list_moves(rules, game, legal, len(legal))
        if referee.legal_count(legal, len(legal)) == 1:
            move = referee.first_legal(legal)
            continue
        entry = _look_up(observation, encoder, memory)
        result -= _COST_OF_A_REPEAT * weight_ahead * (entry.met_in == number)
        entry.met_in = number
        decisions += 1
        weight_ahead *= _DECAY
        if game.turn == me:
            as_i_see_it = rewards[me] + entry.value
        else:
            as_they_see_it = rewards[me] - entry.value
        if game.turn == me or game.players == 2:
            # With two, one's gain is the other's loss, and any optimism cancels in the mean.
            estimate = (as_i_see_it + as_they_see_it) / 2 if game.players == 2 else as_i_see_it
            if decisions >= _HORIZON:
                break
            result += (weight_left - weight_ahead) * estimate
            weight_left = weight_ahead
        move = entry.second if fraction(memory.rng[0]) < entry.second_probability else entry.best
    return result + weight_left * estimate


@inlined
def _look_up(observation: Observer, encoder: Encoder, memory: RolloutMemory) -> Struct:
    """The network's two likeliest moves and its value, for the player on turn."""
    observation.observe(memory.state[0], memory.state[0].turn, memory.observation)
    key = np.uint64(0)
    for i in range(len(memory.observation_words)):
        key += scramble(memory.observation_words[i] + np.uint64(i) * STRIDE)
    entry = memory.cache[key % np.uint64(_MEMORY_SIZE)]
    if entry.key == key:
        return entry

    network, scratch = memory.network, memory.scratch
    renaming = encoder.encode(memory.observation, scratch.features)
    run(network, scratch.features, scratch)
    memory.work[0] += MOVES_AN_EVALUATION
    entry.key, entry.met_in = key, 0
    entry.value = output(network, scratch, len(network.heads) - 1)
    entry.best = entry.second = referee.first_legal(memory.legal)
    highest = next_highest = -np.inf
    for word in range(len(memory.legal)):
        moves = np.uint64(memory.legal[word])
        while moves:
            move = 64 * word + lowest_bit(np.int64(moves))
            moves &= moves - np.uint64(1)
            logit = output(network, scratch, encoder.output_of(renaming, move))
            if logit > highest:
                entry.second, next_highest = entry.best, highest
                entry.best, highest = move, logit
            elif logit > next_highest:
                entry.second, next_highest = move, logit
    entry.second_probability = 1 / (1 + np.exp((highest - next_highest) / _TEMPERATURE))
    return entry
