"""Vändåtta as people see it. Its words are in words.toml."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from vandtia_env.engine.contract import Move
from vandtia_env.engine.events import CARDS_PRIVATE, Event
from vandtia_env.engine.game import Game
from vandtia_env.engine.positions import Position, rank_of
from vandtia_env.engine.presenter import Offer, Scene, SeatScene, ShownEvent
from vandtia_env.games.shared import presenter as shared

from .options import VandattaOptions

_STARTING_ACE = ShownEvent("starting ace")
_HOARDERS, _A_HOARD = ("champion", "search"), 12


class VandattaPresenter(shared.PilePresenter):
    words = shared.WORDS, Path(__file__).with_name("words.toml")
    emblem = "8S"
    flights = shared.FLIGHTS
    spellings = shared.SPELLINGS | {
        r"^(KEEP QUIET|SAG INGET)(:? DRAW? 3)?$": "DONE",
        r"^(DRAW|DRA)( (A|ETT|\d+) (CARDS?|KORT))?$": "DRAW",
        r"^PASSA$": "PASS",
        r" SOM ": " AS ",
    }
    verbs = "klar", "dra", "passa"

    def __init__(self, game: Game, options: VandattaOptions, start: Position) -> None:
        super().__init__(game, options, start)
        self._scores: list[list[int]] = []
        self._counted: Position | None = None
        """How the cards lay at the end of a deal, if the last move brought a new one."""
        drawn = {len(s["hand"].split()) - options.settings()["hand_size"] for s in start["seats"]}
        if drawn == {1} and rank_of(start["pile"]) == "A":  # The first deal brings no events.
            self.log.append([_STARTING_ACE])

    @property
    def is_private(self) -> bool:
        return bool(self.position["phase"] == "more")

    def follow(self, events: Sequence[Event], after: Position, picked: Sequence[str]) -> None:
        """The cards of a set share one entry, and a new deal has its own."""
        move, before = self.game.move_parts[events[0].move or 0], self.position
        end = next((k for k, event in enumerate(events) if event.kind == "deal"), len(events))
        begun = self.log.pop() if self.is_private and self.log else []
        self.add_entry([*begun, *self._shown(move, events[0].seat, events[1:end])])
        scored = {event.seat: event for event in events if event.kind == "score"}
        counts = [scored.get(seat, Event("score", seat)) for seat in range(self.options.players)]
        if scored:
            self._scores = [*self._scores, [count.number for count in counts]]
        self.position, self._counted = after, None
        if dealing := events[end:]:
            aces = [_STARTING_ACE] * any(event.kind == "draw" for event in dealing)
            self.log.append([ShownEvent("deal", number=dealing[0].number + 1), *aces])
            seats = [
                {"hand": " ".join(count.cards), "score": seat["score"], "lappen": False}
                for count, seat in zip(counts, after["seats"], strict=True)
            ]
            pile = f"{before['pile']} {move.card}"
            self._counted = before | {"phase": "showdown", "pile": pile, "suit": "", "seats": seats}

    def _shown(self, move: Move, seat: int, effects: Sequence[Event]) -> Iterator[ShownEvent]:
        if move.verb == "play":
            yield ShownEvent("play", seat, (move.card,))
        elif move.verb == "done" and not self.is_private:
            yield ShownEvent("quiet", seat)
        elif move.verb in ("pass", "draw") and not any(event.cards for event in effects):
            yield ShownEvent("pass", seat)
        if move.suit:
            yield ShownEvent("name", seat, suit=move.suit)
        others = {event.seat for event in effects if event.kind == "draw"} - {seat}
        is_ace = rank_of(move.card) == "A" and len(others) == self.options.players - 1
        if is_ace:
            yield ShownEvent("ace", seat)
        for event in effects:
            shown = ShownEvent(event.kind, event.seat, event.cards, number=event.number)
            if event.kind == "draw":
                shown = shown._replace(audience=CARDS_PRIVATE)
                shown = shown._replace(kind="refill", told_to="its seat") if is_ace else shown
            yield shown

    def scene(self, bare: Scene) -> Scene:
        return self._scene(bare, self.position)

    def showdown(self, bare: Scene) -> Scene | None:
        return self._scene(bare, self._counted) if self._counted else None

    def _scene(self, bare: Scene, whole: Position) -> Scene:
        view, is_counted = self.seen(whole, bare.viewer), whole["phase"] in ("over", "showdown")
        scene = shared.laid_out(bare, view | {"seats": whole["seats"]} if is_counted else view)
        owed = 0 if is_counted else view.get("owed", 0)
        has_played = view["phase"] != "play"  # The turn is about to pass, and the debt with it.
        debtor = (whole["turn"] + has_played * (-1 if scene.reversed else 1)) % len(scene.seats)
        return replace(
            scene,
            goes_on=view["phase"] == "more",
            deal=view["deal"] + 1,
            deals=self.options.deals,
            scores=self._scores,
            suit=view.get("suit", ""),
            owed=owed,
            debtor=debtor if owed else None,
            signs=scene.signs + ["owed"] * bool(owed),
            seats=list(map(self._seat, scene.seats, whole["seats"])),
        )

    def _seat(self, seat: SeatScene, written: Position) -> SeatScene:
        call = "lappen!" if written["lappen"] and written["hand"] else ""
        manner = self.manner_of(seat.name, self.options) if len(seat.hand) > _A_HOARD else ""
        return replace(seat, score=written["score"], call=call, manner=manner)

    @classmethod
    def outcome(cls, scene: Scene) -> str:
        return super().outcome(scene) + " match" * (scene.deals > 1)

    @classmethod
    def manner_of(cls, agent: str, options: VandattaOptions) -> str:
        pays = options.players <= 3 and options.settings()["free_draw"]
        return "hoards" if pays and agent.partition(":")[0] in _HOARDERS else ""

    @classmethod
    def offer(cls, scene: Scene, move: str) -> Offer:
        if move == "draw":
            return Offer("draw owed" if scene.owed else "draw", place="stock", repeats=True)
        if move == "done" and scene.phase == "lappen":
            return Offer("keep quiet")
        offer = super().offer(scene, move)._replace(is_usual=move == "lappen")
        return offer._replace(label="name") if offer.suit else offer

    @classmethod
    def why_not(cls, scene: Scene, card: str) -> str:
        if scene.phase != "play":
            return f"in {scene.phase}"
        if scene.owed:
            return "cards owed"
        if len(scene.seats[scene.turn or 0].hand) == 1 and rank_of(card) in ("8", "A"):
            return "special last"
        if scene.suit:
            return "named suit or eight" if scene.rules.get("eight_on_eight") else "named suit"
        return "no fit"

    @classmethod
    def advice(cls, scene: Scene, has_card_to_play: bool) -> str:
        if scene.owed and scene.phase == "play":
            return "answer" if has_card_to_play else "owed"
        return scene.phase if has_card_to_play or scene.phase == "lappen" else ""
