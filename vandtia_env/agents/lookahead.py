"""Playing a move out in an imagined game, with a network in every seat. Compiled.

A play-out stops after some decisions. Its result blends the network's values along the way, as
TD(lambda) does, which has far less noise than the end of a card game.
"""

from types import ModuleType
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vandtia_env.agents.inference import Packed, Scratch, new_scratch, output, run
from vandtia_env.games import referee
from vandtia_env.games.bits import lowest_bit
from vandtia_env.games.chance import DICE, STRIDE, fraction, scramble
from vandtia_env.games.common import MOST_PLAYERS, RUNNING, record
from vandtia_env.games.compiling import Record, inlined
from vandtia_env.games.game import Game

MOVES_AN_EVALUATION = 16
"""Work is counted in moves of the engine, and a pass through the network counts as this many."""

_HORIZON = 48
"""In decisions."""
_DECAY = 0.96
"""Lambda: how much of the weight each decision passes on to later values."""
_COST_OF_A_REPEAT = 0.05
"""For coming back to a position. Without it, a player who is behind would stall for ever."""
_MOST_MOVES = 400
_TEMPERATURE = 0.5
_MEMORY_SIZE = 2**13

_OPINION = record(
    ("key", np.uint64),
    ("met_in", np.int64),  # The last play-out that met it.
    ("value", np.float32),
    ("best", np.int16),
    ("second", np.int16),
    ("second_odds", np.float32),
)
"""What the network makes of an observation. Many play-outs meet the same ones, endgames most."""


class Workbench(NamedTuple):
    """The memory that play-outs work in."""

    network: Packed
    scratch: Scratch
    opinions: NDArray[np.void]
    state: NDArray[np.void]
    dice: NDArray[np.void]
    legal: NDArray[np.int64]
    rewards: NDArray[np.float64]
    observation: NDArray[np.int8]
    observation_words: NDArray[np.uint64]
    work: NDArray[np.int64]


def new_workbench(game: Game, network: Packed) -> Workbench:
    words = np.zeros(-(-game.layout.size // 8), np.uint64)
    return Workbench(
        network,
        new_scratch(network),
        opinions=np.zeros(_MEMORY_SIZE, _OPINION),
        state=np.zeros(1, game.state),
        dice=np.zeros(1, DICE),
        legal=np.zeros(game.kernels.words, np.int64),
        rewards=np.zeros(MOST_PLAYERS),
        observation=words.view(np.int8),
        observation_words=words,
        work=np.zeros(1, np.int64),
    )


@inlined
def play_out(
    rules: ModuleType, observation: ModuleType, reader: ModuleType, bench: Workbench, move: int
) -> float:
    """What `move` earns the player on turn in `bench.state`, which this uses up."""
    game, legal, rewards = bench.state[0], bench.legal, bench.rewards
    me, decisions, estimate = game.turn, 0, 0.0
    result, weight_left, weight_ahead = 0.0, 1.0, 1.0
    rewards[me] = 0
    number = bench.work[0] + 1
    referee.list_moves(rules, game, legal, len(legal))
    opinion = _opinion(observation, reader, bench)
    opinion.met_in = number
    as_i_see_it = as_they_see_it = opinion.value
    for _ in range(_MOST_MOVES):
        referee.advance(rules, game, move, rewards)
        bench.work[0] += 1
        if game.status != RUNNING:
            estimate = rewards[me]
            break
        referee.list_moves(rules, game, legal, len(legal))
        if referee.legal_count(legal, len(legal)) == 1:
            move = referee.first_legal(legal)
            continue
        opinion = _opinion(observation, reader, bench)
        result -= _COST_OF_A_REPEAT * weight_ahead * (opinion.met_in == number)
        opinion.met_in = number
        decisions += 1
        weight_ahead *= _DECAY
        if game.turn == me:
            as_i_see_it = rewards[me] + opinion.value
        else:
            as_they_see_it = rewards[me] - opinion.value
        if game.turn == me or game.players == 2:
            # With two, one's gain is the other's loss, and any optimism cancels in the mean.
            estimate = (as_i_see_it + as_they_see_it) / 2 if game.players == 2 else as_i_see_it
            if decisions >= _HORIZON:
                break
            result += (weight_left - weight_ahead) * estimate
            weight_left = weight_ahead
        move = opinion.second if fraction(bench.dice[0]) < opinion.second_odds else opinion.best
    return result + weight_left * estimate


@inlined
def _opinion(observation: ModuleType, reader: ModuleType, bench: Workbench) -> Record:
    """The network's two likeliest moves and its value, for the player on turn."""
    observation.observe(bench.state[0], bench.state[0].turn, bench.observation)
    key = np.uint64(0)
    for i in range(len(bench.observation_words)):
        key += scramble(bench.observation_words[i] + np.uint64(i) * STRIDE)
    opinion = bench.opinions[key % np.uint64(_MEMORY_SIZE)]
    if opinion.key == key:
        return opinion

    network, scratch = bench.network, bench.scratch
    renaming = reader.describe(bench.observation, scratch.features)
    run(network, scratch.features, scratch)
    bench.work[0] += MOVES_AN_EVALUATION
    opinion.key, opinion.met_in = key, 0
    opinion.value = output(network, scratch, len(network.heads) - 1)
    opinion.best = opinion.second = referee.first_legal(bench.legal)
    highest = next_highest = -np.inf
    for word in range(len(bench.legal)):
        moves = np.uint64(bench.legal[word])
        while moves:
            move = 64 * word + lowest_bit(np.int64(moves))
            moves &= moves - np.uint64(1)
            logit = output(network, scratch, reader.output_of(renaming, move))
            if logit > highest:
                opinion.second, next_highest = opinion.best, highest
                opinion.best, highest = move, logit
            elif logit > next_highest:
                opinion.second, next_highest = move, logit
    opinion.second_odds = 1 / (1 + np.exp((highest - next_highest) / _TEMPERATURE))
    return opinion
