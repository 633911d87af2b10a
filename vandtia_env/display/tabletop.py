"""A game as it lies on the table, kept up move by move, and what each seat sees of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from vandtia_env.display.events import DRAWS, Event, Follower, Move, in_order
from vandtia_env.display.vandatta import VandattaFollower
from vandtia_env.display.vandtia import VandtiaFollower
from vandtia_env.engine.game import Game
from vandtia_env.engine.options import Options
from vandtia_env.engine.positions import UNSEEN, Position

MAX_NAME_LETTERS = 28

_FOLLOWERS: dict[str, type[Follower]] = {"vandtia": VandtiaFollower, "vandatta": VandattaFollower}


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
    """All that there is to show of one moment. A card that the viewer has not seen is `?`."""

    title: str
    viewer: int | None
    """None for somebody who sees everything."""
    person: int | None
    """The seat that is spoken to as "you"."""
    phase: str
    turn: int | None
    """None once the game has ended."""
    ending: str
    winners: list[int]
    deal: int
    """Counted from 1."""
    deals: int
    stock: list[str]
    pile: list[str]
    suit: str
    burned: int | None
    """None in a game in which no cards burn."""
    seats: list[SeatScene]
    events: list[Event]
    """What the last move did."""


class Tabletop:
    def __init__(
        self,
        game: Game,
        options: Options,
        start: Position,
        names: Sequence[str],
        person: int | None = None,
    ) -> None:
        self.game = game
        self.person = person
        self.names = _labels(names)
        self.log: list[list[Event]] = []
        """What each move did. Moves in a private phase are told as part of the one before."""
        self._follower = _FOLLOWERS[game.name](start, options)
        self._ending = "unfinished"
        self._winners: list[int] = []

    @property
    def is_private(self) -> bool:
        """Whether only the seat on turn may know that it is being asked."""
        return self._follower.position["phase"] in self._follower.private_phases

    def follow(self, move: str, after: Position, picked: Sequence[str] = ()) -> None:
        """Take in a move by name, and the position that it led to."""
        earlier = self.log.pop() if self.is_private and self.log else []
        events = earlier + self._follower.follow(Move.named(move), after, picked)
        if events:
            self.log.append(_plays_joined(events))

    def end(self, ending: str, winners: Sequence[int]) -> None:
        self._ending, self._winners = ending, list(winners)

    def told(self, entry: list[Event], viewer: int | None) -> list[Event]:
        """An entry of the log, without the cards that `viewer` did not see."""
        return [
            event._replace(cards=(UNSEEN,) * len(event.cards))
            if event.kind in DRAWS and viewer not in (None, event.seat)
            else event
            for event in entry
        ]

    def scene(self, viewer: int | None = None) -> Scene:
        position = self._follower.position
        if viewer is not None:
            position = self.game.notation.hide(position, viewer)
        has_tableau = "down" in position["seats"][0]
        return Scene(
            title=self.game.title,
            viewer=viewer,
            person=self.person,
            phase=position["phase"],
            turn=position["turn"] if self._ending == "unfinished" else None,
            ending=self._ending,
            winners=self._winners,
            deal=position.get("deal", 0) + 1,
            deals=self._follower.options.deal_count,
            stock=position["stock"].split(),
            pile=position["pile"].split(),
            suit=position.get("suit", ""),
            burned=len(position["gone"].split()) if has_tableau else None,
            seats=[_seat(position, number, name) for number, name in enumerate(self.names)],
            events=self.told(self.log[-1], viewer) if self.log else [],
        )


def _seat(position: Position, number: int, name: str) -> SeatScene:
    seat, out = position["seats"][number], position.get("out", [])
    hand = seat["hand"].split()
    return SeatScene(
        name=name,
        hand=[UNSEEN] * hand.count(UNSEEN) + in_order([card for card in hand if card != UNSEEN]),
        up=in_order(seat.get("up", "").split()),
        down=seat.get("down", "").split(),
        score=seat.get("score"),
        lappen=seat.get("lappen", False),
        place=out.index(number) + 1 if number in out else 0,
    )


def _plays_joined(events: list[Event]) -> list[Event]:
    joined = []
    for is_play, group in groupby(events, lambda event: event.kind == "play"):
        run = list(group)
        cards = tuple(card for event in run for card in event.cards)
        joined += [run[0]._replace(cards=cards)] if is_play else run
    return joined


def _labels(names: Sequence[str]) -> list[str]:
    """Names that are safe in a terminal, short, and different. A path keeps its end."""
    plain = ["".join(c if c.isprintable() else " " for c in name).strip() for name in names]
    short = [n if len(n) <= MAX_NAME_LETTERS else "..." + n[3 - MAX_NAME_LETTERS :] for n in plain]
    return [
        name if name and short.count(name) == 1 else f"{name or 'player'} {seat}"
        for seat, name in enumerate(short)
    ]
