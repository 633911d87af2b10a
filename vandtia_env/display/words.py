"""What is said about a game, in English and Swedish. The past tense suits "you" and names alike."""

from collections.abc import Sequence

from vandtia_env.display.events import JOKER, SUITS, Event, Move
from vandtia_env.display.tabletop import Scene
from vandtia_env.engine.positions import UNSEEN
from vandtia_env.errors import OptionError, unknown

LANGUAGES = ("en", "sv")
SYMBOLS = "♣♦♥♠"
_AS_SYMBOLS = str.maketrans(SUITS, SYMBOLS)

_WORDS = {
    "You": ("You", "Du"),
    "you": ("you", "dig"),
    "joker": ("joker", "joker"),
    "a card": ("a card", "ett kort"),
    "cards": ("{number} cards", "{number} kort"),
    "a point": ("1 point", "1 poäng"),
    "points": ("{number} points", "{number} poäng"),
    "stock": ("stock", "talong"),
    "pile": ("pile", "hög"),
    "burned": ("burned", "vända"),
    "hand": ("hand", "hand"),
    "up": ("up", "öppna"),
    "down": ("down", "dolda"),
    "suit": ("suit", "färg"),
    "place": ("place {number}", "plats {number}"),
    "deal of": ("deal {number} of {deals}", "giv {number} av {deals}"),
    "moves": ("Moves: {moves}", "Drag: {moves}"),
    "how to type": (
        "Type a move or just its cards, 'hint' or 'quit'. Enter makes an only move.",
        "Skriv ett drag eller bara dess kort, 'tips' eller 'sluta'. Retur gör ett ensamt drag.",
    ),
    # Events.
    "play": ("{who} played {cards}.", "{who} lade {cards}."),
    "chance": ("{who} took a chance: {cards}.", "{who} chansade: {cards}."),
    "flip": ("{who} flipped {cards}.", "{who} vände upp {cards}."),
    "take": ("{who} picked up {count}.", "{who} tog upp {count}."),
    "burn": ("The pile burned.", "Högen vändes."),
    "table": ("{who} laid {cards} face up.", "{who} lade {cards} öppet."),
    "stack": ("{who} stacked {cards} on {target}.", "{who} lade på {cards} hos {target}."),
    "stack own": ("{who} stacked {cards}.", "{who} lade på {cards}."),
    "ready": ("{who} finished setting up.", "{who} blev klar att börja."),
    "draw": ("{who} drew {cards}.", "{who} drog {cards}."),
    "refill": ("", ""),
    "name": ("The suit is now {suit}.", "Färgen är nu {suit}."),
    "ace": ("The others drew a card each.", "De andra drog var sitt kort."),
    "pass": ("{who} passed.", "{who} passade."),
    "lappen": ("{who} said lappen!", "{who} sa lappen!"),
    "quiet": ("{who} kept quiet.", "{who} sa inte lappen."),
    "reshuffle": ("The pile was reshuffled.", "Högen blandades om."),
    "out": ("{who} went out.", "{who} gick ut."),
    "score": ("{who} got {points}.", "{who} fick {points}."),
    "deal": ("Deal {number} begins.", "Giv {number} börjar."),
    # How a game stands.
    "on turn": ("{who} to move", "{who} ska spela"),
    "your turn": ("Your turn", "Din tur"),
    "finished": ("{who} won", "{who} vann"),
    "truncated": ("Stopped at the move limit", "Avbrutet vid draggränsen"),
    "forfeited": ("Forfeited by an illegal move", "Förlorat på ett otillåtet drag"),
    # Moves that can be chosen.
    "to play": ("Play {cards}", "Lägg {cards}"),
    "to name": ("Play {cards} as {suit}", "Lägg {cards} som {suit}"),
    "to table": ("Lay {cards} face up", "Lägg {cards} öppet"),
    "to stack": ("Stack {cards} on {target}", "Lägg på {cards} hos {target}"),
    "to stack own": ("Stack {cards} on your own", "Lägg på {cards} hos dig"),
    "to chance": ("Take a chance", "Chansa"),
    "to pickup": ("Pick up", "Ta upp högen"),
    "to flip": ("Flip a card", "Vänd upp ett kort"),
    "to done": ("Done", "Klar"),
    "to keep quiet": ("Keep quiet", "Säg inget"),
    "to draw": ("Draw", "Dra"),
    "to pass": ("Pass", "Passa"),
    "to lappen": ("Lappen!", "Lappen!"),
}


class Narrator:
    """Puts one scene into words."""

    def __init__(self, scene: Scene, language: str = "en") -> None:
        self.scene = scene
        self._column = LANGUAGES.index(language)

    def word(self, key: str, **parts: object) -> str:
        return _WORDS[key][self._column].format(**parts)

    def who(self, seat: int | None, person: str = "You") -> str:
        if seat is None:
            return ""
        return self.word(person) if seat == self.scene.person else self.scene.seats[seat].name

    def count(self, number: int) -> str:
        return self.word("a card" if number == 1 else "cards", number=number)

    def points(self, number: int) -> str:
        return self.word("a point" if number == 1 else "points", number=number)

    def heading(self) -> str:
        scene = self.scene
        deal = self.word("deal of", number=scene.deal, deals=scene.deals)
        return f"{scene.title}, {deal}" if scene.deals > 1 else scene.title

    def status(self) -> str:
        """Whose turn it is, or how the game ended."""
        scene = self.scene
        if scene.turn is None:
            return self.word(scene.ending, who=", ".join(map(self.who, scene.winners)))
        key = "your turn" if scene.turn == scene.person else "on turn"
        return self.word(key, who=self.who(scene.turn))

    def remarks(self, number: int) -> list[str]:
        """What there is to say of a seat, beside its name and its cards."""
        seat = self.scene.seats[number]
        remarks = [self.word("place", number=seat.place)] if seat.place else []
        remarks += ["lappen!"] if seat.lappen and seat.hand else []
        if seat.score is not None and (self.scene.deal > 1 or self.scene.phase == "over"):
            remarks.append(self.points(seat.score))
        return remarks

    def tell(self, events: Sequence[Event]) -> str:
        return " ".join(filter(None, map(self._sentence, events)))

    def offer(self, name: str) -> str:
        """A move of the seat on turn, as it would stand on a button."""
        move, scene = Move.named(name), self.scene
        key = "name" if move.suit else move.verb
        if move.verb == "stack" and not move.steps:
            key = "stack own"
        if move.verb == "done" and scene.phase == "lappen":
            key = "keep quiet"
        return self.word(
            f"to {key}",
            cards=self._cards([move.card] * move.copies),
            suit=with_symbols(move.suit),
            target=self.who(((scene.turn or 0) + move.steps) % len(scene.seats), "you"),
        )

    def _sentence(self, event: Event) -> str:
        is_own = event.kind == "stack" and event.target == event.seat
        count = self.count(len(event.cards))
        return self.word(
            "stack own" if is_own else event.kind,
            who=self.who(event.seat),
            target=self.who(event.target, "you"),
            cards=count if UNSEEN in event.cards else self._cards(event.cards),
            count=count,
            suit=with_symbols(event.suit),
            number=event.number,
            points=self.points(event.number),
        )

    def _cards(self, cards: Sequence[str]) -> str:
        return " ".join(self.word("joker") if c == JOKER else with_symbols(c) for c in cards)


def find_language(name: str) -> str:
    language = name.strip().lower()
    if language not in LANGUAGES:
        raise OptionError(unknown("language", name, LANGUAGES))
    return language


def with_symbols(cards: str) -> str:
    """`10H` as `10♥`."""
    return cards.translate(_AS_SYMBOLS)
