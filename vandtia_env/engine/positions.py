"""Positions and their cards as people write them, in English or Swedish.

Standard notation is a rank and a suit's letter: `10H`. A word that is no card is passed on in
capitals, so that whoever knows the deck can refuse it.
"""

import numbers
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, model_validator

from vandtia_env.engine.state import MAX_PLAYERS, Options
from vandtia_env.errors import PositionError, brief
from vandtia_env.support.schema import Schema, Whole, refuse_newer

Position = dict[str, Any]
"""A position as plain JSON data."""

FORMAT_VERSION = 1
UNSEEN = "?"
SUITS = "CDHS"
JOKER = "X"
_MAX_LETTERS = 2_000

_RANK_SPELLINGS = {  # Signs, and words without their accents.
    "2": ("2", "TWO TVA TVAA"),
    "3": ("3", "THREE TRE TREA"),
    "4": ("4", "FOUR FYRA"),
    "5": ("5", "FIVE FEM FEMMA"),
    "6": ("6", "SIX SEX SEXA"),
    "7": ("7", "SEVEN SJU SJUA"),
    "8": ("8", "EIGHT ATTA"),
    "9": ("9", "NINE NIO NIA"),
    "10": ("10 T", "TEN TIO TIA"),
    "J": ("J KN", "JACK KNEKT"),
    "Q": ("Q D", "QUEEN DAM"),
    "K": ("K", "KING KUNG"),
    "A": ("A E", "ACE ESS"),
}
_SUIT_SPELLINGS = {
    "C": "♣ ♧ CLUBS KLOVER",
    "D": "♦ ♢ DIAMONDS RUTER",
    "H": "♥ ♡ HEARTS HJARTER",
    "S": "♠ ♤ SPADES SPADER",
}
RANKS = (*_RANK_SPELLINGS, JOKER)
"""In the order in which a player would hold them."""

_SIGNS = {sign: rank for rank, (signs, _) in _RANK_SPELLINGS.items() for sign in signs.split()}
_RANKS = _SIGNS | {w: rank for rank, (_, words) in _RANK_SPELLINGS.items() for w in words.split()}
_SUITS = {word: suit for suit, words in _SUIT_SPELLINGS.items() for word in words.split()}
_LETTERS = {suit: suit for suit in SUITS}


def _one_word_cards() -> dict[str, str]:
    """A suit's letter goes only with a sign, or `kings` would be the king of spades."""
    cards = {"JOKER": JOKER}
    for ranks, suits in ((_RANKS, _SUITS), (_SIGNS, _LETTERS)):
        pairs = [(r, s, rank + suit) for r, rank in ranks.items() for s, suit in suits.items()]
        cards |= {s + r: card for r, s, card in pairs} | {r + s: card for r, s, card in pairs}
    del cards["DK"]  # The king of diamonds to some, and dam klöver to others.
    return cards


_CARDS = _one_word_cards()
_STANDARD_RANKS, _STANDARD_CARDS = frozenset(RANKS), frozenset(_CARDS.values())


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
        raise PositionError(f"impossible position: {cause}", reason=cause)


def check_table(options: Options, seats: int, turn: int) -> None:
    players = options.players
    demand(seats == players, f"it has {seats} seats, but the table has {players} players")
    demand(0 <= turn < players, f"turn is {turn}, but the seats are 0 to {players - 1}")


def capitals(text: str) -> str:
    """Text as it is looked up: in capitals, without accents or the marks that colour a symbol."""
    if text.isascii():
        return text.upper()
    # One at a time, as sorting a long run of accents takes quadratic time.
    letters = "".join(unicodedata.normalize("NFD", letter) for letter in text.upper())
    return "".join(letter for letter in letters if unicodedata.category(letter) != "Mn")


def read_suit(word: str) -> str:
    """`ruter` and `♦` are `D`."""
    word = capitals(word.strip())
    return _SUITS.get(word, word)


def read_cards(text: str) -> list[str]:
    """The cards in `text`, in standard notation: `t♥, spader dam Kn` is `10H`, `QS` and `J`."""
    cards = []
    for part in capitals(text).split(","):
        words = re.sub(r"\s(OF|I)\s", " ", part).split()
        while words:
            word = words.pop(0)
            pair = {word, *words[:1]}
            if pair & _RANKS.keys() and pair & _SUITS.keys():
                word += words.pop(0)
            cards.append(_CARDS.get(word) or _RANKS.get(word, word))
    return cards


