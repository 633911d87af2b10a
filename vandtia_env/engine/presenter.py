"""How a game looks to people: its scenes, and the presenter that makes them.

`Presenter` itself suits any game. A game with a look of its own has a subclass.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from vandtia_env.engine.events import PUBLIC, Event
from vandtia_env.engine.positions import Position

if TYPE_CHECKING:
    from vandtia_env.engine.game import Game


class ShownEvent(NamedTuple):
    """An event as it is told and animated."""

    kind: str
    """The key of its sentence, whose parts are the next five."""
    seat: int | None = None
    cards: tuple[str, ...] = ()
    target: int | None = None
    suit: str = ""
    number: int | None = None
    name: str = ""
    """What the engine calls it, in a game without words."""
    audience: int = PUBLIC
    told_to: Literal["all", "its seat", "nobody"] = "all"
    """Of those who see it. Cards that come unasked are hardly worth a sentence."""


@dataclass(frozen=True)
class SeatScene:
    name: str
    hand: list[str] = field(default_factory=list)
    up: list[str] = field(default_factory=list)
    down: list[str] = field(default_factory=list)
    score: int | None = None
    """None in a game without scores."""
    call: str = ""
    """What it has called out, if that still holds."""
    place: int = 0
    """1 for the first seat out, and 0 for one that is still in."""
    manner: str = ""
    """The presenter's `manner_of` its agent, while that shows."""


@dataclass(frozen=True)
class Scene:
    """One moment as one viewer sees it, with `?` for an unseen card. Text, pictures and the page
    are made from this. A presenter is given the fields up to `events`, and fills in the rest."""

    game: "Game"
    rules: dict[str, Any]
    viewer: int | None
    """None for somebody who sees everything."""
    person: int | None
    """The seat that is spoken to as "you"."""
    turn: int | None
    """None once the game or the deal has ended."""
    ending: str
    breaks_off: bool
    """Whether a record ends here, though its game has not."""
    winners: list[int]
    seats: list[SeatScene]
    events: list[ShownEvent]
    """What the last move did."""
    view: str = ""
    """Text that is shown in place of cards."""
    variant: str = ""
    losers: list[int] = field(default_factory=list)
    """Those who came last, in a game that is played until it is known."""
    phase: str = ""
    """The position's: `over` at the end, and `showdown` between two deals."""
    goes_on: bool = False
    """Whether the last move is part of a larger one, so that the next repeats its events."""
    deal: int = 1
    deals: int = 1
    scores: list[list[int]] = field(default_factory=list)
    """Each seat's points in each deal that has ended since the start."""
    stock: list[str] = field(default_factory=list)
    pile: list[str] = field(default_factory=list)
    burned: int = 0
    to_beat: str = ""
    """The card that the next must fit on: the top one, or the one seen through glass."""
    glass: str = ""
    """The rank that is seen through."""
    suit: str = ""
    reversed: bool = False
    owed: int = 0
    debtor: int | None = None
    """Who must draw the cards that are owed, or pass them on."""
    signs: list[str] = field(default_factory=list)
    """What the next player must mind, as the keys that follow `sign` in the words."""

    @property
    def is_counted(self) -> bool:
        return self.phase in ("over", "showdown")


class Offer(NamedTuple):
    """A move as it is offered to the seat on turn."""

    label: str
    """The key that follows `to` in the words."""
    card: str = ""
    copies: int = 1
    suit: str = ""
    target: int | None = None
    held: Sequence[str] = ()
    """The seat's cards that make the move when they are clicked."""
    place: str = ""
    """Or what else does: `stock`, `pile` or `down`."""
    repeats: bool = False
    """Whether quick clicks make it several times."""
    is_usual: bool = False


class Presenter:
    """Follows one game. This one shows the view as text, and offers each move by its name."""

    words: tuple[Path, ...] = ()
    """Files that add to display/words.toml, which explains them. They hold the rules sheet too."""
    emblem = "?"
    """The card that stands for the game."""
    flights: Mapping[str, tuple[str, str]] = {}
    """By an event's kind, from where its cards fly and to where: a heap, `seat` or `target`."""
    spellings: Mapping[str, str] = {}
    """Patterns of what people type for moves, in capitals without accents, with what each means.
    Each applies to what the ones before it have left."""
    verbs: tuple[str, ...] = ()
    """Those of them to suggest to somebody who has mistyped."""

    def __init__(self, game: "Game", options: Any, start: Position) -> None:
        self.game, self.options, self.position = game, options, start
        self.log: list[list[ShownEvent]] = []
        """What each move did, with every card named."""

    @property
    def is_private(self) -> bool:
        """Whether only the seat on turn may know that it is being asked."""
        return False

    def follow(self, events: Sequence[Event], after: Position, picked: Sequence[str]) -> None:
        """Take in a move's events, and the position that it led to.

        Where the move leaves open which cards were used, they are those `picked`.
        """
        numbered = {kind.name for kind in self.game.events if kind.number}
        made, *effects = events
        move = self.game.moves[made.move or 0]
        entry = [ShownEvent("chose", made.seat, name=move, audience=made.audience)]
        for kind, seat, _, cards, number, audience in effects:
            shown = ShownEvent("event", seat, cards, name=kind, audience=audience)
            entry.append(shown._replace(number=number) if kind in numbered else shown)
        self.log.append(entry)
        self.position = after

    def scene(self, bare: Scene) -> Scene:
        view = self.seen(self.position, bare.viewer)
        lines = (f"{key}: {json.dumps(part, ensure_ascii=False)}" for key, part in view.items())
        return replace(bare, view="\n".join(lines))

    def showdown(self, bare: Scene) -> Scene | None:
        """The end of a deal, if the last move brought a new one, which has its own entry."""
        return None

    def seen(self, position: Position, viewer: int | None) -> Position:
        return position if viewer is None else self.game.notation.hide(position, viewer)

    @classmethod
    def outcome(cls, scene: Scene) -> str:
        """The key of the sentence for a game that has finished."""
        return {0: "no winner", 1: "won"}.get(len(scene.winners), "shared")

    @classmethod
    def manner_of(cls, agent: str, options: Any) -> str:
        """A key of `manners` in the page's words, for an agent whose play may look like a fault."""
        return ""

    @classmethod
    def offer(cls, scene: Scene, move: str) -> Offer:
        return Offer("choose")

    @classmethod
    def why_not(cls, scene: Scene, card: str) -> str:
        """The key of a reason for a card of the seat on turn that no legal move uses."""
        return ""

    @classmethod
    def advice(cls, scene: Scene, has_card_to_play: bool) -> str:
        """What the seat on turn can do, as the key that follows `advice` in the words."""
        return ""
