"""What a move did, as somebody at the table would tell it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from vandtia_env.display.scene import ShownEvent
from vandtia_env.engine.options import Options
from vandtia_env.engine.positions import Position
from vandtia_env.games.shared.notation import RANKS, rank_of

_MOVE = re.compile(r"(\w+)(?: (\w+?)(?:x(\d))?(?: as (\w))?(?: on \+(\d))?)?")


def in_order(cards: Sequence[str]) -> list[str]:
    """Cards as a player would hold them: by rank, then by suit."""
    return sorted(cards, key=lambda card: (RANKS.index(rank_of(card)), card))


class Move(NamedTuple):
    """The parts of a move's name."""

    verb: str
    card: str = ""
    """In Vändtia, just a rank."""
    copies: int = 1
    suit: str = ""
    steps: int = 0

    @classmethod
    def named(cls, name: str) -> "Move":
        parts = _MOVE.fullmatch(name)
        assert parts, name
        verb, card, copies, suit, steps = parts.groups("")
        return cls(verb, card, int(copies or 1), suit, int(steps or 0))

    def fits(self, card: str) -> bool:
        """Whether the move can be made with this card."""
        return self.card in (card, rank_of(card))


DRAWS = ("draw", "refill")
"""The events whose cards only their own seat sees. A refill comes unasked, and is not told."""


class Follower(ABC):
    """Keeps up with one game. It reads what happened from positions, and so knows no rules."""

    private_phases: tuple[str, ...] = ()
    """Phases that continue a turn, in which other seats must not learn that a player was asked."""

    def __init__(self, start: Position, options: Options) -> None:
        self.options = options
        self.position = start
        """The position now, with a suit on every card but a joker."""

    @abstractmethod
    def follow(self, move: Move, after: Position, picked: Sequence[str]) -> list[ShownEvent]:
        """Go on to `after`. Where the move leaves open which cards were used, prefer `picked`."""
