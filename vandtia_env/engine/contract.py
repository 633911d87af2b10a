"""The parts that a game is made of. Each is a module, since Numba resolves those as it compiles.

Their functions are compiled with `inlined`, unless it says otherwise. `jit.part` makes a module of
some names in a file.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from vandtia_env.engine.events import Event, Log
from vandtia_env.engine.jit import Struct
from vandtia_env.engine.layout import Layout
from vandtia_env.engine.positions import Position, Shuffle
from vandtia_env.engine.state import MoveSet, Rewards
from vandtia_env.support.arrays import Int8s, Int64s

Renaming = tuple[int, int]
"""What an encoder must remember of an observation in order to find each move's output."""
Fault = tuple[int, int, int, int]
"""Which of a game's `FAULTS` it is, then a card and two numbers for the message."""
NO_FAULT = (-1, 0, 0, 0)
Weights = NDArray[np.float64]
"""Seats, counted from the observer, by cards: how much likelier a card is to be in that hand than
elsewhere. They lie from `LEAST_WEIGHT` to 1 or are `KEPT_OUT`, and the observer's are all 1."""
LEAST_WEIGHT, KEPT_OUT, RULED_OUT = 1e-20, 1e-60, 1e-140
"""The last is for what the observation forbids. Each is below the product of any two before it."""


class Move(NamedTuple):
    """What a move is made of, for those who show it."""

    verb: str
    card: str = ""
    """Just a rank, in a game without suits."""
    copies: int = 1
    suit: str = ""
    steps: int = 0
    """How many seats on its cards go."""


class Rules(Hashable, Protocol):
    def deal(self, game: Struct, /) -> None:
        """Start a game in a state that holds the options, and perhaps an earlier game."""

    def legal_moves(self, game: Struct, legal: MoveSet, /) -> None:
        """Add the moves of the seat on turn to an empty set. There must be at least one."""

    def play(self, game: Struct, move: int, log: Log, /) -> None:
        """Make a legal move, and emit what it brings about."""

    def pay(self, game: Struct, rewards: Rewards, /) -> None:
        """Add what is due to each seat's reward. It is called for a truncated game too."""


class Observer(Hashable, Protocol):
    LAYOUT: Layout

    def observe(self, game: Struct, seat: int, out: Int8s, /) -> None:
        """Fill all of `out`, as `LAYOUT` says, for any seat."""


class Notation(Protocol):
    """In Python."""

    def read(self, position: object, options: Any, game: Struct, /) -> None:
        """Put a position in a blank state, or raise a `PositionError`. The rules trust it."""

    def write(self, game: Struct, /) -> Position: ...

    def hide(self, position: Position, seat: int, /) -> Position:
        """The position with `?` for every card that the seat has not seen."""


class Determinization(Hashable, Protocol):
    """From an observation of the seat on turn to a whole game that agrees with it."""

    @property
    def FAULTS(self) -> tuple[str, ...]:
        """Messages, in which `{card}`, `{1}` and `{2}` stand for the rest of a `Fault`."""

    def options_of(self, seen: Mapping[str, Any], /) -> dict[str, Any]:
        """In Python: the options that a decoded observation shows."""

    def find_fault(self, observation: Int8s, game: Struct, /) -> Fault:
        """Whatever keeps `determinize` from trusting an observation that is within its bounds."""

    def determinize(self, observation: Int8s, rng: Struct, game: Struct, weighted: bool, /) -> None:
        """Fill a blank state. If `weighted`, likelier hands come up more often."""

    def determinize_by(
        self, observation: Int8s, rng: Struct, game: Struct, weights: Weights, /
    ) -> None:
        """The same with a caller's weights. A game may leave it out, and then takes none."""

    def is_possible(self, game: Struct, /) -> bool:
        """Whether `Notation.read` would take the position that `determinize` has made."""


class Endgames(Hashable, Protocol):
    """Positions of two players, of whom neither knows more than the other, for `solve`."""

    @property
    def WORDS(self) -> int:
        """In a key."""

    def obstacle(self, game: Struct, /) -> str:
        """In Python: why a running game of two is no such position, or nothing."""

    def likely_states(self, game: Struct, /) -> float:
        """In Python: about how many states such a position leads to."""

    def pack(self, game: Struct, key: Int64s, /) -> None:
        """Write all that bears on the mover's reward, and nothing that is unknown to the two."""

    def unpack(self, key: Int64s, game: Struct, /) -> None:
        """Make any state of the same endgame one that has this key."""

    def outcomes(self, game: Struct, move: int, /) -> int:
        """In how many equally likely ways a move can turn out, up to 127."""

    def arrange(self, game: Struct, move: int, outcome: int, /) -> None:
        """Lay the unknown cards so that the move turns out in that way."""

    def stage(self, game: Struct, /) -> int:
        """A number that no move raises. One that has several outcomes, or pays, lowers it."""

    def deal(self, game: Struct, /) -> None:
        """Make a game of two that has just been dealt such a position, at random, to train on."""


class Encoder(Hashable, Protocol):
    """What a network reads, and the order of its outputs."""

    def encode(self, observation: Int8s, out: Int8s, /) -> Renaming: ...

    def output_of(self, renaming: Renaming, move: int, /) -> int:
        """Which of the network's outputs is the logit of `move`."""


class Features(Encoder, Protocol):
    LAYOUT: Layout


class Bot(Hashable, Protocol):
    def choose(self, observation: Int8s, mask: Int8s, rng: Struct, /) -> int:
        """A legal move, or -1 if there is none. It must be safe whatever the numbers are."""


class Shuffles(Protocol):
    """In Python: how a record states the shuffles that come in play, as cards."""

    def find(self, events: Sequence[Event], /) -> int | None:
        """The index of the first of a move's events that depends on a shuffle."""

    def state(self, after: Position, /) -> dict[str, Any]:
        """The cards of a `Shuffle`, from the position after that move."""

    def restate(
        self, shuffle: Shuffle, events: Sequence[Event], after: Position, options: Any, /
    ) -> tuple[list[Event], Position]:
        """The events from that one on, and the position, with the record's cards in their place."""


Specialist = Callable[[Mapping[str, Any]], Any]
"""From a column for each setting of some tables, a column that says which network plays there. It
must keep to operations that a graph can hold."""


class Champion(NamedTuple):
    """A generation of shipped networks. It never changes, so that results can be repeated."""

    files: Sequence[Path]
    """One network for all tables, or several: the more general the later, and last the one for the
    rules that the game's first version lacks."""
    specialist: Specialist | None = None
    """If there are several: it chooses among all but the last."""
