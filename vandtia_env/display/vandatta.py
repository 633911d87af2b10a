"""Following a game of Vändåtta."""

from collections import Counter
from collections.abc import Iterator, Sequence

from vandtia_env.display.events import Follower, Move
from vandtia_env.display.scene import ShownEvent
from vandtia_env.engine.positions import Position
from vandtia_env.games.shared.notation import rank_of


class VandattaFollower(Follower):
    private_phases = ("more",)

    def follow(self, move: Move, after: Position, picked: Sequence[str]) -> list[ShownEvent]:
        before, self.position = self.position, after
        seat, events = before["turn"], []
        if move.card:
            events.append(ShownEvent("play", seat, (move.card,)))
        if move.suit:
            events.append(ShownEvent("name", seat, suit=move.suit))
        if move.verb == "pass":
            events.append(ShownEvent("pass", seat))
        if move.verb == "done" and before["phase"] == "lappen":
            events.append(ShownEvent("quiet", seat))
        if after["phase"] == "over" or after["deal"] != before["deal"]:
            return events + list(_scoring(before, after))
        events += _drawing(before, move, after)
        if after["seats"][seat]["lappen"] and not before["seats"][seat]["lappen"]:
            events.append(ShownEvent("lappen", seat))
        return events


def _drawing(before: Position, move: Move, after: Position) -> Iterator[ShownEvent]:
    if len(after["pile"].split()) < len(before["pile"].split()) + bool(move.card):
        yield ShownEvent("reshuffle")
    is_ace = rank_of(move.card) == "A"
    draws = [
        ShownEvent("refill" if is_ace else "draw", seat, tuple(cards.elements()))
        for seat, (old, new) in enumerate(zip(before["seats"], after["seats"], strict=True))
        if (cards := Counter(new["hand"].split()) - Counter(old["hand"].split()))
    ]
    if is_ace and draws:
        yield ShownEvent("ace", before["turn"])
    yield from draws


def _scoring(before: Position, after: Position) -> Iterator[ShownEvent]:
    yield ShownEvent("out", before["turn"])
    for seat, (old, new) in enumerate(zip(before["seats"], after["seats"], strict=True)):
        if points := new["score"] - old["score"]:
            yield ShownEvent("score", seat, number=points)
    if after["phase"] != "over":
        yield ShownEvent("deal", number=after["deal"] + 1)
