"""Putting a scene into words, with the players' names short, safe and all different."""

import re
from collections.abc import Sequence

from vandtia_env.display.phrases import LANGUAGES, PHRASES
from vandtia_env.display.scene import Scene, ShownEvent
from vandtia_env.engine.positions import JOKER, SUITS, UNSEEN
from vandtia_env.errors import OptionError, unknown

SYMBOLS = "♣♦♥♠"
_AS_SYMBOLS = str.maketrans(SUITS, SYMBOLS)
_BUILT_IN = re.compile(r"^(random|greedy|heuristic|champion|search)(?=(:\d+)?( \d)?$)")


class Narrator:
    """Puts one scene into words."""

    def __init__(self, scene: Scene, language: str = "en") -> None:
        self.scene = scene
        self.language = language

    def word(self, key: str, **parts: object) -> str:
        return phrase(key, self.language, **parts)

    def who(self, seat: int | None, person: str = "You") -> str:
        if seat is None:
            return ""
        if seat == self.scene.person:
            return self.word(person)
        return agent_name(self.scene.seats[seat].name, self.language)

    def count(self, number: int) -> str:
        return self.word("a card" if number == 1 else "cards", number=number)

    def points(self, number: int) -> str:
        return self.word("a point" if number == 1 else "points", number=number)

    def heading(self) -> str:
        scene = self.scene
        deal = self.word("deal of", number=scene.deal, deals=scene.deals)
        parts = [deal] * (scene.deals > 1) + [self.word("reversed")] * scene.reversed
        return ", ".join([scene.title, *parts])

    def status(self) -> str:
        """Whose turn it is, or how the game ended."""
        scene = self.scene
        if scene.breaks_off:
            return self.word("breaks off")
        if scene.phase == "showdown":
            return self.word("showdown")
        if scene.turn is None:
            return self.word(scene.ending, who=", ".join(map(self.who, scene.winners)))
        key = "your turn" if scene.turn == scene.person else "on turn"
        return self.word(key, who=self.who(scene.turn))

    def remarks(self, number: int) -> list[str]:
        """What there is to say of a seat, beside its name and its cards."""
        seat = self.scene.seats[number]
        place = "last place" if seat.place == len(self.scene.seats) else "place"
        remarks = [self.word(place, number=seat.place)] if seat.place else []
        remarks += ["lappen!"] if seat.lappen and seat.hand else []
        scene, is_counted = self.scene, self.scene.phase in ("over", "showdown")
        if is_counted and scene.scores and scene.deals > 1:
            points = self.points(scene.scores[-1][number])
            remarks.append(self.word("added", points=points, total=seat.score))
        elif seat.score is not None and (scene.deal > 1 or is_counted):
            remarks.append(self.points(seat.score))
        return remarks

    def tell(self, events: Sequence[ShownEvent]) -> str:
        """Of the cards that come unasked, only the one that an ace brings the viewer is told."""
        is_ace = any(event.kind == "ace" for event in events)
        viewer = self.scene.person if self.scene.viewer is None else self.scene.viewer
        told = [e for e in events if e.kind != "refill" or (is_ace and e.seat == viewer)]
        return " ".join(map(self._sentence, told))

    def offer(self, name: str) -> str:
        """A move of the seat on turn, as it would stand on a button."""
        move, scene = self.scene.parts_of(name), self.scene
        key = "name" if move.suit else move.verb
        if move.verb == "stack" and not move.steps:
            key = "stack own"
        if move.verb == "done" and scene.phase == "lappen":
            key = "keep quiet"
        if move.verb == "pickup" and move.card:
            key = "pickup with"
        if move.verb == "draw" and scene.owed:
            key = "draw owed"
        return self.word(
            f"to {key}",
            count=self.count(scene.owed),
            cards=self.cards([move.card] * move.copies),
            suit=with_symbols(move.suit),
            target=self.who(((scene.turn or 0) + move.steps) % len(scene.seats), "you"),
        )

    def typed(self, name: str) -> str:
        """A move as the terminal lists it: in English by its name, or else as it is offered."""
        return name if self.language == "en" else self.offer(name)

    def _sentence(self, event: ShownEvent) -> str:
        is_own = event.kind == "stack" and event.target == event.seat
        count = self.count(len(event.cards))
        return self.word(
            "stack own" if is_own else event.kind,
            who=self.who(event.seat),
            target=self.who(event.target, "you"),
            cards=count if UNSEEN in event.cards else self.cards(event.cards),
            count=count,
            suit=with_symbols(event.suit),
            number=event.number,
            points=self.points(event.number),
        )

    def cards(self, cards: Sequence[str]) -> str:
        return " ".join(self.word("joker") if c == JOKER else with_symbols(c) for c in cards)


def phrase(key: str, language: str, **parts: object) -> str:
    return PHRASES[key][LANGUAGES.index(language)].format(**parts)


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


_BUILT_IN = re.compile(r"^(random|greedy|heuristic|champion|search)(?=(:\d+)?( \d)?$)")


MAX_LETTERS = 28
_CONTEXT = 6
"""The letters that are kept after the place where two long names differ."""


def printable(name: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in name).strip()


def labels(names: Sequence[str], first: int = 0) -> list[str]:
    """Equal names are numbered from 1, in playing order from the seat `first`."""
    plain = [_without_file_name(printable(name)) or "player" for name in names]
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
