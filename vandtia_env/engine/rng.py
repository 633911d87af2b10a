"""Random numbers for compiled code: SplitMix64, whose whole state is one word.

A *source* is any record with a `random` field: a game, or an agent's rng.

A shuffle picks the stock's top card, then the next, and so on. In a state that has a field
`script`, it takes those picks from a list. Where the list ends it notes what it could have picked,
and the caller throws the result away and tries again with a longer list.
"""

import enum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vandtia_env.engine.jit import Struct, by_type, inlined
from vandtia_env.engine.state import struct
from vandtia_env.support.schema import whole_number

RNG = np.dtype([("random", np.uint64)], align=True)
STRIDE = np.uint64(0x9E3779B97F4A7C15)
LARGEST_SEED = 2**128 - 1

MAX_PICKS = 2_048
"""In one move. It allows some twenty shuffles of two decks."""

SCRIPT = struct(
    ("given", np.int64),
    ("used", np.int64),
    ("open", np.int64),  # How many cards the first pick that was not given is among, or 0.
    ("picks", np.uint8, MAX_PICKS),
    ("choices", np.uint8, 256),
)


class Purpose(enum.IntEnum):
    """What a seed is used for. One seed gives unrelated numbers for each purpose."""

    DEALS = 0
    SAMPLING = 1
    AGENT = 2
    SEATS = 3
    EVALUATION = 4
    TRAINING = 5
    SELECTION = 6
    DETERMINIZATION = 7


def seeds(seed: int | None, count: int, purpose: Purpose, *part: int) -> NDArray[np.uint64]:
    """`count` independent words from a user's seed, or from the system if that is None."""
    if seed is not None:
        seed = whole_number("seed", seed, 0, LARGEST_SEED)
    sequence = np.random.SeedSequence(seed, spawn_key=(purpose, *part))
    return sequence.generate_state(count, np.uint64).astype(np.uint64, copy=False)


def derive(seed: int | None, purpose: Purpose, *part: int) -> int:
    """One new seed from a user's seed."""
    return int(seeds(seed, 1, purpose, *part)[0])


def new_rng(seed: int | None, purpose: Purpose) -> NDArray[np.void]:
    """An array of one source."""
    return seeds(seed, 1, purpose).view(RNG)


@inlined
def scramble(word: np.uint64) -> np.uint64:
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@inlined
def digest(words: NDArray[np.int64]) -> int:
    """A hash of the words and their order."""
    total = np.uint64(0)
    for place in range(len(words)):
        if words[place]:
            total += scramble(np.uint64(words[place]) + np.uint64(place) * STRIDE)
    return np.int64(total)  # type: ignore[return-value]


@inlined
def scaled(word: np.uint64, n: int) -> int:
    """A random word as a number from 0 to n - 1, for n up to 65,536."""
    return np.int64(((word >> np.uint64(16)) * np.uint64(n)) >> np.uint64(48))  # type: ignore[return-value]


@inlined
def next_word(source: Struct) -> np.uint64:
    source.random += STRIDE
    return scramble(source.random)


@inlined
def next_shuffles(game: Struct) -> None:
    """Give a new deal its own random numbers."""
    game.seed += STRIDE
    game.random = scramble(game.seed)


@inlined
def below(source: Struct, n: int) -> int:
    """A uniformly random number from 0 to n - 1."""
    return scaled(next_word(source), n)


@inlined
def fraction(source: Struct) -> float:
    """A uniformly random number from 0 up to, but not including, 1."""
    return np.float64(next_word(source) >> np.uint64(11)) * 2.0**-53


@by_type
def _pick(source: Struct, cards: Any, count: Any) -> Any:
    """Which of the first `count` cards a shuffle lays last."""

    def at_random(source: Struct, cards: Any, count: Any) -> int:
        return below(source, count)

    def as_scripted(source: Struct, cards: Any, count: Any) -> int:
        script, otherwise = source.script, below(source, count)
        if script.used < script.given:
            script.used += 1
            for place in range(count):
                if cards[place] == script.picks[script.used - 1]:
                    return place
        elif not script.open:
            script.open = count
            for place in range(count):
                script.choices[place] = cards[place]
        return otherwise

    return as_scripted if "script" in source.fields else at_random


@inlined
def shuffle(source: Struct, cards: NDArray[np.uint8], count: int) -> None:
    """Shuffle the first `count` of `cards`."""
    for last in range(count - 1, 0, -1):
        other = _pick(source, cards, last + 1)
        cards[last], cards[other] = cards[other], cards[last]


@inlined
def any_legal(source: Struct, mask: NDArray[np.int8], first: int, stop: int) -> int:
    """A uniformly random legal move from `first` up to `stop`, or -1 if there is none."""
    count = 0
    for move in range(first, stop):
        count += mask[move] != 0
    skip = below(source, count)
    for move in range(first, stop):
        skip -= mask[move] != 0
        if skip < 0:
            return move
    return -1
