"""Following a game of Vändtia, whose cards get suits here, for display alone."""

import random
from collections.abc import Sequence

from vandtia_env.display.events import Follower, Move
from vandtia_env.display.scene import ShownEvent
from vandtia_env.engine.options import Options
from vandtia_env.engine.positions import Position
from vandtia_env.games.shared.notation import JOKER, SUITS, rank_of

_TABLE_ZONES = ("pile", "stock", "gone")
_SEAT_ZONES = ("hand", "up", "down")


class VandtiaFollower(Follower):
    """Deals out suits once, at random so that they betray no hidden card, then moves the cards."""

    def __init__(self, start: Position, options: Options) -> None:
        rng, suits = random.Random(repr(start)), SUITS * options.deck_count
        supply: dict[str, list[str]] = {}

        def suited(ranks: str) -> list[str]:
            cards = []
            for rank in ranks.split():
                if rank not in supply:
                    supply[rank] = rng.sample(suits, len(suits))
                cards.append(rank if rank == JOKER else rank + supply[rank].pop())
            return cards

        self._table = {zone: suited(start[zone]) for zone in _TABLE_ZONES}
        self._seats = [{zone: suited(s[zone]) for zone in _SEAT_ZONES} for s in start["seats"]]
        for zones, seat in zip(self._seats, start["seats"], strict=True):
            hand = zones["hand"].copy()
            zones["known"] = [_take(hand, rank) for rank in seat["known"].split()]
        super().__init__(self._with_suits(start), options)

    def follow(self, move: Move, after: Position, picked: Sequence[str]) -> list[ShownEvent]:
        seat = self.position["turn"]
        events = self._lay(seat, move, list(picked))
        events += self._clear_pile(seat, after)
        stock = self._table["stock"]
        if drawn := [stock.pop(0) for _ in range(len(stock) - len(after["stock"].split()))]:
            self._seats[seat]["hand"] += drawn
            events.append(ShownEvent("refill", seat, tuple(drawn)))
        if after["out"] != self.position["out"]:
            events.append(ShownEvent("out", seat))
        self.position = self._with_suits(after)
        return events

    def _lay(self, seat: int, move: Move, picked: list[str]) -> list[ShownEvent]:
        """Move the cards that the player puts down or turns over."""
        own, target = self._seats[seat], (seat + move.steps) % len(self._seats)
        if move.verb in ("pickup", "done"):
            return [ShownEvent("ready", seat)] if move.verb == "done" else []
        if move.card:
            cards = [self._give_up(own, move.card, picked) for _ in range(move.copies)]
        else:
            cards = [(own["down"] if move.verb == "flip" else self._table["stock"]).pop(0)]
        if move.verb in ("table", "stack"):
            self._seats[target]["up"] += cards
            return [ShownEvent(move.verb, seat, tuple(cards), target)]
        self._table["pile"] += cards
        return [ShownEvent(move.verb, seat, tuple(cards))]

    def _give_up(self, own: dict[str, list[str]], rank: str, picked: list[str]) -> str:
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

    def _clear_pile(self, seat: int, after: Position) -> list[ShownEvent]:
        if after["pile"] or self.position["phase"] != "play":
            return []
        cards, self._table["pile"] = self._table["pile"], []
        if len(after["gone"].split()) > len(self._table["gone"]):
            self._table["gone"] += cards
            return [ShownEvent("burn", seat, tuple(cards))]
        self._seats[seat]["hand"] += cards
        self._seats[seat]["known"] += cards
        return [ShownEvent("take", seat, tuple(cards)) if cards else ShownEvent("pass", seat)]

    def _with_suits(self, position: Position) -> Position:
        def written(zones: dict[str, list[str]]) -> dict[str, str]:
            return {zone: " ".join(cards) for zone, cards in zones.items()}

        return position | written(self._table) | {"seats": list(map(written, self._seats))}


def _take(cards: list[str], rank: str) -> str:
    return cards.pop([rank_of(card) for card in cards].index(rank))
