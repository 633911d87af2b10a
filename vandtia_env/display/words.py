"""Putting a scene into words, with the players' names short, safe and all different."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from vandtia_env.engine.game import Game
from vandtia_env.engine.positions import JOKER, SUITS, UNSEEN, rank_of
from vandtia_env.engine.presenter import Offer, Scene, ShownEvent
from vandtia_env.errors import OptionError, unknown

LANGUAGES = ("en", "sv")
SYMBOLS = "♣♦♥♠"
MAX_LETTERS = 28
"""Of a name."""

_CONTEXT = 6
"""The letters that are kept after the place where two long names differ."""
_AS_SYMBOLS = str.maketrans(SUITS, SYMBOLS)
_LETTERED_RANK = re.compile(r"\b[JQA]\b")
_BUILT_IN = re.compile(r"^(random|greedy|heuristic|champion|search)(?=(:\d+)?( \d)?$)")


class Narrator:
    """Puts one scene into words."""

    def __init__(self, scene: Scene, language: str = "en") -> None:
        self.scene, self.language, self.presenter = scene, language, scene.game.presenter

    def word(self, key: str, **parts: object) -> str:
        return words_of(self.presenter.words, self.language)["phrases"][key].format(**parts)

    def who(self, seat: int | None, person: str = "You") -> str:
        if seat is None:
            return ""
        return self.word(person) if seat == self.scene.person else self._names[seat]

    @cached_property
    def _names(self) -> list[str]:
        names, person = [seat.name for seat in self.scene.seats], self.scene.person
        short = labels(names, first=0 if person is None else person + 1)
        return [agent_name(name, self.language) for name in short]

    def count(self, number: int) -> str:
        return self.word("a card" if number == 1 else "cards", number=number)

    def points(self, number: int) -> str:
        return self.word("a point" if number == 1 else "points", number=number)

    def heading(self) -> str:
        scene = self.scene
        deal = self.word("deal of", number=scene.deal, deals=scene.deals)
        parts = [deal] * (scene.deals > 1) + [self.word("reversed")] * scene.reversed
        return ", ".join([title_of(scene.game, scene.variant, self.language), *parts])

    def status(self) -> str:
        """Whose turn it is, or how the game ended."""
        scene = self.scene
        if scene.breaks_off:
            return self.word("breaks off")
        if scene.phase == "showdown":
            return self.word("showdown")
        if scene.turn is None:
            key = self.presenter.outcome(scene) if scene.ending == "finished" else scene.ending
            total = self.points(min(seat.score or 0 for seat in scene.seats))
            who, last = self._listed(scene.winners), self._listed(scene.losers)
            return self.word(key, who=who, last=last, points=total)
        key = "your turn" if scene.turn == scene.person else "on turn"
        return self.word(key, who=self.who(scene.turn))

    def _listed(self, seats: list[int]) -> str:
        """The person comes first, and so begins the sentence."""
        names = [self.who(seat) for seat in sorted(seats, key=lambda it: it != self.scene.person)]
        return self.word("and").join(filter(None, [", ".join(names[:-1]), *names[-1:]]))

    def remarks(self, number: int) -> list[str]:
        """What there is to say of a seat, beside its name and its cards."""
        scene, seat = self.scene, self.scene.seats[number]
        place = "last place" if seat.place == len(scene.seats) else "place"
        remarks = [self.word(place, number=seat.place)] if seat.place else []
        remarks += [seat.call] if seat.call else []
        remarks += [self.word(seat.manner)] if seat.manner else []
        if scene.is_counted and scene.scores and scene.deals > 1:
            points = self.points(scene.scores[-1][number])
            remarks.append(self.word("added", points=points, total=seat.score))
        elif seat.score is not None and (scene.deal > 1 or scene.is_counted):
            remarks.append(self.points(seat.score))
        return remarks

    def tell(self, events: Sequence[ShownEvent]) -> str:
        viewer = self.scene.person if self.scene.viewer is None else self.scene.viewer
        return " ".join(
            self._sentence(event)
            for event in events
            if event.told_to == "all" or (event.told_to == "its seat" and event.seat == viewer)
        )

    def offer(self, name: str) -> str:
        """A move of the seat on turn, as it would stand on a button."""
        offer = self.presenter.offer(self.scene, name)
        return self._about_the_table(
            f"to {offer.label}",
            name=name,
            cards=self.cards([offer.card] * offer.copies),
            suit=with_symbols(offer.suit),
            target=self.who(offer.target, "you"),
        )

    def typed(self, name: str) -> str:
        """A move as the terminal lists it: in English by its name, or else as it is offered."""
        return name if self.language == "en" else self.offer(name)

    def why_not(self, card: str, legal: Sequence[Offer]) -> str:
        """A sentence for one of the cards of the seat on turn, or "" if a legal move uses it.

        The engine's legal moves say whether it may be played; the presenter only finds the words.
        """
        if any(card in offer.held or (card, offer.place) == (UNSEEN, "down") for offer in legal):
            return ""
        key = self.presenter.why_not(self.scene, card)
        return key and self._about_the_table(key, card=self.cards([card]))

    def signs(self) -> dict[str, str]:
        keys = [] if self.scene.turn is None else self.scene.signs
        debtor = self.who(self.scene.debtor, "you")
        return {key: self._about_the_table(f"sign {key}", who=debtor) for key in keys}

    def _about_the_table(self, key: str, **parts: object) -> str:
        scene = self.scene
        top, rank = (self.cards([card]) for card in (scene.to_beat, rank_of(scene.to_beat)))
        table = {"top": top, "rank": rank, "suit": with_symbols(scene.suit)}
        return self.word(key, count=self.count(scene.owed), number=scene.owed, **table | parts)

    def _sentence(self, event: ShownEvent) -> str:
        count, numbers = self.count(len(event.cards)), [event.number] * (event.number is not None)
        return self.word(
            event.kind,
            who=self.who(event.seat),
            target=self.who(event.target, "you"),
            cards=count if UNSEEN in event.cards else self.cards(event.cards),
            count=count,
            suit=with_symbols(event.suit),
            number=event.number,
            points=self.points(event.number or 0),
            name=" ".join([event.name, *event.cards, *map(str, numbers)]),
        )

    def cards(self, cards: Sequence[str]) -> str:
        named = (self.word("joker") if card == JOKER else card for card in cards)
        return written(" ".join(named), self.language)


@cache
def words_of(own: tuple[Path, ...], language: str) -> dict[str, Any]:
    """Those for any game, and on top of them a presenter's `own`."""
    words: dict[str, Any] = {}
    for path in (Path(__file__).with_name("words.toml"), *own):
        words = _merged(words, _in_language(tomllib.loads(path.read_text("utf-8")), language))
    return words


