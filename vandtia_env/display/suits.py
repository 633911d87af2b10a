"""Suits for the cards of Vändtia, whose state has none. They are for display alone."""

import random
from collections.abc import Sequence

from vandtia_env.engine.contract import Move
from vandtia_env.engine.events import Event
from vandtia_env.engine.positions import JOKER, SUITS, Position, rank_of

_MIDDLE_ZONES = ("pile", "stock", "gone")
_SEAT_ZONES = ("hand", "up", "down")

_Zones = dict[str, list[str]]


class SuitTracker:
    """Deals out suits once, at random so that they betray no hidden card, then moves the cards."""

    def __init__(self, start: Position, decks: int) -> None:
        rng, suits = random.Random(repr(start)), SUITS * decks
        supply: dict[str, list[str]] = {}

        def suited(ranks: str) -> list[str]:
            cards = []
            for rank in ranks.split():
                if rank not in supply:
                    supply[rank] = rng.sample(suits, len(suits))
                cards.append(rank if rank == JOKER else rank + supply[rank].pop())
            return cards

        self._middle = {zone: suited(start[zone]) for zone in _MIDDLE_ZONES}
        self._seats = [{zone: suited(s[zone]) for zone in _SEAT_ZONES} for s in start["seats"]]
        for zones, seat in zip(self._seats, start["seats"], strict=True):
            hand = zones["hand"].copy()
            zones["known"] = [_take(hand, rank) for rank in seat["known"].split()]

    def follow(self, move: Move, events: Sequence[Event], picked: Sequence[str]) -> list[Event]:
        """A move's events, with the very cards. Where several would do, those `picked`."""
        return [event._replace(cards=self._moved(move, event, list(picked))) for event in events]

    def with_suits(self, position: Position) -> Position:
        def written(zones: _Zones) -> dict[str, str]:
            return {zone: " ".join(cards) for zone, cards in zones.items()}

        return position | written(self._middle) | {"seats": list(map(written, self._seats))}

    def _moved(self, move: Move, event: Event, picked: list[str]) -> tuple[str, ...]:
        own, middle = self._seats[event.seat], self._middle
        cards, targets = [], [middle["pile"]]
        if event.kind == "move" and move.card:
            cards = [_give_up(own, move.card, picked) for _ in range(move.copies)]
            if move.verb in ("table", "stack"):
                targets = [self._seats[(event.seat + move.steps) % len(self._seats)]["up"]]
        elif event.kind == "show":
            cards = [(own["down"] if move.verb == "flip" else middle["stock"]).pop(0)]
        elif event.kind == "draw":
            cards, targets = [middle["stock"].pop(0)], [own["hand"]]
        elif event.kind in ("take", "burn"):
            cards, middle["pile"] = middle["pile"], []
            targets = [own["hand"], own["known"]] if event.kind == "take" else [middle["gone"]]
        for zone in targets:
            zone += cards
        return tuple(cards)


def _give_up(own: _Zones, rank: str, picked: list[str]) -> str:
    """Take a card of `rank` from a player: one that was picked, or else a known one."""
    source, known = own["hand"] or own["up"], own["known"]
    card = next(c for c in picked + known + source if rank_of(c) == rank and c in source)
    source.remove(card)
    if card in picked:
        picked.remove(card)
    if card in known:
        known.remove(card)
    elif rank in map(rank_of, known):
        _take(known, rank)
    return card


def _take(cards: list[str], rank: str) -> str:
    return cards.pop([rank_of(card) for card in cards].index(rank))
