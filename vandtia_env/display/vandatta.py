"""Following a game of Vändåtta."""

from collections import Counter
from collections.abc import Iterator, Sequence

from vandtia_env.display.events import Event, Follower, Move, rank_of
from vandtia_env.engine.positions import Position


class VandattaFollower(Follower):
    private_phases = ("more",)

    def follow(self, move: Move, after: Position, picked: Sequence[str]) -> list[Event]:
        before, self.position = self.position, after
        seat, events = before["turn"], []
        if move.card:
            events.append(Event("play", seat, (move.card,)))
        if move.suit:
            events.append(Event("name", seat, suit=move.suit))
        if move.verb == "pass":
            events.append(Event("pass", seat))
        if move.verb == "done" and before["phase"] == "lappen":
            events.append(Event("quiet", seat))
        if after["phase"] == "over" or after["deal"] != before["deal"]:
            return events + list(_scoring(before, after))
        events += _drawing(before, move, after)
        if after["seats"][seat]["lappen"] and not before["seats"][seat]["lappen"]:
            events.append(Event("lappen", seat))
        return events


def _drawing(before: Position, move: Move, after: Position) -> Iterator[Event]:
    if len(after["pile"].split()) < len(before["pile"].split()) + bool(move.card):
        yield Event("reshuffle")
    is_ace = rank_of(move.card) == "A"
    draws = [
        Event("refill" if is_ace else "draw", seat, tuple(cards.elements()))
        for seat, (old, new) in enumerate(zip(before["seats"], after["seats"], strict=True))
        if (cards := Counter(new["hand"].split()) - Counter(old["hand"].split()))
    ]
    if is_ace and draws:
        yield Event("ace", before["turn"])
    yield from draws


def _scoring(before: Position, after: Position) -> Iterator[Event]:
    yield Event("out", before["turn"])
    for seat, (old, new) in enumerate(zip(before["seats"], after["seats"], strict=True)):
        if points := new["score"] - old["score"]:
            yield Event("score", seat, number=points)
    if after["phase"] != "over":
        yield Event("deal", number=after["deal"] + 1)
