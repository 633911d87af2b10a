"""One moment of a game as one viewer sees it. Text, pictures and the page are made from this."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from vandtia_env.engine.contract import Move
from vandtia_env.engine.positions import rank_of
from vandtia_env.engine.registry import find_game


class ShownEvent(NamedTuple):
    """An event of the engine as it is told and animated: its cards by name, with their suits."""

    kind: str
    """A key of the sentences in `phrases`."""
    seat: int | None = None
    cards: tuple[str, ...] = ()
    target: int | None = None
    suit: str = ""
    number: int = 0


@dataclass(frozen=True)
class SeatScene:
    name: str
    hand: list[str]
    up: list[str]
    down: list[str]
    score: int | None
    """None in a game without scores."""
    lappen: bool
    place: int
    """1 for the first seat out, and 0 for one that is still in."""


@dataclass(frozen=True)
class Scene:
    """A card that the viewer has not seen is `?`."""

    game: str
    """Its id."""
    title: str
    rules: dict[str, Any]
    viewer: int | None
    """None for somebody who sees everything."""
    person: int | None
    """The seat that is spoken to as "you"."""
    phase: str
    """The position's, or `showdown` between two deals."""
    turn: int | None
    """None once the game or the deal has ended."""
    ending: str
    breaks_off: bool
    """Whether a record ends here, though its game has not."""
    winners: list[int]
    deal: int
    """Counted from 1."""
    deals: int
    scores: list[list[int]]
    """Each seat's points in each deal that has ended since the start."""
    stock: list[str]
    pile: list[str]
    to_beat: str
    """The card that the next must fit on: the top one, or the one seen through glass."""
    suit: str
    reversed: bool
    owed: int
    burned: int | None
    """None in a game in which no cards burn."""
    seats: list[SeatScene]
    events: list[ShownEvent]
    """What the last move did."""

    def parts_of(self, move: str) -> Move:
        game = find_game(self.game)
        return game.move_parts[game.moves.index(move)]

    def cards_for(self, move: str) -> list[str]:
        """The cards with which the seat on turn can make a move."""
        seat, card = self.seats[self.turn or 0], self.parts_of(move).card
        return [held for held in seat.hand or seat.up if card in (held, rank_of(held))]
