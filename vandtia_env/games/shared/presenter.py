"""What the presenters of games with a stock, a pile and hands share."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from vandtia_env.engine.contract import Move
from vandtia_env.engine.positions import RANKS, UNSEEN, Position, rank_of
from vandtia_env.engine.presenter import Offer, Presenter, Scene, ShownEvent

WORDS = Path(__file__).with_name("words.toml")
FLIGHTS = {"play": ("seat", "pile"), "draw": ("stock", "seat"), "refill": ("stock", "seat")}
SPELLINGS = {r"^KLAR$": "DONE", r"^(LAGG|SPELA) ": "PLAY "}


class PilePresenter(Presenter):
    def add_entry(self, events: Iterable[ShownEvent]) -> None:
        """The cards that one seat plays in a row, or draws, become one event."""
        entry = []
        for (kind, _), group in groupby(events, lambda event: (event.kind, event.seat)):
            run = list(group)
            cards = tuple(card for event in run for card in event.cards)
            entry += [run[0]._replace(cards=cards)] if kind in FLIGHTS else run
        if entry:
            self.log.append(entry)

    @classmethod
    def offer(cls, scene: Scene, move: str) -> Offer:
        parts, seat = parts_of(scene, move), scene.seats[scene.turn or 0]
        held = [card for card in seat.hand or seat.up if parts.card in (card, rank_of(card))]
        return Offer(parts.verb, parts.card, parts.copies, parts.suit, held=held)


def parts_of(scene: Scene, move: str) -> Move:
    return scene.game.move_parts[scene.game.moves.index(move)]


def laid_out(bare: Scene, view: Position) -> Scene:
    """With the stock, the pile, the hands and the order of play."""
    pile, is_reversed = view["pile"].split(), view.get("reversed", False)
    pairs = zip(bare.seats, view["seats"], strict=True)
    return replace(
        bare,
        phase=view["phase"],
        stock=view["stock"].split(),
        pile=pile,
        to_beat=pile[-1] if pile else "",
        reversed=is_reversed and view["phase"] not in ("over", "showdown"),
        signs=["reversed" if is_reversed else "forward"] if bare.rules.get("reverse_card") else [],
        seats=[replace(seat, hand=in_order(cards["hand"])) for seat, cards in pairs],
    )


def in_order(cards: str) -> list[str]:
    """As a player would hold them: by rank, then by suit."""
    return sorted(cards.split(), key=lambda card: ((UNSEEN, *RANKS).index(rank_of(card)), card))
