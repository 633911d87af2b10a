"""Vändtia as people see it, with suits that its state lacks. Its words are in words.toml."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from vandtia_env.engine.contract import Move
from vandtia_env.engine.events import CARDS_PRIVATE, Event
from vandtia_env.engine.game import Game
from vandtia_env.engine.positions import JOKER, SUITS, UNSEEN, Position, rank_of
from vandtia_env.engine.presenter import Offer, Scene, ShownEvent
from vandtia_env.games.shared import presenter as shared

from .cards import zone_of
from .options import VandtiaOptions
from .rules import BARRED

_PLACES = {"chance": "stock", "pickup": "pile", "flip": "down"}
_MIDDLE_ZONES = ("pile", "stock", "gone")
_SEAT_ZONES = ("hand", "up", "down")

_Zones = dict[str, list[str]]


class VandtiaPresenter(shared.PilePresenter):
    words = shared.WORDS, Path(__file__).with_name("words.toml")
    emblem = "10H"
    flights = shared.FLIGHTS | {
        "flip": ("seat", "pile"),
        "chance": ("stock", "pile"),
        "take": ("pile", "seat"),
        "burn": ("pile", "burned"),
        "stack": ("seat", "target"),
        "stack own": ("seat", "target"),
    }
    spellings = {
        r"^(TAKE A CHANCE|CHANSA)$": "CHANCE",
        r"^(PICK UP|TA UPP|PLOCKA UPP)( THE PILE| HOGEN)?": "PICKUP",
        r"^PICKUP (AND|MED|OCH) ": "PICKUP WITH ",
        r"^(FLIP A CARD|VAND( UPP)?( ETT KORT)?)$": "FLIP",
        r"^(?:LAY|LAGG) (.+) (?:FACE UP|OPPET)$": r"TABLE \1",
        r"^LAGG PA ": "STACK ",
        r" (HOS|PA) ": " ON ",
        r" ON (YOUR OWN|MY OWN|DIG|MIG)$": " ON +0",
    } | shared.SPELLINGS
    verbs = "chansa", "ta upp", "vänd upp", "klar"

    def __init__(self, game: Game, options: VandtiaOptions, start: Position) -> None:
        self._suits = _SuitTracker(start, options.deck_count)
        super().__init__(game, options, self._suits.with_suits(start))

    def follow(self, events: Sequence[Event], after: Position, picked: Sequence[str]) -> None:
        move = self.game.move_parts[events[0].move or 0]
        self.add_entry(self._shown(move, *self._suits.follow(move, events, picked)))
        self.position = self._suits.with_suits(after)

    def _shown(self, move: Move, made: Event, *effects: Event) -> Iterator[ShownEvent]:
        if move.card:
            kind = {"pickup": "take up", "stack": "stack" if move.steps else "stack own"}
            target = (made.seat + move.steps) % self.options.players
            yield ShownEvent(kind.get(move.verb, move.verb), made.seat, made.cards, target)
        elif move.verb == "done":
            yield ShownEvent("ready", made.seat)
        elif not any(event.cards for event in effects):
            yield ShownEvent("pass", made.seat)
        for event in effects:
            shown = ShownEvent(event.kind, event.seat, event.cards)
            if event.kind == "draw":
                yield shown._replace(kind="refill", audience=CARDS_PRIVATE, told_to="nobody")
            elif event.kind == "show":
                yield shown._replace(kind=move.verb)
            elif event.cards or event.kind != "take":
                yield shown

    def scene(self, bare: Scene) -> Scene:
        view, glass = self.seen(self.position, bare.viewer), bare.rules.get("glass_card") or ""
        scene = shared.laid_out(bare, view)
        to_beat = next((card for card in reversed(scene.pile) if rank_of(card) != glass), "")
        signs = ["glass" if to_beat else "glass only"] * (to_beat != scene.to_beat)
        signs += ["low"] * (rank_of(to_beat) == bare.rules.get("low_card"))
        places = {number: place for place, number in enumerate(view["out"], 1)}
        last = len(places) + 1 if scene.phase == "over" and self.options.play_to_last else 0
        seats = [
            replace(
                seat, up=shared.in_order(s["up"]), down=s["down"].split(), place=places.get(n, last)
            )
            for n, (seat, s) in enumerate(zip(scene.seats, view["seats"], strict=True))
        ]
        burned, signs = len(view["gone"].split()), scene.signs + signs
        return replace(
            scene,
            variant=self.options.variant,
            losers=[number for number in range(len(seats)) if last and number not in places],
            to_beat=to_beat,
            glass=glass,
            burned=burned,
            signs=signs,
            seats=seats,
        )

    @classmethod
    def outcome(cls, scene: Scene) -> str:
        if not 0 < len(scene.losers) < len(scene.seats):
            return super().outcome(scene)
        if scene.rules.get("reward") != "loser":
            return "first and last"
        return "lost together" if len(scene.losers) > 1 else scene.variant or "lost"

    @classmethod
    def offer(cls, scene: Scene, move: str) -> Offer:
        offer, steps = super().offer(scene, move), shared.parts_of(scene, move).steps
        if offer.label == "stack":
            target = ((scene.turn or 0) + steps) % len(scene.seats)
            return offer._replace(label="stack" if steps else "stack own", target=target)
        if offer.label == "pickup" and offer.card:
            return Offer("pickup with", offer.card, place="pile")
        return offer._replace(place=_PLACES.get(move, ""))

    @classmethod
    def why_not(cls, scene: Scene, card: str) -> str:
        seat = scene.seats[scene.turn or 0]
        if card == UNSEEN:
            return "down last"
        if seat.hand and card not in seat.hand:
            return "hand first"
        if scene.phase == "stack":
            return "no match" if scene.stock else "no stock"
        is_last = len(seat.hand + seat.up + seat.down) == 1
        if is_last and scene.rules["no_special_finish"] and zone_of([rank_of(card)]) & BARRED:
            return "barred last"
        reason = "too high" if "low" in scene.signs else "too low"
        return f"{reason} under glass" if "glass" in scene.signs else reason

    @classmethod
    def advice(cls, scene: Scene, has_card_to_play: bool) -> str:
        return scene.phase if has_card_to_play else "no stack" * (scene.phase == "stack")


class _SuitTracker:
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