def _in_language(words: Any, language: str) -> Any:
    match words:
        case [str(), str()]:
            return words[LANGUAGES.index(language)]
        case list():
            return [_in_language(item, language) for item in words]
        case dict():
            return {key: _in_language(item, language) for key, item in words.items()}
    return words


def _merged(old: Any, new: Any) -> Any:
    if not isinstance(old, Mapping):
        return new
    return {**old, **{key: _merged(old.get(key), item) for key, item in new.items()}}


def phrase(key: str, language: str, **parts: object) -> str:
    return words_of((), language)["phrases"][key].format(**parts)


def title_of(game: Game, variant: str, language: str) -> str:
    return words_of(game.presenter.words, language)["page"]["presets"].get(variant, game.title)


def agent_name(name: str, language: str) -> str:
    """A built-in agent's name in this language. Any other stays as it is."""
    return _BUILT_IN.sub(lambda built_in: phrase(built_in[0], language), name)


def find_language(name: str) -> str:
    language = name.strip().lower()
    if language not in LANGUAGES:
        raise OptionError(unknown("language", name, LANGUAGES))
    return language


def with_symbols(cards: str) -> str:
    """`10H` as `10♥`."""
    return cards.translate(_AS_SYMBOLS)


def written(cards: str, language: str) -> str:
    """`QH` as `Q♥`, or in Swedish as `D♥`."""
    return _LETTERED_RANK.sub(lambda rank: rank_name(rank[0], language), with_symbols(cards))


def rank_name(rank: str, language: str) -> str:
    return words_of((), language)["page"]["values"].get(rank, rank)


def on_one_line(name: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in name).strip()


def labels(names: Sequence[str], first: int = 0) -> list[str]:
    """Equal names are numbered from 1, in playing order from the seat `first`."""
    plain = [_without_file_name(on_one_line(name)) or "player" for name in names]
    short = [_cut(name, plain) for name in plain]
    order = sorted(range(len(short)), key=lambda seat: (seat - first) % len(short))
    numbered = []
    for seat, name in enumerate(short):
        twins = [other for other in order if short[other] == name]
        numbered.append(f"{name} {twins.index(seat) + 1}" if len(twins) > 1 else name)
    if len(set(numbered)) < len(numbered):
        return [f"{name} {order.index(seat) + 1}" for seat, name in enumerate(short)]
    return numbered


def _without_file_name(name: str) -> str:
    """A long path loses the end that every checkpoint has."""
    return re.sub(r"([/\\]agent)?\.safetensors$", "", name) if len(name) > MAX_LETTERS else name


def _shared_end(name: str, other: str) -> int:
    return next(n for n in range(len(name), -1, -1) if other.endswith(name[len(name) - n :]))


def _cut(name: str, names: Sequence[str]) -> str:
    """The end of a long name, or else the part in which it differs from those that end alike."""
    if len(name) <= MAX_LETTERS:
        return name
    shared = [_shared_end(name, other) for other in names if other != name]
    if (alike := max(shared, default=0)) < MAX_LETTERS - 3:
        return f"...{name[3 - MAX_LETTERS :]}"
    start = max(0, len(name) - alike + _CONTEXT - (MAX_LETTERS - 6))
    return f"{'...' * (start > 0)}{name[start : start + MAX_LETTERS - 6]}..."
