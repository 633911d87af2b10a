"""A game as it lies on the table, kept up move by move, and what each seat sees of it."""

from collections.abc import Sequence
from itertools import groupby

from vandtia_env.display.events import DRAWS, Follower, Move, in_order
from vandtia_env.display.names import labels
from vandtia_env.display.scene import Scene, SeatScene, ShownEvent
from vandtia_env.display.vandatta import VandattaFollower
from vandtia_env.display.vandtia import VandtiaFollower
from vandtia_env.engine.game import Game
from vandtia_env.engine.options import Options
from vandtia_env.engine.positions import UNSEEN, Position
from vandtia_env.games.shared.notation import rank_of

_FOLLOWERS: dict[str, type[Follower]] = {"vandtia": VandtiaFollower, "vandatta": VandattaFollower}


class Spectator:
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
        self.names = labels(names, first=0 if person is None else person + 1)
        self._rules = options.model_dump()
        self._breaks_off = False
        self.log: list[list[ShownEvent]] = []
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

    def break_off(self) -> None:
        """Note that nothing more is known of the game."""
        self._breaks_off = self._ending == "unfinished"

    def showdown(self, viewer: int | None = None) -> Scene | None:
        return None

    def told(self, entry: list[ShownEvent], viewer: int | None) -> list[ShownEvent]:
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
        pile, glass = position["pile"].split(), self._rules.get("glass_card")
        return Scene(
            rules=self._rules,
            breaks_off=self._breaks_off,
            scores=[],
            to_beat=next((card for card in reversed(pile) if rank_of(card) != glass), ""),
            reversed=position.get("reversed", False),
            owed=position.get("owed", 0),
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
            pile=pile,
            suit=position.get("suit", ""),
            burned=len(position["gone"].split()) if has_tableau else None,
            seats=[self._seat(position, number) for number in range(len(self.names))],
            events=self.told(self.log[-1], viewer) if self.log else [],
        )

    def _seat(self, position: Position, number: int) -> SeatScene:
        seat, out = position["seats"][number], position.get("out", [])
        hand = seat["hand"].split()
        seen = in_order([card for card in hand if card != UNSEEN])
        is_last = position["phase"] == "over" and self._rules.get("play_to_last")
        return SeatScene(
            name=self.names[number],
            hand=[UNSEEN] * hand.count(UNSEEN) + seen,
            up=in_order(seat.get("up", "").split()),
            down=seat.get("down", "").split(),
            score=seat.get("score"),
            lappen=seat.get("lappen", False),
            place=out.index(number) + 1 if number in out else len(out) + 1 if is_last else 0,
        )


def _plays_joined(events: list[ShownEvent]) -> list[ShownEvent]:
    joined = []
    for is_play, group in groupby(events, lambda event: event.kind == "play"):
        run = list(group)
        cards = tuple(card for event in run for card in event.cards)
        joined += [run[0]._replace(cards=cards)] if is_play else run
    return joined
