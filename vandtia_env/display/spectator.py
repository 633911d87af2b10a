"""Following a game move by move, to tell what each seat sees of it."""

from collections.abc import Sequence
from dataclasses import replace

from vandtia_env.display import events as shown
from vandtia_env.display.scene import Scene, SeatScene, ShownEvent
from vandtia_env.display.suits import SuitTracker
from vandtia_env.display.words import labels
from vandtia_env.engine.events import Event
from vandtia_env.engine.game import Game
from vandtia_env.engine.options import Options
from vandtia_env.engine.positions import RANKS, UNSEEN, Position, rank_of
from vandtia_env.engine.registry import built_in as NAMES
from vandtia_env.errors import OptionError


class Spectator:
    """`person` is the seat that is spoken to as "you"."""

    def __init__(
        self,
        game: Game,
        options: Options,
        start: Position,
        names: Sequence[str],
        person: int | None = None,
    ) -> None:
        if game.name not in NAMES:
            raise OptionError(f"{game.title} has no display; only {' and '.join(NAMES)} have")
        self.game, self.options, self.person = game, options, person
        self.names = labels(names, first=0 if person is None else person + 1)
        self.log = [[ShownEvent("starting ace")]] * _began_with_an_ace(start, options)
        """What each move did. The cards of a set share one entry, and a new deal has its own."""
        self._rules = options.model_dump()
        has_suits = not set(game.cards) <= set(RANKS)
        self._suits = None if has_suits else SuitTracker(start, options.deck_count)
        self._position = self._with_suits(start)
        self._counted: Position | None = None
        """How the cards lay at the end of a deal, if the last move brought a new one."""
        self._scores: list[list[int]] = []
        self._ending, self._breaks_off = "unfinished", False
        self._winners: list[int] = []

    @property
    def is_private(self) -> bool:
        """Whether only the seat on turn may know that it is being asked."""
        return bool(self._position["phase"] == "more")

    def follow(self, events: Sequence[Event], after: Position, picked: Sequence[str] = ()) -> None:
        """Take in a move's events, and the position that it led to.

        Where the move leaves open which cards were used, they are those `picked`.
        """
        move, before = self.game.move_parts[events[0].move or 0], self._position
        if self._suits:
            events = self._suits.follow(move, events, picked)
        end = next((k for k, event in enumerate(events) if event.kind == "deal"), len(events))
        entry = self.log.pop() if self.is_private and self.log else []
        entry = [*entry, *shown.of_move(move, events[:end], before["phase"], len(self.names))]
        if entry:
            self.log.append(shown.joined(entry))
        if points := {event.seat: event.number for event in events if event.kind == "score"}:
            self._scores = [*self._scores, [points.get(s, 0) for s in range(len(self.names))]]
        self._position, self._counted = self._with_suits(after), None
        if events[end:]:
            self.log.append(shown.of_deal(events[end:]))
            self._counted = _as_counted(before, move.card, events, after)

    def end(self, ending: str, winners: Sequence[int]) -> None:
        self._ending, self._winners = ending, list(winners)

    def break_off(self) -> None:
        """Note that nothing more is known of the game."""
        self._breaks_off = self._ending == "unfinished"

    def told(self, entry: list[ShownEvent], viewer: int | None) -> list[ShownEvent]:
        """An entry of the log, without the cards that `viewer` did not see."""
        return [
            event._replace(cards=(UNSEEN,) * len(event.cards))
            if event.kind in shown.DRAWS and viewer not in (None, event.seat)
            else event
            for event in entry
        ]

    def scene(self, viewer: int | None = None) -> Scene:
        return self._scene(self._position, self.log[-1] if self.log else [], viewer)

    def showdown(self, viewer: int | None = None) -> Scene | None:
        """The end of a deal, with the hands open, if the last move brought a new one."""
        if self._counted is None:
            return None
        scene = self._scene(self._counted, self.log[-2], viewer)
        return replace(scene, turn=None, ending="unfinished", winners=[], breaks_off=False)

    def _with_suits(self, position: Position) -> Position:
        return self._suits.with_suits(position) if self._suits else position

    def _scene(self, whole: Position, entry: list[ShownEvent], viewer: int | None) -> Scene:
        position = whole if viewer is None else self.game.notation.hide(whole, viewer)
        has_ended = whole["phase"] in ("over", "showdown")
        if has_ended and not self._suits:
            position = position | {"seats": whole["seats"]}  # The hands are counted openly.
        pile, glass = position["pile"].split(), self._rules.get("glass_card")
        return Scene(
            game=self.game.id,
            title=self.game.title,
            rules=self._rules,
            viewer=viewer,
            person=self.person,
            phase=position["phase"],
            turn=position["turn"] if self._ending == "unfinished" else None,
            ending=self._ending,
            breaks_off=self._breaks_off,
            winners=self._winners,
            deal=position.get("deal", 0) + 1,
            deals=self.options.deal_count,
            scores=self._scores,
            stock=position["stock"].split(),
            pile=pile,
            to_beat=next((card for card in reversed(pile) if rank_of(card) != glass), ""),
            suit=position.get("suit", ""),
            reversed=position.get("reversed", False) and not has_ended,
            owed=0 if has_ended else position.get("owed", 0),
            burned=len(position["gone"].split()) if self._suits else None,
            seats=[self._seat(position, number) for number in range(len(self.names))],
            events=self.told(entry, viewer),
        )

    def _seat(self, position: Position, number: int) -> SeatScene:
        seat, out = position["seats"][number], position.get("out", [])
        is_last = position["phase"] == "over" and self._rules.get("play_to_last")
        return SeatScene(
            name=self.names[number],
            hand=_in_order(seat["hand"]),
            up=_in_order(seat.get("up", "")),
            down=seat.get("down", "").split(),
            score=seat.get("score"),
            lappen=seat.get("lappen", False),
            place=out.index(number) + 1 if number in out else len(out) + 1 if is_last else 0,
        )


def _began_with_an_ace(start: Position, options: Options) -> bool:
    """The first deal comes before any event."""
    size, pile = options.settings().get("hand_size"), start["pile"].split()
    hands = {len(seat["hand"].split()) - 1 for seat in start["seats"]}
    return hands == {size} and list(map(rank_of, pile)) == ["A"]


def _as_counted(before: Position, last: str, events: Sequence[Event], after: Position) -> Position:
    hands = {event.seat: " ".join(event.cards) for event in events if event.kind == "score"}
    seats = [{"hand": hands.get(n, ""), "score": s["score"]} for n, s in enumerate(after["seats"])]
    pile = f"{before['pile']} {last}"
    return before | {"phase": "showdown", "pile": pile, "suit": "", "seats": seats}


def _in_order(cards: str) -> list[str]:
    """As a player would hold them: by rank, then by suit."""
    return sorted(cards.split(), key=lambda card: ((UNSEEN, *RANKS).index(rank_of(card)), card))
