"""What the games' position readers share: lists of cards as people write them, and their checks."""

import numbers
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, model_validator

from vandtia_env.engine.options import Options
from vandtia_env.errors import PositionError, brief
from vandtia_env.schema import Schema, Whole, refuse_newer

Position = dict[str, Any]
"""A position as plain JSON data."""

FORMAT_VERSION = 1
UNSEEN = "?"
_MAX_LETTERS = 2_000
_SPELLINGS = str.maketrans(
    {"♣": "C", "♧": "C", "♦": "D", "♢": "D", "♥": "H", "♡": "H", "♠": "S", "♤": "S"}
    | {"\N{VARIATION SELECTOR-15}": "", "\N{VARIATION SELECTOR-16}": ""}
)


def spell(card: str) -> str:
    """A card or a suit in standard notation: `t♥` is `10H`."""
    return re.sub("^T(?=[CDHS]?$)", "10", card.strip().upper().translate(_SPELLINGS))


def _split(cards: object) -> list[str]:
    parts = cards if isinstance(cards, list | tuple) else [] if cards is None else [cards]
    if not all(isinstance(part, str | numbers.Integral) for part in parts):
        raise ValueError(f"should be cards, as text or in a list, not {brief(cards)}")
    text = " ".join(str(part) for part in parts)
    if len(text) > _MAX_LETTERS:
        raise ValueError("holds more cards than any game has")
    return [spell(card) for card in text.replace(",", " ").split()]


Cards = Annotated[list[str], BeforeValidator(_split)]
"""Card names, given as text with spaces or commas between them, or as a list."""


class Versioned(Schema):
    """What every game's position starts from."""

    format_version: Whole = Field(default=FORMAT_VERSION, ge=1)

    @model_validator(mode="before")
    @classmethod
    def _not_newer(cls, data: Any) -> Any:
        refuse_newer(data, FORMAT_VERSION, PositionError)
        return data


def demand(condition: object, cause: str) -> None:
    """Refuse the position unless `condition` holds."""
    if not condition:
        raise PositionError(f"impossible position: {cause}")


def check_table(options: Options, seats: int, turn: int) -> None:
    players = options.players
    demand(seats == players, f"it has {seats} seats, but the table has {players} players")
    demand(0 <= turn < players, f"turn is {turn}, but the seats are 0 to {players - 1}")


def check_cards(cards: Iterable[str], deck: Sequence[str]) -> None:
    """Refuse cards that `deck`, all the cards of this table, does not hold."""
    supply = Counter(deck)
    for card, copies in Counter(cards).items():
        demand(card != UNSEEN, f"unknown card {UNSEEN!r}: a game needs every card named")
        demand(card in supply, f"unknown card {brief(card)}")
        most = supply[card]
        demand(copies <= most, f"{copies} copies of {card}, but the decks hold only {most}")


def join(cards: Iterable[int], names: Sequence[str]) -> str:
    return " ".join(names[card] for card in cards)


def masked(cards: str, seen: str = "") -> str:
    """The cards of `seen`, and a question mark for each of the others."""
    shown = seen.split()
    return " ".join(shown + [UNSEEN] * (len(cards.split()) - len(shown)))