def rank_of(card: str) -> str:
    return card[:-1] if card[:-1] in RANKS[:-1] and card[-1] in SUITS else card


def _standard(cards: object, names: frozenset[str]) -> list[str] | None:
    """Their names, if they need no respelling."""
    if not isinstance(cards, str) or len(cards) > _MAX_LETTERS:
        return None
    return words if names.issuperset(words := cards.split()) else None


def _cards(cards: object) -> list[str]:
    if (names := _standard(cards, _STANDARD_CARDS)) is not None:
        return names
    parts = cards if isinstance(cards, list | tuple) else [] if cards is None else [cards]
    if not all(isinstance(part, str | numbers.Integral) for part in parts):
        raise ValueError(f"should be cards, as text or in a list, not {brief(cards)}")
    text = ",".join(str(part) for part in parts)
    if len(text) > _MAX_LETTERS:
        raise ValueError("holds more cards than any game has")
    return read_cards(text)


def _ranks(cards: object) -> list[str]:
    names = _standard(cards, _STANDARD_RANKS)
    return list(map(rank_of, _cards(cards))) if names is None else names


Cards = Annotated[list[str], BeforeValidator(_cards)]
"""Card names, given as text with spaces or commas between them, or as a list."""

Ranks = Annotated[list[str], BeforeValidator(_ranks)]
"""The same for a game without suits: any that are given are dropped."""


class Shuffle(Schema):
    """Where the cards lie after a move that brought a reshuffle or a new deal."""

    after: Whole = Field(ge=1)
    """The number of that move, counted from 1."""
    pile: Cards
    stock: Cards
    hands: list[Cards] = Field(max_length=MAX_PLAYERS, fail_fast=True)


def check_cards(cards: Sequence[str], deck: Sequence[str]) -> None:
    """Refuse cards that `deck`, all the cards of this table, does not hold."""
    supply = _supply(tuple(deck))
    for card, copies in Counter(cards).items() if cards else ():
        if copies > (most := supply.get(card, 0)):
            demand(card != UNSEEN, f"unknown card {UNSEEN!r}: a game needs every card named")
            demand(most, f"unknown card {brief(card)}: {_hint(card, deck)}")
            demand(False, f"{copies} copies of {card}, but the decks hold only {most}")


@lru_cache(maxsize=16)
def _supply(deck: tuple[str, ...]) -> dict[str, int]:
    return dict(Counter(deck))


def _hint(card: str, deck: Sequence[str]) -> str:
    if card == JOKER:
        return "this table has no jokers"
    if card + "H" in deck:
        return f"it needs a suit, as in {card}H or hjärter {card}"
    if card in _SUITS:
        return "a suit needs a rank beside it"
    suits = ", and the suits C D H S or ♣ ♦ ♥ ♠" if "AS" in deck else ""
    return f"the ranks are 2 to 10 and J Q K A or Kn D K E{suits}"


def join(cards: Iterable[int], names: Sequence[str]) -> str:
    return " ".join([names[card] for card in cards])


def masked(cards: str, seen: str = "") -> str:
    """The cards of `seen`, and a question mark for each of the others."""
    shown = seen.split()
    return " ".join(shown + [UNSEEN] * (len(cards.split()) - len(shown)))


def filled_in(position: Position, view: Position, supply: Iterator[str]) -> Position:
    """The position with the next card of `supply`, while it lasts, wherever `view` has a `?`."""

    def deal(_: str, shown: str) -> str:
        return " ".join(next(supply, card) if card == UNSEEN else card for card in shown.split())

    return at_question_marks(deal, position, view)


def at_question_marks(change: Callable[[str, str], str], data: Any, shown: Any) -> Any:
    if isinstance(data, dict):
        return {key: at_question_marks(change, data[key], shown[key]) for key in data}
    if isinstance(data, list):
        return [at_question_marks(change, *pair) for pair in zip(data, shown, strict=True)]
    return change(data, shown) if isinstance(shown, str) and UNSEEN in shown else data
